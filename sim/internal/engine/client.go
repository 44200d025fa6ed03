package engine

import (
	"math/rand/v2"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/record"
)

// A policy is a route's model.Policy, ready to run.
type policy struct {
	*model.Policy
	timeouts, deadlines *kernel.Lane[*call] // nil for none
	slot                int32               // of its client, in each calling instance
	pool                int32               // of its pool, in each calling instance; -1 for none
	rounds, copies      int32               // the most that retries and hedges make, counting the first
	propagates          bool
	// The causes that a retry follows, that the fallback covers, if there is one, and that count towards ejection.
	retried, covered, ejecting causeSet
	// alone says that nothing but the end of a first attempt can call for its exchange.
	alone      bool
	users      *client // a generator's one client
	fallback   *route  // nil if the fallback is free
	jitter     *rand.Rand
	balancer   *patterns.Balancer // nil for the service's
	hashes     bool
	roundTrips int        // of a handshake
	chance     *rand.Rand // of connections and injected faults
}

func (p *policy) clientOf(caller *instance) *client {
	if caller == nil {
		return p.users
	}
	return &caller.clients[p.slot]
}

// A client is what one caller remembers for a policy. Each part may be nil.
type client struct {
	breaker     *breaker
	budget      *patterns.Budget
	rate        *patterns.CallRate
	bulkhead    *gate
	connections *connections
	outliers    *patterns.Outliers
}

// A clientSpec says how to make a client.
type clientSpec struct {
	policy *model.Policy
	target string // what its breaker is said to guard
}

func (spec clientSpec) build(owner *instance) client {
	var c client
	p := spec.policy
	if p.Breaker != nil {
		c.breaker = newBreaker(p.Breaker, owner, spec.target)
	}
	if p.Retry != nil && p.Retry.Budget != nil {
		c.budget = new(patterns.NewBudget(p.Retry.Budget))
	}
	if p.RateLimit != nil {
		c.rate = patterns.NewCallRate(p.RateLimit)
	}
	if p.Pinned != nil {
		c.connections = new(connections)
	}
	if p.Bulkhead != nil {
		c.bulkhead = callerGate(*p.Bulkhead.Size, &p.Bulkhead.Wait, holdsBulkhead, bulkheadFull)
	}
	if p.Outliers != nil {
		c.outliers = patterns.NewOutliers(p.Outliers)
	}
	return c
}

// A breaker is a patterns.Breaker whose changes of state are put on record.
type breaker struct {
	patterns.Breaker
	owner  *instance // nil for users
	sleep  time.Duration
	target string
	period int // 1 + the index of its present period in the run's list, or 0
}

func newBreaker(config *model.Breaker, owner *instance, target string) *breaker {
	return &breaker{
		Breaker: patterns.NewBreaker(config), owner: owner, sleep: config.SleepWindow.Std(), target: target,
	}
}

func (b *breaker) allow(r *run) (patterns.Permit, bool) {
	before := b.State()
	permit, allowed := b.Allow(r.Now())
	if b.State() != before {
		b.changed(r)
	}
	return permit, allowed
}

// record takes the outcome of c. If that opens the breaker, it counts as the given defence.
func (b *breaker) record(c *call, opening defence, permit patterns.Permit, took time.Duration, failed bool) {
	r, before := c.route.run, b.State()
	b.Record(r.Now(), permit, took, failed)
	if b.State() == before {
		return
	}
	b.changed(r)
	if b.State() == patterns.Open {
		c.route.defendedOn(opening, b.owner)
	}
}

func (b *breaker) changed(r *run) {
	if r.over {
		return
	}
	b.endPeriod(r)
	m, ownerIsDead := &r.meter, b.owner != nil && b.owner.state == dead
	if b.State() == patterns.Closed || r.config.Brief || len(m.breakers) >= record.MaxBreakerPeriods || ownerIsDead {
		return
	}
	until, halfOpen := r.end, b.State() == patterns.HalfOpen
	if !halfOpen { // it learns that its sleep is over only from the next call, which may never come
		until = min(r.Later(b.sleep), r.end)
	}
	period := record.BreakerPeriod{
		Target: b.target, HalfOpen: halfOpen, From: record.Seconds(r.Now()), To: record.Seconds(until),
	}
	if b.owner != nil {
		period.Service, period.Instance = b.owner.service.name, int(b.owner.Number)
	}
	m.breakers = append(m.breakers, period)
	b.period = len(m.breakers)
}

// endPeriod may be called on a nil breaker.
func (b *breaker) endPeriod(r *run) {
	if b != nil && b.period > 0 {
		period := &r.meter.breakers[b.period-1]
		period.To, b.period = min(period.To, record.Seconds(r.Now())), 0
	}
}
