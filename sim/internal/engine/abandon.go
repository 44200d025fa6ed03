package engine

// This file is what becomes of calls whose answers nobody waits for any more.

func (r *run) abandonChildren(parent *call) {
	for parent.child != nil {
		r.abandonNewest(parent, false)
	}
}

func (r *run) abandonNewest(parent *call, cancel bool) {
	if parent.child.flags&isAlone != 0 {
		r.addExchange(parent.child)
	}
	r.abandon(parent.child, cancel || parent.child.hasDeadline())
}

// abandon takes a call from its parent. With cancel, it and everything below it
// are dropped at once. Otherwise what has been sent runs on, and nothing more is sent.
func (r *run) abandon(c *call, cancel bool) {
	if e := c.attemptOf(); e != nil {
		r.endAttempt(e.client, c, nil)
	}
	c.furnish()
	c.from = c.parent.instance
	c.detach()
	switch {
	case c.role == exchangeRole && !cancel && c.phase == attempting:
		r.orphan(c.exchange)
	case c.role == exchangeRole:
		r.dropBelow(c, cancel)
		r.endExchange(c.exchange)
		r.release(c)
	case c.role == groupRole:
		r.dropBelow(c, cancel)
		r.release(c)
	default:
		if c.isTraced() {
			c.span.abandon(r.Now())
		}
		if cancel || c.phase < outbound {
			r.cancel(c)
		}
	}
}

func (r *run) dropBelow(c *call, cancel bool) {
	r.withdraw(c)
	for c.child != nil {
		r.abandonNewest(c, cancel)
	}
}

// cancel drops an attempt, wherever it is.
func (r *run) cancel(c *call) {
	r.dropBelow(c, true)
	if c.flags&isAdmitted != 0 {
		c.flags |= isCancelled
		c.result = c.failure(cancelled)
		c.target.failures[cancelled]++
		r.leave(c)
	}
	r.unassign(c)
	r.release(c)
}

// orphan leaves an exchange to see its attempts out, as a real client would: they
// keep their connections, and the breaker learns how they ended.
func (r *run) orphan(e *exchange) {
	r.Stop(&e.timer)
	if e.line != nil {
		e.line.remove(&e.call, r.Now())
	}
	for c := e.child; c != nil; {
		if c.phase < outbound || c.hasDeadline() {
			r.abandon(c, true)
			c = e.child
		} else {
			c = c.next
		}
	}
	if e.child == nil {
		r.endExchange(e)
		r.release(&e.call)
	}
}
