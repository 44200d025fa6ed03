package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/misim/misim/model"
)

// maxStates bounds the breakers, pools and the like that all instances keep together.
const maxStates = 10_000_000

// A Resource is what a run can have too much of.
type Resource string

// The resources.
const (
	OpenCalls Resource = "calls"
	Instances Resource = "instances"
	States    Resource = "states"
)

// A Limit is the error of a run that outgrew one.
type Limit struct {
	Of   Resource
	Most int
	At   time.Duration
	// Service is the one at fault. Share is its open calls, or the states that each of its instances keeps.
	Service string
	Share   int
}

func (l *Limit) Error() string { return string(l.Of) }

// limits keeps a run within bounds.
type limits struct {
	run               *run
	mostCalls         int
	calls             int // for which there is room
	instances, states int // that are alive
	passed            *Limit
}

func (l *limits) stop(of Resource, most int, s *service, share int) {
	l.passed = &Limit{Of: of, Most: most, At: l.run.Now(), Service: s.name, Share: share}
	l.run.Halt()
}

// hasRoom reports whether n more instances fit, and stops the run if not.
func (l *limits) hasRoom(s *service, n int) bool {
	switch {
	case l.instances+n > model.MaxInstances:
		l.stop(Instances, model.MaxInstances, s, 0)
	case l.states+n*s.states() > maxStates:
		l.stop(States, maxStates, s, s.states())
	}
	return !l.run.Halted()
}

// count notes that instances of a service have been started, or with a negative n have died.
func (l *limits) count(s *service, n int) {
	l.instances += n
	l.states += n * s.states()
}

// moreCalls returns how many to make room for, and stops the run if that passes the limit.
func (l *limits) moreCalls() int {
	if l.calls >= l.mostCalls && !l.run.Halted() {
		worst := slices.MaxFunc(l.run.services, func(a, b *service) int {
			return cmp.Or(a.queued()-b.queued(), a.open()-b.open())
		})
		l.stop(OpenCalls, l.mostCalls, worst, worst.open())
	}
	n := min(max(l.calls/2, 32), 2048)
	l.calls += n
	return n
}
