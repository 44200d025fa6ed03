package engine

import (
	"math"

	"github.com/misim/misim/model"
)

// admit takes an arriving call through its instance's defences, outermost
// first: the operation's breaker, injected errors, the limiters, the workers.
func (r *run) admit(c *call) {
	at, s := c.instance, c.target.service
	c.furnish()
	why, refused := r.askDefences(c)
	if refused {
		r.turnAway(c, why)
		return
	}
	c.flags |= holdsLimit
	s.limited++
	at.limited++
	c.openAtStart = int32(at.limited)
	if a := at.allowanceFor(c); a != nil {
		a.places--
	}
	if s.config.Memory != nil {
		at.checkMemory()
	}
	r.enter(at.workers, c, inWorkerLine)
}

// askDefences returns why the first that objects refuses a call. Each that is asked takes its token or permit.
func (r *run) askDefences(c *call) (why cause, refused bool) {
	at, op := c.instance, c.target
	if op.guard != nil {
		permit, allowed := at.operations[op.slot].guard.allow(r)
		if !allowed {
			at.refused.byBreaker++
			c.route.defended(guardRefused)
			return breakerOpen, true
		}
		c.guardPermit = permit
		c.flags |= holdsGuardPermit
	}
	if op.guardTimeouts != nil {
		op.guardTimeouts.Add(&c.guardTimer, c)
	}
	injected := at.failsCall(c, false)
	if injected {
		return errored, true
	}
	if op.service.limited >= op.limit {
		at.refused.byLimiter++
		return rejected, true
	}
	return r.askLimiters(c)
}

func (r *run) askLimiters(c *call) (why cause, refused bool) {
	at, config := c.instance, c.target.service.config
	own := at.allowanceFor(c)
	if own != nil && own.places == 0 {
		return rejected, true
	}
	withinRate := (own == nil || own.rate == nil || own.rate.Allow(r.Now(), 0)) &&
		(at.rateLimit == nil || at.rateLimit.Allow(r.Now(), r.kinds.mustLeave(c, config.RateLimit.Reserve)))
	if !withinRate {
		return rateLimited, true
	}
	return rejected, at.adaptive != nil &&
		float64(at.limited) >= float64(at.adaptive.Limit())*(1-r.kinds.mustLeave(c, config.AdaptiveLimit.Reserve))
}

func (r *run) guardExpired(c *call) {
	c.route.defended(guardTimedOut)
	r.abort(c, c.culprit().blame(timedOut))
}

// discharge is the part of leaving that concerns the defences. A breaker's fallback answers here.
func (r *run) discharge(c *call) {
	at, op := c.instance, c.target
	took, lost := r.Now()-c.arrived, c.result.status == failed
	if c.has(holdsGuardPermit) {
		c.guardTimer.Cancel()
		guard := at.operations[op.slot].guard
		if at.state == dead || c.has(isCancelled) {
			guard.Forget(c.guardPermit)
		} else {
			guard.record(c, guardOpened, c.guardPermit, took, lost)
		}
	}
	if lost && op.guard != nil && at.state != dead {
		c.result.status = degraded
	}
	if c.has(holdsLimit) {
		// An error says nothing of the load.
		isError := lost && (c.result.cause == errored || c.result.cause == ioFailed)
		if at.adaptive != nil && !isError {
			at.adaptive.Record(took, int(c.openAtStart), lost)
		}
		op.service.limited--
		at.limited--
		if a := at.allowanceFor(c); a != nil {
			a.places++
		}
	}
	c.flags &^= holdsGuardPermit | holdsLimit
	r.exit(at.cores, c)
	r.exit(at.workers, c)
}

// resourceLimit returns how many calls the whole service may have open when one for the operation arrives.
func resourceLimit(s *model.Service, demand model.Distribution) int {
	limit := math.MaxInt
	for _, p := range s.Patterns {
		switch {
		case p.Name != model.ResourceLimiter:
		case len(p.Arguments) > 0:
			limit = min(limit, p.Arguments[0])
		case demand.Expected() > 0: // MiSim 2's formula: what the instances can finish in a second
			each := max(math.Floor(float64(s.Cores)/demand.Expected()+1e-9), 1)
			limit = min(limit, int(min(each*float64(*s.Instances), math.MaxInt32)))
		}
	}
	return limit
}
