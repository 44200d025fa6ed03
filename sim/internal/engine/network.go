package engine

import (
	"time"
)

// This file is the way of an attempt to its instance, and of its answer back.

func (r *run) depart(c *call) {
	c.phase, c.resends = outbound, 0
	r.transmit(c)
}

// answer sends a call's result back, through a timer even if it takes no time.
func (r *run) answer(c *call) {
	if c.parent == nil && c.flags&isRoot == 0 {
		r.releaseAbandoned(c)
		return
	}
	c.phase, c.resends = inbound, 0
	r.transmit(c)
}

// bounce hands a failure back without a journey.
func (r *run) bounce(c *call, why result) {
	c.phase, c.result = inbound, why
	c.wakeIn(0)
}

// transmit puts an outbound call or an inbound answer on the wire.
func (r *run) transmit(c *call) {
	rt := c.route
	if rt.usual && r.carefulFaults == 0 && r.wireDelay > 0 {
		c.waited().network += r.wireDelay
		r.wire.Add(&c.wire, c)
		return
	}
	delay, lost := r.journey(c)
	if lost {
		r.lose(c)
		return
	}
	c.waited().network += delay
	switch {
	case delay == 0 && c.phase == outbound && !rt.deferred:
		r.arrive(c)
	case delay == r.wireDelay:
		r.wire.Add(&c.wire, c)
	default:
		c.wakeIn(delay)
	}
}

// journey draws the time of an outbound call or an inbound answer, unless it is lost.
func (r *run) journey(c *call) (delay time.Duration, lost bool) {
	rt := c.route
	if r.carefulFaults > 0 {
		r.message.disturb(c)
		if r.message.lost {
			return 0, true
		}
		delay = r.message.delay
		if c.isTraced() {
			c.span.inject(delay)
		}
	}
	if c.phase == outbound {
		delay += rt.out.Draw()
	} else {
		delay += rt.back.Draw()
	}
	if !rt.zone.IsZero() && c.caller().site.Zone != c.instance.site.Zone {
		delay += rt.zone.Draw()
	}
	return delay, false
}

// Linux resends a lost segment after 200 ms, doubles the wait each time up to 120 s, and gives up after 15
// resends.
const (
	firstResend = 200 * time.Millisecond
	lastResend  = 120 * time.Second
	maxResends  = 15
	tcpGivesUp  = 924600 * time.Millisecond
)

func (r *run) lose(c *call) {
	wait := min(firstResend<<c.resends, lastResend)
	if c.phase == outbound {
		c.phase = resendingCall
	} else {
		c.phase = resendingAnswer
	}
	c.waited().network += wait
	c.wakeIn(wait)
}

func (r *run) resend(c *call) {
	c.resends++
	if c.resends > maxResends {
		r.unassign(c)
		r.bounce(c, c.failure(networkDown))
		return
	}
	if c.phase == resendingCall {
		c.phase = outbound
	} else {
		c.phase = inbound
	}
	r.transmit(c)
}

// deliver hands an answer to whoever waits for it.
func (r *run) deliver(c *call) {
	parent := c.parent
	if c.isTraced() && c.role == attemptRole {
		c.span.end(r.Now(), c.result)
	}
	switch {
	case parent == nil:
		if c.flags&isRoot != 0 {
			c.route.origin.ended(c)
		}
		r.releaseAbandoned(c)
		return
	case c.flags&isAlone != 0 && (c.result.status == failed || c.result.missed):
		r.attemptAnswered(r.addExchange(c), c)
		return
	case c.flags&isAlone != 0:
		r.endAttempt(c.client, c, &c.result)
		c.endUnderPolicy(false)
	case parent.role == exchangeRole:
		r.attemptAnswered(parent.exchange, c)
		return
	}
	c.detach()
	answer := c.result
	if c.role != groupRole {
		c.route.waited += float64(r.Now() - c.sent)
	}
	if parent.child == nil {
		parent.follow(c)
		if c.role == groupRole { // which stood still on its parent's instance
			parent.spent.queued += c.spent.queued
		}
	}
	if answer.status == failed && c.role == attemptRole {
		c.route.counts.failed++
	}
	r.release(c)
	if answer.status == failed {
		r.fail(parent, answer)
		return
	}
	parent.result.absorb(answer)
	if parent.child == nil {
		r.advance(parent)
	}
}
