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
// The fields that every call uses come first, to share cache lines.
type call struct {
	route    *route
	target   *operation // the route's
	instance *instance  // of an attempt, the one that serves it; otherwise the one that calls
	// The tree. An abandoned call has no parent.
	parent, child, previous, next *call
	result                        result
	slot                          int32 // in its CPU's heap
	step                          int32 // the next of its plan
	phase                         phase
	role                          role
	resends                       uint8
	flags                         flags
	tag                           tag
	sent, arrived                 time.Duration
	// deadline is when the last of its callers gives up, if they pass that on. Such
	// a call is cancelled when abandoned. It is 0 for one that would run on.
	deadline time.Duration
	span     *span // nil unless the request is traced
	spent    spent

	wire, timeout       kernel.Ticket
	permit, guardPermit patterns.Permit
	client              *client   // of an exchange or a lone attempt
	exchange            *exchange // of which this is the node
	timer               kernel.Timer
	// While it waits in a line.
	line          *line
	ahead, behind *call
	joined        time.Duration

	guardTimer  kernel.Ticket
	from        *instance // once it has been abandoned, the instance that called
	group       *group
	openAtStart int32 // the calls that counted towards the adaptive limit once it had been admitted
	number      int32 // in its pool
	inRoster    int32
	laps        int32 // of a group: how often its plan is still to run; of a message: its deliveries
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
	isEnrolled                     // in its instance's roster
	holdsWorker
	holdsCore
	holdsLimit // a place under the service's limiters
	holdsGuardPermit
	holdsPermit
	holdsBulkhead
	holdsConnection
)

func (c *call) has(f flags) bool { return c.flags&f != 0 }

// spent is where a call's time went. Network and backoff include those of the dependencies that it waited for
// longest.
type spent struct{ work, queued, delay, network, backoff time.Duration }

func (s *spent) follow(dependency *spent) {
	s.network += dependency.network
	s.backoff += dependency.backoff
}

// adopt makes c the newest child of parent, which may be nil.
func (c *call) adopt(parent *call, rt *route, now time.Duration) {
	c.route, c.target, c.parent, c.sent = rt, rt.target, parent, now
	c.spent, c.result, c.step = spent{}, result{}, 0
	if parent == nil {
		c.flags, c.tag, c.deadline, c.span = isRoot, tag{}, 0, nil
		return
	}
	c.flags, c.tag, c.deadline, c.span = parent.flags&isRepeat, parent.tag, parent.deadline, parent.span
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
		described.Caller, described.CallerInstance = from.service.name, from.number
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
