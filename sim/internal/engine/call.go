package engine

import (
	"time"

	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
)

// A call is a node in the tree of a request. Most are attempts: one message to
// an instance, the work there, and the answer. An exchange is the node above the
// attempts of a dependency that has a policy, and a group the node above some of
// an operation's dependencies.
//
// An answer reaches its parent only at the top of an event: what fails on the
// spot is handed back through a timer. So no call ends while it is still sending
// its own calls, and no function here has to expect that.
//
// What every call uses fills two cache lines. Most calls of a plain model need no more, and share a blank rest.
type call struct {
	route    *route
	target   *operation // the route's
	instance *instance  // of an attempt, the one that serves it; otherwise the one that calls
	// The tree. An abandoned call has no parent.
	parent, child, previous, next *call
	result                        result

	slot          int32 // in its CPU's heap
	step          int32 // the next of its plan
	number        int32 // in its pool
	permit        patterns.Permit
	flags         flags
	phase         phase
	role          role
	furnished     bool // with a rest of its own, for good
	resends       uint8
	sent, arrived time.Duration
	spent         spent
	*callRest
}

// A callRest may be read or cleared at any time. What sets any of it must first furnish the call.
type callRest struct {
	wire, timeout kernel.Ticket
	client        *client // of an exchange or a lone attempt
	waits         waits   // to be changed through waited
	baggage               // to be set through carry

	exchange *exchange // of which this is the node
	timer    kernel.Timer
	// While it waits in a line.
	line          *line
	ahead, behind *call
	joined        time.Duration

	guardTimer  kernel.Ticket
	from        *instance // once it has been abandoned, the instance that called
	group       *group
	guardPermit patterns.Permit
	inRoster    int32
	openAtStart int32    // the calls that counted towards the adaptive limit once it had been admitted
	laps        int32    // of a group: how often its plan is still to run; of a message: its deliveries
	_           [16]byte // up to three cache lines
}

// baggage is what a call hands on to those that it makes.
type baggage struct {
	// deadline is when the last of its callers gives up, if they pass that on. Such
	// a call is cancelled when abandoned. It is 0 for one that would run on.
	deadline time.Duration
	span     *span // nil unless the request is traced
	tag      tag
}

func (c *call) furnish() {
	if !c.furnished {
		c.route.run.giveRest(c)
	}
}

func (c *call) carry(b baggage) {
	if b != (baggage{}) {
		c.furnish()
		c.flags |= hasBaggage
		c.baggage = b
	}
}

func (c *call) isTraced() bool { return c.has(hasBaggage) && c.span != nil }

func (c *call) hasDeadline() bool { return c.has(hasBaggage) && c.deadline != 0 }

// wakeIn sets the call's timer.
func (c *call) wakeIn(d time.Duration) {
	c.furnish()
	c.route.run.After(&c.timer, d)
}

// caller returns the instance that made the call, or nil for a user or a queue.
func (c *call) caller() *instance {
	switch {
	case c.parent != nil:
		return c.parent.instance
	case c.flags&isRoot != 0:
		return nil
	}
	return c.from
}

type role uint8

const (
	attemptRole role = iota
	exchangeRole
	groupRole
)

// phase is what a call waits for.
type phase uint8

const (
	free phase = iota
	// An attempt, at the caller and on the wire.
	awaitingPermit
	awaitingRefusal
	inBulkheadLine
	inPoolLine
	pausedSending
	connecting
	outbound
	resendingCall
	unanswered
	// An attempt at its instance, or a group.
	inWorkerLine
	calling
	pausedCalling
	delaying
	pausedDelaying
	inCoreLine
	computing
	pausedFailing
	// On the way back.
	inbound
	resendingAnswer
	// An exchange.
	injected
	attempting
	backingOff
	fallingBack
)

// flags says what a call is, and what it holds that it must give back.
type flags uint32

const (
	isRoot       flags = 1 << iota // its end is that of a request or a message
	isRepeat                       // it is a retry or a hedge, or was caused by one
	isDispatched                   // it counts among the attempts of its target
	isAssigned                     // it counts among its instance's outstanding calls
	isCounted                      // and among those that its caller has there
	isCancelled                    // nobody waits for it, and it is being dropped
	isAlone                        // it is an attempt that has no exchange yet
	isBlamed                       // a failure of it has been counted
	isAdmitted                     // it is between arrival and answer
	hasBaggage
	hasWaited
	holdsWorker
	holdsCore
	holdsLimit // a place under the service's limiters
	holdsGuardPermit
	holdsPermit
	holdsBulkhead
	holdsConnection
)

