package engine

import (
	"math/rand/v2"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/record"
)

// probeKind is the place of a probe among those of its service and of each instance.
type probeKind uint8

const (
	startupProbe probeKind = iota
	readinessProbe
	livenessProbe
	probeKinds
)

// A probe is a model.Probe while it runs. It is the origin of its calls.
type probe struct {
	*model.Probe
	kind   probeKind
	route  *route
	tag    tag
	phases *rand.Rand
	// acted says what it has done to instances, and reasons why.
	acted   record.ProbeHistory
	reasons map[record.ProbeFailure]int
}

// A check is one probe of one instance.
type check struct {
	*probe
	at     *instance
	streak patterns.Streak
	due    time.Duration // the next tick
	next   kernel.Appointment
	// While one is under way:
	call    *call
	timeout kernel.Appointment
	// Method values, made once.
	beginNext, giveUpWaiting func()
}

// startChecks plans an instance's probes. Without one that says when it is ready, it is so at once.
func (at *instance) startChecks() {
	s := at.service
	if s.config.Probes == nil {
		return
	}
	at.checks = new([probeKinds]*check)
	for kind, p := range s.probes {
		if p == nil || p.kind == startupProbe && at.isOriginal {
			continue
		}
		k := &check{probe: p, at: at}
		k.beginNext, k.giveUpWaiting = k.begin, k.expire
		// The ticks count from the instance's start, which for the first instances was at any time.
		k.due = at.born + p.FirstCheck(0).Std()
		if at.isOriginal {
			k.due = time.Duration(p.phases.Int64N(int64(p.Period)))
		}
		at.checks[kind] = k
		k.planNext()
	}
	if !at.isOriginal && at.checks[startupProbe] == nil && at.checks[readinessProbe] == nil {
		at.setReady()
	}
}

// planNext waits for the next tick. One that has passed during a check is made up for at once.
func (k *check) planNext() { k.next = k.route.run.calendar.At(k.due, k.beginNext) }

// begin is a tick of the probe's period.
func (k *check) begin() {
	r, at := k.route.run, k.at
	if at.state == dead || at.state > running && k.kind != readinessProbe {
		return
	}
	for k.due <= r.Now() {
		k.due += k.Period.Std()
	}
	switch {
	case k.kind != startupProbe && at.checks[startupProbe] != nil:
		k.planNext()
	case at.refuses():
		k.conclude(&record.ProbeFailure{Reason: record.NotListening})
	case k.TCP:
		k.conclude(nil)
	default:
		c := r.newCall(nil, k.route, attemptRole)
		c.flags |= isDispatched | isBlamed
		c.carry(baggage{tag: k.tag})
		c.target.attempts++
		k.call, k.timeout = c, r.calendar.After(k.Timeout.Std(), k.giveUpWaiting)
		c.assign(at)
		r.depart(c)
	}
}

func (p *probe) ended(c *call) {
	k := c.instance.checks[p.kind]
	p.route.run.calendar.Cancel(k.timeout)
	switch origin := p.route.run.services[c.result.origin]; {
	case c.result.status != failed:
		k.conclude(nil)
	case origin != p.route.service:
		k.conclude(&record.ProbeFailure{Reason: record.OnDependency, Service: origin.name})
	case c.result.cause == errored || c.result.cause == ioFailed:
		k.conclude(&record.ProbeFailure{Reason: record.Errored})
	default:
		k.conclude(&record.ProbeFailure{Reason: record.TurnedAway})
	}
}

// expire gives up on a call, which runs on.
func (k *check) expire() {
	c := k.call
	c.flags, c.from = c.flags&^isRoot, nil
	switch {
	case k.at.condition().paused || !c.has(isAdmitted):
		k.conclude(&record.ProbeFailure{Reason: record.Unanswered})
	case c.child != nil:
		k.conclude(&record.ProbeFailure{Reason: record.OnDependency, Service: c.culprit().target.service.name})
	case c.phase == delaying:
		k.conclude(&record.ProbeFailure{Reason: record.Unanswered})
	default:
		k.conclude(&record.ProbeFailure{Reason: record.BehindCalls})
	}
}

// conclude takes why a check has failed, or nil.
func (k *check) conclude(failure *record.ProbeFailure) {
	at := k.at
	k.call = nil
	counts := k.streak.Record(k.Probe, failure == nil)
	switch {
	case at.state == dead:
		return
	case !counts:
	case k.kind == readinessProbe:
		k.updateReadiness(failure)
	case at.state > running:
		return
	case failure != nil:
		k.restartInstance(*failure)
		return
	case k.kind == startupProbe:
		at.finishStartup()
		return
	}
	k.planNext()
}

func (k *check) updateReadiness(failure *record.ProbeFailure) {
	switch at := k.at; {
	case failure == nil && !at.ready && at.state == running:
		at.setReady()
		at.service.regroup()
	case failure != nil && at.ready:
		at.ready = false
		at.noteMoved()
		if at.state == running {
			k.note(*failure)
			k.acted.Times++
		}
		at.service.unlist([]*instance{at}, nil)
	}
}

// finishStartup lets the other probes begin. The kubelet does not wait for the next tick of readiness.
func (at *instance) finishStartup() {
	at.checks[startupProbe] = nil
	switch k := at.checks[readinessProbe]; {
	case k == nil:
		at.setReady()
		at.service.regroup()
	case at.cpu.run.Now() >= at.born+k.Delay.Std():
		at.cpu.run.calendar.Cancel(k.next)
		k.begin()
	}
}

// restartInstance stops the process, in the place of which a new one starts. Callers are not told until it has exited.
func (k *check) restartInstance(why record.ProbeFailure) {
	at, s := k.at, k.at.service
	k.note(why)
	at.stoppedBy = k.probe
	if at.holdsSeat() {
		s.fleet.awaited[at.seat] = true
	}
	at.afterExit = func() {
		at.cureHangs()
		s.run.calendar.After(0, func() { s.unlist([]*instance{at}, nil) }) // not in the middle of an answer
		restart([]*instance{at})
	}
	s.terminate([]*instance{at})
	s.regroup()
}

func (p *probe) note(why record.ProbeFailure) {
	if len(p.reasons) == 0 {
		p.acted.First = p.route.run.Now()
	}
	p.reasons[why]++
	if p.reasons[why] > p.reasons[p.acted.Failure] || len(p.reasons) == 1 {
		p.acted.Failure = why
	}
}

// noteRestart may be called on nil.
func (p *probe) noteRestart() {
	if p != nil {
		p.acted.Times++
	}
}
