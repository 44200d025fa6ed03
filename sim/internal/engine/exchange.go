package engine

import (
	"slices"
	"time"

	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
)

// An exchange carries one call of a dependency through its policy. Its attempts
// come in rounds: a retry begins a new round, and a hedge adds a copy to this one.
//
// Nearly every call under a timeout, a retry or a breaker succeeds at its first attempt, and its exchange would do
// nothing. So where the policy allows, that attempt goes alone, and gets its exchange only if it comes to need one.
type exchange struct {
	call
	rest           callRest
	rounds, copies int
	attempts       int
	began          time.Duration    // its first attempt
	wait           time.Duration    // before this round
	granted        bool             // the budget has allowed it a further attempt
	filling        *instance        // the cache that missed
	tried          []*patterns.Host // by attempts that have ended, if further ones go elsewhere
}

// attemptOf returns the exchange of which c is an attempt, or nil. A fallback has a route of its own, and is none.
func (c *call) attemptOf() *exchange {
	if c.parent == nil || c.parent.route != c.route {
		return nil
	}
	return c.parent.exchange
}

func (r *run) beginExchange(e *exchange) {
	p := e.route.policy
	e.client = p.clientOf(e.instance)
	e.beginUnderPolicy()
	if p.Inject != nil {
		r.inject(e)
	} else {
		r.beginAttempts(e)
	}
}

func (r *run) beginAttempts(e *exchange) {
	e.began = r.Now()
	if p := e.route.policy; p.deadlines != nil {
		p.deadlines.Add(&e.timeout, &e.call)
	}
	r.beginRound(e)
}

// beginUnderPolicy is the start of an exchange, or of the lone attempt that stands for one.
func (c *call) beginUnderPolicy() {
	if c.route.policy.propagates {
		c.propagate()
	}
	if c.client.budget != nil {
		c.client.budget.Start()
	}
}

// propagate has c cancelled once it is abandoned.
func (c *call) propagate() {
	if !c.hasDeadline() {
		c.carry(baggage{kernel.Never, c.span, c.tag})
	}
}

func (r *run) beginRound(e *exchange) {
	if e.instance != nil && e.instance.paused {
		e.instance.hold(&e.call, backingOff)
		return
	}
	e.phase, e.copies = attempting, 0
	e.rounds++
	if e.rounds > 1 {
		e.route.counts.retries++
	}
	r.attempt(e)
}

// attempt makes one more attempt.
func (r *run) attempt(e *exchange) {
	p := e.route.policy
	e.attempts++
	e.copies++
	c := r.newAttempt(&e.call, e.route)
	c.furnish()
	if e.attempts > 1 {
		c.flags |= isRepeat
	}
	if e.copies < int(p.copies) {
		e.wakeIn(p.Hedge.After.Std())
	}
	r.send(c, e.client)
}

func (r *run) sendAlone(parent *call, rt *route) {
	c := r.newAttempt(parent, rt)
	c.furnish()
	c.flags |= isAlone
	c.client = rt.policy.clientOf(parent.instance)
	c.beginUnderPolicy()
	r.send(c, c.client)
}

// addExchange puts a lone attempt under the exchange that it would have had.
func (r *run) addExchange(c *call) *exchange {
	c.flags &^= isAlone
	e := r.newExchange(c.parent, c.route)
	e.detach()
	e.takePlaceOf(c)
	e.child, c.parent = c, &e.call
	e.phase, e.sent, e.client = attempting, c.sent, c.client
	e.rounds, e.copies, e.attempts = 1, 1, 1
	if e.route.policy.propagates {
		e.propagate()
	}
	return e
}

// send takes an attempt through breaker, rate limit, bulkhead, timeout and pool.
func (r *run) send(c *call, client *client) {
	c.instance, c.phase = nil, inBulkheadLine
	if b := client.breaker; b != nil {
		permit, allowed := b.allow(r)
		if !allowed {
			c.route.defended(breakerRefused)
			r.turnAway(c, breakerOpen)
			return
		}
		c.permit = permit
		c.flags |= holdsPermit
	}
	if client.rate != nil {
		r.awaitPermit(c, client)
	} else {
		r.enterBulkhead(c, client)
	}
}

func (r *run) awaitPermit(c *call, client *client) {
	switch wait, granted := client.rate.Reserve(r.Now()); {
	case !granted:
		c.phase = awaitingRefusal
		c.wakeIn(wait)
	case wait > 0:
		c.phase, c.spent.queued = awaitingPermit, wait
		c.wakeIn(wait)
	default:
		r.enterBulkhead(c, client)
	}
}

