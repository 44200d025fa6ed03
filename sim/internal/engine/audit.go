package engine

import "slices"

// This file is for the tests of package sim, which check the engine from the inside on random models.

// ExchangeAlways sends every call that has a policy through an exchange, which must change no result.
func (e *Engine) ExchangeAlways() {
	for _, rt := range e.run.routes {
		if rt.policy != nil {
			rt.policy.alone = false
		}
	}
}

// A Mismatch is a count that the engine keeps for a service, and that its open calls do not bear out.
type Mismatch struct {
	What, Service string
	Kept, Counted int
}

// An audit counts what the open calls hold.
type audit struct {
	held  map[holding]int
	open  map[*service]int
	gates map[*gate]int
	found []Mismatch
}

type holding struct {
	at   *instance
	flag flags
}

// Audit checks every count and place that the engine keeps against the calls that are open.
func (e *Engine) Audit() []Mismatch {
	a := audit{held: map[holding]int{}, open: map[*service]int{}, gates: map[*gate]int{}}
	e.run.eachCall(a.count)
	for _, s := range e.run.services {
		a.expect("open calls", s, s.open(), a.open[s])
		for _, at := range s.instances {
			a.check(at)
		}
		a.checkFleet(s)
	}
	if e.run.blankRest != (callRest{}) {
		a.expect("unfurnished calls", e.run.services[0], 0, 1)
	}
	return a.found
}

func (a *audit) expect(what string, s *service, kept, counted int) {
	if kept != counted {
		a.found = append(a.found, Mismatch{what, s.name, kept, counted})
	}
}

func (a *audit) count(c *call) {
	for _, flag := range []flags{isAssigned, isAdmitted, holdsWorker, holdsLimit} {
		if c.flags&flag != 0 {
			a.held[holding{c.instance, flag}]++
		}
	}
	if c.flags&isAdmitted != 0 && !c.target.isPlainHandler() {
		a.open[c.target.service]++
	}
	if c.flags&holdsConnection != 0 {
		a.gates[c.caller().pools[c.route.policy.pool]]++
	}
	if c.flags&holdsBulkhead != 0 {
		holder := c.client
		if e := c.attemptOf(); e != nil {
			holder = e.client
		}
		a.gates[holder.bulkhead]++
	}
	waits := c.timer.IsSet() || c.wire != (callRest{}).wire || c.child != nil || c.line != nil || c.phase == computing
	if !waits {
		a.expect("stuck calls", c.target.service, 0, 1)
	}
}

func (a *audit) check(at *instance) {
	s := at.service
	a.expect("outstanding calls", s, at.Open(), a.held[holding{at, isAssigned}])
	a.expect("admitted calls", s, int(at.admitted), a.held[holding{at, isAdmitted}])
	if s.run.keepsRosters {
		a.expect("enrolled calls", s, len(at.roster), a.held[holding{at, isAdmitted}])
	}
	a.expect("limited calls", s, at.limited, a.held[holding{at, holdsLimit}])
	if at.workers != nil {
		a.expect("busy workers", s, *s.config.Workers-at.workers.places, a.held[holding{at, holdsWorker}])
	}
	for i, pool := range at.pools {
		a.expect("connections", s, s.config.Pools[i].Size-pool.places, a.gates[pool])
	}
	for i, client := range at.clients {
		if client.bulkhead != nil {
			size := *s.clients[i].policy.Bulkhead.Size
			a.expect("bulkhead places", s, size-client.bulkhead.places, a.gates[client.bulkhead])
		}
	}
}

// checkFleet finds a change to an instance that no regroup has heard of.
func (a *audit) checkFleet(s *service) {
	f := &s.fleet
	var ready, listed, believedIn int
	for _, at := range s.instances {
		if at.state == running && at.ready {
			ready++
		}
		if _, found := slices.BinarySearchFunc(f.listed.routable, at, byNumber); found && at.state != dead {
			believedIn++
		}
		if at.listed && at.state != dead {
			listed++
		}
	}
	a.expect("ready instances", s, f.running, ready)
	a.expect("listed instances", s, believedIn, listed)
}
