package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/misim/misim/sim/record"
)

// A defence is one way in which a policy or a limit acts, as a small number.
type defence uint8

// The defences, those first whose acting is most worth knowing.
const (
	breakerOpened defence = iota
	breakerRefused
	guardOpened
	guardRefused
	ejection
	allEjected
	budgetRefused
	poolRefused
	poolWaited
	bulkheadRefused
	bulkheadWaited
	callRateRefused
	rateLimitRefused
	limitRefused
	queueShed
	workDropped
	fallbackUsed
	retried
	hedged
	guardTimedOut
	gaveUp
	defenceCount
)

func (d defence) name() string {
	return [defenceCount]string{
		breakerOpened: record.BreakerOpened, breakerRefused: record.BreakerRefused,
		guardOpened: record.BreakerOpened, guardRefused: record.BreakerRefused,
		ejection: record.Ejection, allEjected: record.AllEjected, budgetRefused: record.BudgetRefused,
		poolRefused: record.PoolRefused, poolWaited: record.PoolWaited,
		bulkheadRefused: record.BulkheadRefused, bulkheadWaited: record.BulkheadWaited,
		callRateRefused:  record.RateLimitRefused,
		rateLimitRefused: record.RateLimitRefused, limitRefused: record.LimitRefused,
		queueShed: record.QueueShed, workDropped: record.WorkDropped, fallbackUsed: record.FallbackUsed,
		retried: record.Retried, hedged: record.Hedged, guardTimedOut: record.TimedOut, gaveUp: record.TimedOut,
	}[d]
}

// isServers reports whether the defence is that of the operation that is called.
func (d defence) isServers() bool {
	return d == guardOpened || d == guardRefused || d == guardTimedOut || rateLimitRefused <= d && d <= workDropped
}

// acts counts how often each defence acted on the calls of a route.
type acts struct {
	times [defenceCount]int64
	// on holds the instances that did so, for the defences of which each instance has a verdict of its own.
	on map[defence]map[int32]bool
}

func (rt *route) defended(d defence) {
	if rt.counts.acts == nil {
		rt.counts.acts = new(acts)
	}
	rt.counts.acts.times[d]++
}

// defendedOn is defended by an instance, which is nil for users.
func (rt *route) defendedOn(d defence, at *instance) {
	rt.defended(d)
	if at == nil {
		return
	}
	a := rt.counts.acts
	if a.on == nil {
		a.on = map[defence]map[int32]bool{}
	}
	if a.on[d] == nil {
		a.on[d] = map[int32]bool{}
	}
	a.on[d][at.Number] = true
}

// refused counts the defence, if any, that ends a call with a cause.
func (rt *route) refused(why cause) {
	switch why {
	case poolEmpty:
		rt.defended(poolRefused)
	case bulkheadFull:
		rt.defended(bulkheadRefused)
	case rateLimited:
		rt.defended(rateLimitRefused)
	case rejected:
		rt.defended(limitRefused)
	case shed:
		rt.defended(queueShed)
	case cancelled:
		rt.defended(workDropped)
	}
}

// defencesOf sums up the routes that share a holder and a target.
func defencesOf(routes []*route) []record.Defence {
	type key struct {
		defence
		holder *service
		target *operation
	}
	type sum struct {
		key
		times int64
		on    map[int32]bool
	}
	var sums []*sum
	known := map[key]*sum{}
	for _, rt := range routes {
		var a acts
		if rt.counts.acts != nil {
			a = *rt.counts.acts
		}
		a.times[retried], a.times[hedged] = rt.counts.retries, rt.counts.hedges
		for d, times := range a.times {
			if times == 0 {
				continue
			}
			k := key{defence(d), rt.holder(defence(d)), rt.target}
			if known[k] == nil {
				known[k] = &sum{key: k, on: map[int32]bool{}}
				sums = append(sums, known[k])
			}
			known[k].times += times
			maps.Copy(known[k].on, a.on[k.defence])
		}
	}
	slices.SortStableFunc(sums, func(a, b *sum) int {
		return cmp.Or(cmp.Compare(a.defence, b.defence), cmp.Compare(b.times, a.times))
	})
	var defences []record.Defence
	for _, s := range sums {
		d := record.Defence{
			Kind: s.name(), Target: s.target.fullName(), Times: s.times, Instances: len(s.on), Server: s.isServers(),
		}
		if s.holder != nil {
			d.Service = s.holder.name
		}
		if d.Instances > 0 {
			d.Of = s.holder.fleet.started
		}
		defences = append(defences, d)
	}
	return defences
}

// holder returns the service whose defence it is, or nil for users.
func (rt *route) holder(d defence) *service {
	switch {
	case d.isServers():
		return rt.service
	case rt.source != nil:
		return rt.source.service
	}
	return nil
}

// allRoutes includes those by which queues deliver.
func (r *run) allRoutes() []*route {
	routes := slices.Clone(r.routes)
	for _, q := range r.queues {
		routes = append(routes, q.route)
	}
	return routes
}
