package engine

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/misim/misim/sim/internal/stats"
)

// A plan is the dependencies of an operation or of a group: stages that follow
// each other, each of steps that are taken together.
type plan []step

// A group is some of an operation's dependencies, and a delay after their last stage.
type group struct {
	plan  plan
	delay stats.Sampler
}

// A step is a dependency, ready to run. It leads to a route, a group, one of some options, or nothing.
type step struct {
	chance    stats.Chance
	route     *route // set only for a single call, which is nearly every step
	joinsNext bool   // the next step is of the same stage
	*branch
}

type branch struct {
	repeat *stats.Sampler // in seconds, of which each is one time; nil for once
	// inTurn says that the repeats are laps of the group. Otherwise they are taken at once.
	inTurn  bool
	call    *route
	group   *group
	options []step
	choice  stats.Choice
	random  *rand.Rand
}

// callNextStage gives c calls to wait for, unless its plan is over. Stages in which nothing is called are passed over.
func (r *run) callNextStage(c *call, p plan) {
	c.phase = calling
	if r.IsBusy() && c.step == 0 {
		r.fetcher.forPlan(c.instance, p)
	}
	for {
		for int(c.step) < len(p) {
			s := &p[c.step]
			c.step++
			// The usual step is spelled out: returns from deeply nested calls are mispredicted.
			rt := s.route
			if rt == nil || rt.policy != nil || rt.async {
				r.take(c, s)
			} else if s.chance.Happens() && !r.Halted() {
				rt.calls++
				r.dispatch(r.newAttempt(c, rt))
			}
			if !s.joinsNext && c.child != nil {
				return
			}
		}
		if c.role != groupRole || c.laps <= 1 || r.Halted() {
			return
		}
		c.laps--
		c.step = 0
	}
}

func (r *run) take(parent *call, s *step) {
	taken := s.chance.Happens()
	switch {
	case !taken || r.Halted():
	case s.route != nil:
		r.invoke(parent, s.route)
	default:
		r.takeBranch(parent, s.branch)
	}
}

func (r *run) takeBranch(parent *call, b *branch) {
	n := b.times()
	if b.inTurn {
		r.beginGroup(parent, b.group, n)
		return
	}
	for ; n > 0 && !r.Halted(); n-- {
		switch {
		case b.call != nil:
			r.invoke(parent, b.call)
		case b.group != nil:
			r.beginGroup(parent, b.group, 1)
		case b.options != nil:
			r.take(parent, &b.options[b.choice.Pick(b.random)])
		}
	}
}

// times draws the number of repeats. A fraction is the chance of one more, which keeps the mean.
func (b *branch) times() int32 {
	if b.repeat == nil {
		return 1
	}
	drawn := b.repeat.Draw()
	n := drawn / time.Second
	fraction := drawn % time.Second
	oneMore := fraction > 0 && b.random.Float64() < fraction.Seconds()
	if oneMore {
		n++
	}
	return int32(min(n, math.MaxInt32))
}

func (r *run) beginGroup(parent *call, g *group, laps int32) {
	if laps > 0 {
		c := r.newCall(parent, parent.route, groupRole)
		c.furnish()
		c.instance, c.group, c.laps = parent.instance, g, laps
		r.advance(c)
	}
}