func (c *call) has(f flags) bool { return c.flags&f != 0 }

// spent is the time that a call took at its instance, and waits where the rest went. Network and backoff include
// those of the dependencies that it waited for longest.
type (
	spent struct{ work, queued time.Duration }
	waits struct{ delay, network, backoff time.Duration }
)

func (c *call) waited() *waits {
	c.furnish()
	c.flags |= hasWaited
	return &c.waits
}

func (c *call) follow(dependency *call) {
	if dependency.has(hasWaited) {
		w := c.waited()
		w.network += dependency.waits.network
		w.backoff += dependency.waits.backoff
	}
}

// adopt makes c the newest child of parent, which may be nil.
func (c *call) adopt(parent *call, rt *route, now time.Duration) {
	c.route, c.target, c.parent, c.sent = rt, rt.target, parent, now
	c.spent, c.result, c.step = spent{}, result{}, 0
	if parent == nil {
		c.flags = isRoot
		return
	}
	c.flags = parent.flags & (isRepeat | hasBaggage)
	if c.has(hasBaggage) {
		c.furnish()
		c.baggage = parent.baggage
	}
	c.next = parent.child
	if c.next != nil {
		c.next.previous = c
	}
	parent.child = c
}

// detach takes c from its parent.
func (c *call) detach() {
	if c.previous != nil {
		c.previous.next = c.next
	} else {
		c.parent.child = c.next
	}
	if c.next != nil {
		c.next.previous = c.previous
	}
	c.parent, c.previous, c.next = nil, nil, nil
}

// takePlaceOf puts c, which has no parent, where another call is in the tree, and takes that one out.
func (c *call) takePlaceOf(other *call) {
	c.parent, c.previous, c.next = other.parent, other.previous, other.next
	if c.previous != nil {
		c.previous.next = c
	} else {
		c.parent.child = c
	}
	if c.next != nil {
		c.next.previous = c
	}
	other.parent, other.previous, other.next = nil, nil, nil
}

// describe returns an attempt as a program's own strategies see it.
func (c *call) describe() patterns.Call {
	described := patterns.Call{Now: c.route.run.Now(), Operation: c.target.name, Repeat: c.has(isRepeat)}
	if from := c.caller(); from != nil {
		described.Caller, described.CallerInstance = from.service.name, int(from.Number)
	}
	return described
}

// awaited reports whether a user or a queue still waits for what c does.
func (c *call) awaited() bool {
	for c.parent != nil {
		c = c.parent
	}
	return c.flags&isRoot != 0
}

// culprit returns the call that c is waiting for: the one at the end of its oldest open calls.
func (c *call) culprit() *call {
	for c.child != nil {
		for c = c.child; c.next != nil; {
			c = c.next
		}
	}
	return c
}

// sender returns the attempt that has made c, or the exchange above c if that attempt is gone.
func (c *call) sender() *call {
	for c = c.parent; c.role != attemptRole && c.parent != nil; {
		c = c.parent
	}
	return c
}

// Fire ends the wait that the call's timer was set for.
func (c *call) Fire() {
	r := c.route.run
	switch c.phase {
	case outbound:
		r.arrive(c)
	case inbound:
		r.deliver(c)
	case resendingCall, resendingAnswer:
		r.resend(c)
	case delaying:
		r.afterDelay(c)
	case backingOff:
		r.beginRound(c.exchange)
	case attempting:
		r.hedge(c.exchange)
	case injected:
		r.afterInjection(c.exchange)
	case awaitingPermit:
		r.enterBulkhead(c, c.parent.exchange.client)
	case awaitingRefusal:
		c.route.defended(callRateRefused)
		r.abort(c, c.blame(rateLimited))
	case connecting:
		r.depart(c)
	case unanswered:
		r.failUnanswered(c, networkDown)
	default:
		r.giveUpWaiting(c)
	}
}
