package engine

import "github.com/misim/misim/sim/record"

// This file is the life of an attempt at its instance: arrival, dependencies, delay, work, answer.

func (r *run) arrive(c *call) {
	at, op := c.instance, c.target
	if at.state == dead {
		r.refuse(c)
		return
	}
	now := r.Now()
	op.enter(now)
	at.admitted++
	c.flags |= isAdmitted
	c.arrived, c.spent.queued = now, 0
	if r.keepsRosters {
		c.enrol()
	}
	if c.isTraced() {
		c.span.arrive(now)
	}
	if op.guarded || at.hasFaults() {
		r.admit(c)
	} else {
		r.advance(c)
	}
}

// refuse ends an attempt to an instance that does not listen.
func (r *run) refuse(c *call) {
	if c.instance.silent {
		r.goUnanswered(c)
		return
	}
	r.unassign(c)
	r.bounce(c, c.failure(unavailable))
}

// advance sends the next stage of a call's dependencies or, after the last, begins its own part.
func (r *run) advance(c *call) {
	if c.instance.paused {
		c.instance.hold(c, pausedCalling)
		return
	}
	op := c.target
	p := op.plan
	if c.role == groupRole {
		p = c.group.plan
	}
	if len(p) > 0 {
		r.callNextStage(c, p)
		if c.child != nil {
			return
		}
	}
	if c.isTraced() && c.role == attemptRole {
		c.span.work(r.Now())
	}
	switch {
	case c.role == groupRole:
		c.phase = inbound
		c.wakeIn(c.group.delay.Draw())
	case op.waits || c.instance.hasFaults():
		r.delay(c)
	default:
		r.compute(c)
	}
}

// delay makes a call wait for its own delay and its I/O, either of which may be nothing.
func (r *run) delay(c *call) {
	c.waited().delay = c.target.delay.Draw()
	if d := c.target.loadDelay; d != nil {
		c.waited().delay += d.draw(r.Now())
	}
	if c.instance.hasFaults() {
		c.waited().delay += c.instance.hinderWork(c)
	}
	if c.waits.delay == 0 && c.result.status != failed {
		r.compute(c)
		return
	}
	c.phase = delaying
	c.wakeIn(c.waits.delay)
}

// afterDelay goes on with a call whose timer has ended its delay, or has stood in for work of no length.
func (r *run) afterDelay(c *call) {
	switch {
	case c.instance.paused:
		c.instance.hold(c, pausedDelaying)
	case c.result.status == failed:
		r.abort(c, c.result)
	case c.step == noWork:
		r.complete(c)
	default:
		r.compute(c)
	}
}

// noWork is the step of a call that has turned out to need no CPU.
const noWork = -1

func (r *run) compute(c *call) {
	at := c.instance
	c.spent.work = c.target.demand.Draw()
	if !at.plain && r.Now() < at.coldUntil {
		c.spent.work = at.slowed(c.spent.work, r.Now())
	}
	if c.spent.work == 0 {
		c.phase, c.step = delaying, noWork
		c.wakeIn(0)
		return
	}
	at.cpu.accepted += float64(c.spent.work)
	if at.plain && !c.hasDeadline() {
		at.cpu.start(r, c)
	} else {
		r.enter(at.cores, c, inCoreLine)
	}
}

func (r *run) occupyCore(c *call) {
	if c.hasDeadline() && r.Later(c.spent.work) > c.deadline {
		c.instance.cpu.accepted -= float64(c.spent.work)
		r.abort(c, c.failure(cancelled))
		return
	}
	c.instance.cpu.start(r, c)
}

// complete ends a call that has done its work.
func (r *run) complete(c *call) {
	op := c.target
	fails := op.endsByChance && op.errors.Happens()
	if fails {
		r.abort(c, c.failure(errored))
		return
	}
	if op.endsByChance && op.cache != nil {
		c.result.missed = !op.cache.hits(c.instance)
	}
	op.counts.complete(r.Now()-c.arrived, &c.spent)
	if tell := r.meter.observer.Served; tell != nil && !op.isPlainHandler() {
		tell(record.Served{
			Service: op.service.name, Operation: op.name, Instance: int(c.instance.Number),
			Arrived: c.arrived, End: r.Now(),
		})
	}
	r.leave(c)
	if c.route.instant && r.carefulFaults == 0 {
		r.deliver(c) // safe, since this is the top of an event
	} else {
		r.answer(c)
	}
}

// fail ends a call or a group whose dependency has failed.
func (r *run) fail(c *call, why result) {
	if c.instance.paused {
		r.abandonChildren(c)
		c.result = why
		c.instance.hold(c, pausedFailing)
		return
	}
	r.abort(c, why)
}

// abort ends a call or a group at once, wherever it is, and sends its failure back.
func (r *run) abort(c *call, why result) {
	r.withdraw(c)
	r.abandonChildren(c)
	c.result = why
	if c.flags&isAdmitted == 0 {
		r.bounce(c, why)
		return
	}
	c.target.failures[why.cause]++
	r.leave(c)
	switch at := c.instance; {
	case at.state != dead || why.cause != killed:
		r.answer(c)
	case at.silent:
		r.goUnanswered(c)
	default:
		r.bounce(c, why)
	}
}

// withdraw takes a call out of whatever it waits in.
func (r *run) withdraw(c *call) {
	r.Stop(&c.timer)
	c.wire.Cancel()
	switch c.phase {
	case computing:
		c.instance.cpu.drop(r, c)
	case inCoreLine:
		c.instance.cpu.accepted -= float64(c.spent.work)
	}
	if c.line != nil {
		c.line.remove(c, r.Now())
	}
	c.phase = calling
}

// leave gives back all that a call holds at its instance.
func (r *run) leave(c *call) {
	c.flags &^= isAdmitted
	c.instance.admitted--
	if r.keepsRosters {
		c.unenrol()
	}
	c.target.exit(r.Now())
	if c.flags&(holdsCore|holdsWorker|holdsLimit|holdsGuardPermit) != 0 || c.result.status == failed {
		r.discharge(c)
	}
	if c.isTraced() {
		c.span.answer(r.Now(), c)
	}
	r.unassign(c)
}