func (r *run) enterBulkhead(c *call, client *client) {
	c.phase = inBulkheadLine
	if client.bulkhead == nil {
		r.connect(c)
	} else {
		r.enter(client.bulkhead, c, inBulkheadLine)
	}
}

func (r *run) connect(c *call) {
	p := c.route.policy
	if p.timeouts != nil {
		p.timeouts.Add(&c.timeout, c)
	}
	if c.hasDeadline() && p.Timeout > 0 {
		c.deadline = min(c.deadline, r.Later(p.Timeout.Std()))
	}
	if c.hasDeadline() && p.Deadline > 0 {
		c.deadline = min(c.deadline, c.parent.exchange.began+p.Deadline.Std())
	}
	if p.pool < 0 {
		r.dispatch(c)
	} else {
		r.enter(c.parent.instance.pools[p.pool], c, inPoolLine)
	}
}

func (r *run) hedge(e *exchange) {
	if e.instance != nil && e.instance.paused {
		e.instance.hold(&e.call, attempting)
		return
	}
	granted := e.spend()
	if granted {
		e.route.counts.hedges++
		r.attempt(e)
	}
}

// spend asks the budget for a further attempt.
func (e *exchange) spend() bool {
	granted := e.client.budget == nil || e.client.budget.Spend(e.granted)
	if !granted {
		e.route.defended(budgetRefused)
		return false
	}
	e.granted = true
	return true
}

// endAttempt gives back what an attempt holds at the caller, and tells the caller's
// patterns its outcome. A nil outcome is that of an attempt which was called off.
func (r *run) endAttempt(client *client, c *call, outcome *result) {
	c.timeout.Cancel()
	if c.has(holdsPermit) {
		c.flags &^= holdsPermit
		if outcome == nil {
			client.breaker.Forget(c.permit)
		} else {
			client.breaker.record(c, breakerOpened, c.permit, r.Now()-c.sent, outcome.status == failed)
		}
	}
	if outcome != nil && client.budget != nil {
		// A failure that is not retried costs a throttle no token.
		if isFailure := outcome.status == failed; !isFailure || c.route.policy.retried.has(c.causeAsSeen(*outcome)) {
			client.budget.Record(isFailure)
		}
	}
	if outcome != nil && client.outliers != nil && c.instance != nil {
		counts := outcome.status == failed && c.route.policy.ejecting.has(c.causeAsSeen(*outcome))
		ejected := client.outliers.Record(r.Now(), c.instance.service.hosts, &c.instance.Host, counts)
		for range ejected {
			c.route.defendedOn(ejection, c.caller())
		}
	}
	if c.phase < outbound && c.line != nil {
		r.withdraw(c) // or the places freed below could go to this very call
		c.phase = inPoolLine
	}
	if c.has(holdsConnection) {
		r.exit(c.caller().pools[c.route.policy.pool], c)
	}
	if c.has(holdsBulkhead) {
		r.exit(client.bulkhead, c)
	}
}

// attemptAnswered takes the answer of one of e's attempts, or of its fallback.
func (r *run) attemptAnswered(e *exchange, c *call) {
	if e.phase == fallingBack {
		r.fallbackAnswered(e, c)
		return
	}
	answer, server := c.result, c.instance
	e.spent, *e.waited() = c.spent, c.waits
	e.waited().backoff += c.sent - e.sent
	r.endAttempt(e.client, c, &answer)
	c.detach()
	r.release(c)
	if answer.status == failed {
		e.noteTried(server)
		r.attemptFailed(e, answer, e.causeAsSeen(answer))
		return
	}
	if e.child != nil || e.route.policy.copies > 1 {
		r.dropBelow(&e.call, true)
	}
	if answer.missed && e.route.policy.covered != 0 {
		e.filling = server
		r.fallBack(e, result{status: failed, cause: cacheMissed, origin: server.service.index})
		return
	}
	r.finish(e, answer)
}

// expired is called when an attempt's timeout or an exchange's deadline has passed.
func (r *run) expired(c *call) {
	c.route.defended(gaveUp)
	why := c.culprit().blame(timedOut)
	if c.flags&isAlone != 0 {
		r.addExchange(c)
	}
	if c.role == attemptRole {
		e := c.parent.exchange
		e.noteTried(c.instance)
		r.timeOut(e, c, why)
		r.attemptFailed(e, why, timedOut)
		return
	}
	for c.child != nil {
		r.timeOut(c.exchange, c.child, why)
	}
	r.giveUp(c.exchange, why, timedOut)
}

