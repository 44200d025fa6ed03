package engine

import (
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/stats"
)

// A generator sends user requests. Its pacer says when.
type generator struct {
	run      *run
	config   *model.Generator
	route    *route
	entry    *entry
	class    *entry // or nil
	tag      tag
	keys     *stats.Zipf // or nil
	index    int
	listener Listener
	pacer    pacer
	stop     time.Duration
	base     float64  // the experiment's load factor
	surges   []*surge // the load faults in force
	factor   float64  // all of these together
	begun    bool
}

// A pacer is one way of timing requests.
type pacer interface {
	// retune is called at the generator's start, and whenever its factor has changed.
	retune()
	// answered is called when a request has ended, with the time that it took.
	answered(took time.Duration)
}

func (g *generator) begin() {
	g.begun = true
	g.pacer.retune()
}

// active reports whether the generator may still send.
func (g *generator) active() bool { return g.run.Now() < g.stop && !g.run.Halted() }

func (g *generator) send(requests int) {
	r, rt := g.run, g.route
	for ; requests > 0 && !r.Halted(); requests-- {
		r.meter.noteSent(g)
		rt.calls++
		if g.keys != nil {
			g.tag.key = uint32(g.keys.Draw())
		}
		if rt.policy != nil {
			e := r.newExchange(nil, rt)
			e.carry(baggage{tag: g.tag, span: r.meter.tracer.begin(g.entry)})
			r.beginExchange(e)
			continue
		}
		c := r.newCall(nil, rt, attemptRole)
		c.carry(baggage{tag: g.tag, span: r.meter.tracer.begin(g.entry)})
		if c.isTraced() {
			c.span = c.span.child(c)
		}
		r.dispatch(c)
	}
}

func (g *generator) ended(root *call) {
	if root.result.status == failed && root.role == attemptRole {
		g.route.counts.failed++
	}
	g.run.meter.noteEnded(g, root)
	g.pacer.answered(g.run.Now() - root.sent)
}

// retune follows a change to the load faults in force.
func (g *generator) retune() {
	g.factor = g.base
	for _, s := range g.surges {
		g.factor *= s.factor
	}
	if g.begun {
		g.pacer.retune()
	}
}
