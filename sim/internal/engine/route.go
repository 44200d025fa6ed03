package engine

import (
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/stats"
)

// A route is the way from a caller, be it a dependency, a generator or a queue, to an operation.
type route struct {
	run     *run
	target  *operation
	service *service // the target's
	policy  *policy  // nil for a call that is simply sent and awaited
	calls   int64    // not counting retries and hedges
	waited  float64  // the time for which callers have waited for them
	// instant says that nothing delays a message unless a fault does.
	instant bool
	// usual says that messages take the network's constant latency unless a fault adds to it.
	usual bool
	// deferred makes every message go through a timer. On a cycle, that bounds the depth of the stack.
	deferred bool
	async    bool  // it publishes to its target's queue
	callee   int32 // the place of the target's service among each calling instance's callees
	*routeRest
}

type routeRest struct {
	counts          routeCounts
	out, back, zone stats.Sampler
	source          *operation // nil for a generator or a queue
	origin          origin     // of a generator or a queue
	isFallback      bool
	users           patterns.Caller // a generator balances as one calling instance does
}

type routeCounts struct {
	retries, hedges, failed int64
	acts                    *acts // nil until a defence has acted
}

// An origin starts calls that have no parent, and hears of their ends.
type origin interface{ ended(root *call) }

// invoke calls the route's target on behalf of parent.
func (r *run) invoke(parent *call, rt *route) {
	rt.calls++
	switch {
	case rt.policy == nil && !rt.async:
		r.dispatch(r.newAttempt(parent, rt))
	case rt.async:
		r.publish(parent, rt)
	case rt.policy.alone && parent.role != exchangeRole:
		r.sendAlone(parent, rt)
	default:
		r.beginExchange(r.newExchange(parent, rt))
	}
}

// publish hands a message to a queue. A full one refuses it as an instance would a call, which a fallback may cover.
func (r *run) publish(parent *call, rt *route) {
	q := rt.target.queue
	if q.hasRoom() {
		q.publish()
		return
	}
	q.counts.Refused++
	if rt.policy != nil {
		r.beginExchange(r.newExchange(parent, rt))
	} else {
		r.dispatch(r.newAttempt(parent, rt))
	}
}

func (r *run) newAttempt(parent *call, rt *route) *call {
	c := r.newCall(parent, rt, attemptRole)
	if c.isTraced() {
		c.span = c.span.child(c)
	}
	return c
}

// dispatch chooses an attempt's instance and sends it there.
func (r *run) dispatch(c *call) {
	s := c.route.service
	c.target.attempts++
	c.flags |= isDispatched
	if c.flags&isRepeat != 0 {
		s.counts.repeats++
	}
	if s.needsCare || r.carefulFaults > 0 || c.route.async {
		r.dispatchWithCare(c)
		return
	}
	chosen := 0
	switch {
	case len(s.hosts) == 1 && !s.balancer.Remembers():
	case s.balancer.NeedsCaller():
		chosen = s.balancer.Pick(s.hosts, c.balancing())
	default:
		chosen = s.balancer.Pick(s.hosts, nil)
	}
	c.assign(s.routable[chosen])
	if c.route.instant {
		r.arrive(c)
	} else {
		r.depart(c)
	}
}

func (r *run) dispatchWithCare(c *call) {
	from := c.caller()
	injected := from != nil && !from.paused && !c.route.async && from.failsCall(c, true)
	switch {
	case from != nil && from.paused:
		from.hold(c, pausedSending)
	case c.route.async: // it would not have come here if there were room
		r.bounce(c, c.failure(rejected))
	case injected:
		c.sender().blame(errored)
		r.bounce(c, result{status: failed, cause: errored, origin: from.service.index})
	case c.route.policy != nil && c.route.policy.Pinned != nil:
		if conn := c.parent.exchange.client.connections.next(c); conn != nil {
			r.sendTo(conn.to, c, conn)
		} else {
			r.bounce(c, c.failure(unavailable))
		}
	default:
		at, counted := c.route.service.choose(c)
		if counted {
			c.flags |= isCounted
		}
		if at != nil {
			r.sendTo(at, c, nil)
		} else {
			r.bounce(c, c.failure(unavailable))
		}
	}
}

// sendTo takes the attempt's pinned connection, or nil.
func (r *run) sendTo(at *instance, c *call, conn *connection) {
	c.assign(at)
	at.picked++
	if at.refuses() {
		r.refuse(c)
		return
	}
	if p := c.route.policy; conn != nil || p != nil && p.roundTrips > 0 {
		if wait := r.waitFor(conn, c); wait > 0 {
			c.phase = connecting
			c.waited().network += wait
			c.wakeIn(wait)
			return
		}
	}
	r.depart(c)
}

func (c *call) assign(to *instance) {
	c.instance = to
	c.flags |= isAssigned
	to.Add(1)
	if c.isTraced() {
		c.span.assign(c.route.run.Now(), to)
	}
}

func (r *run) unassign(c *call) {
	if !c.has(isAssigned) {
		return
	}
	at := c.instance
	if c.has(isCounted) {
		c.balancing().Done(&at.Host)
	}
	c.flags &^= isAssigned | isCounted
	at.Add(-1)
	if at.isDrained() {
		at.shutDown()
	}
}