func (r *run) timeOut(e *exchange, c *call, why result) {
	runsOn := !c.hasDeadline() && c.phase >= outbound
	keepsPlace := runsOn && c.has(holdsBulkhead) && e.route.policy.Bulkhead.UntilAnswered
	if keepsPlace {
		c.flags &^= holdsBulkhead // or it would be given back below
	}
	client := e.client
	r.endAttempt(e.client, c, &result{status: failed, cause: timedOut, origin: e.route.service.index})
	if c.isTraced() {
		c.span.end(r.Now(), why)
	}
	r.abandon(c, c.hasDeadline())
	if keepsPlace {
		c.flags, c.client = c.flags|holdsBulkhead, client
	}
}

// releaseAbandoned ends an attempt that has no parent, and frees the place that it may have kept in a bulkhead.
func (r *run) releaseAbandoned(c *call) {
	if c.has(holdsBulkhead) {
		r.exit(c.client.bulkhead, c)
	}
	r.release(c)
}

// causeAsSeen returns why an attempt failed, as far as its caller can tell: any failure further down is an error.
func (c *call) causeAsSeen(answer result) cause {
	if answer.origin == c.route.service.index {
		return answer.cause
	}
	return errored
}

// noteTried takes the instance of a failed attempt, or nil if it had none.
func (e *exchange) noteTried(at *instance) {
	if retry := e.route.policy.Retry; at != nil && retry != nil && retry.Elsewhere {
		e.tried = append(e.tried, &at.Host)
	}
}

// untried returns the hosts that no attempt has failed on, or all if there are none.
func (e *exchange) untried(hosts []*patterns.Host) []*patterns.Host {
	if len(e.tried) == 0 {
		return hosts
	}
	left := slices.DeleteFunc(slices.Clone(hosts), func(h *patterns.Host) bool { return slices.Contains(e.tried, h) })
	if len(left) == 0 {
		e.tried = e.tried[:0]
		return hosts
	}
	return left
}

func (r *run) attemptFailed(e *exchange, why result, seen cause) {
	p, wanted := e.route.policy, e.parent != nil || e.has(isRoot)
	if !p.retried.has(seen) {
		wanted = false
		r.dropBelow(&e.call, true)
	}
	hedges := wanted && e.copies < int(p.copies) && e.line == nil && e.spend()
	retries := wanted && !hedges && e.child == nil && e.rounds < int(p.rounds) && e.spend()
	switch {
	case hedges:
		e.route.counts.hedges++
		r.Stop(&e.timer)
		r.attempt(e)
	case e.child != nil: // another copy may yet succeed
	case retries:
		r.withdraw(&e.call)
		e.phase, e.wait = backingOff, patterns.Backoff(p.Retry, e.rounds, e.wait, p.jitter)
		e.wakeIn(e.wait)
	default:
		r.giveUp(e, why, seen)
	}
}

func (r *run) giveUp(e *exchange, why result, seen cause) {
	e.route.counts.failed++
	r.withdraw(&e.call)
	e.spent, *e.waited() = spent{}, waits{backoff: r.Now() - e.sent}
	if !e.route.policy.covered.has(seen) || e.parent == nil {
		r.finish(e, why)
		return
	}
	e.route.defended(fallbackUsed)
	r.fallBack(e, why)
}

// fallBack answers for a call that has failed or missed.
func (r *run) fallBack(e *exchange, why result) {
	switch p := e.route.policy; {
	case e.parent == nil:
		r.finish(e, why)
	case p.fallback == nil:
		why.status = degraded
		r.finish(e, why)
	default:
		e.timeout.Cancel()
		e.phase = fallingBack
		r.invoke(&e.call, p.fallback)
	}
}

func (r *run) fallbackAnswered(e *exchange, c *call) {
	answer := c.result
	if answer.status == failed && c.role == attemptRole {
		c.route.counts.failed++
	}
	e.follow(c)
	c.detach()
	r.release(c)
	// An answer that came too late for the request is taken to fill nothing.
	if e.filling != nil && answer.status == succeeded && e.awaited() {
		e.target.cache.fill(e.filling)
	}
	r.finish(e, answer)
}

func (r *run) finish(e *exchange, answer result) {
	r.endExchange(e)
	answer.missed = false
	e.result = answer
	r.deliver(&e.call)
}

func (r *run) endExchange(e *exchange) {
	e.endUnderPolicy(e.granted)
}

// endUnderPolicy is the end of an exchange, or of the lone attempt that stands for one.
func (c *call) endUnderPolicy(retried bool) {
	c.timeout.Cancel()
	if c.client.budget != nil {
		c.client.budget.End(retried)
	}
}
