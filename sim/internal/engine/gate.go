package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
)

// A line is a list of waiting calls. The time in it counts as queueing.
type line struct {
	first, last *call
	size        int
	gate        *gate // that it leads to, if any
	// lastOf holds the last call of each rank, if higher ones go first.
	lastOf []*call
}

func (l *line) push(c *call, now time.Duration) {
	c.furnish()
	c.line, c.ahead, c.joined = l, l.last, now
	if l.lastOf != nil {
		c.ahead, l.lastOf[c.tag.rank] = cmp.Or(l.lastOf[c.tag.rank:]...), c
	}
	if c.ahead != nil {
		c.behind, c.ahead.behind = c.ahead.behind, c
	} else {
		c.behind, l.first = l.first, c
	}
	if c.behind != nil {
		c.behind.ahead = c
	} else {
		l.last = c
	}
	l.size++
}

func (l *line) remove(c *call, now time.Duration) {
	if l.lastOf != nil && l.lastOf[c.tag.rank] == c {
		l.lastOf[c.tag.rank] = nil
		if c.ahead != nil && c.ahead.tag.rank == c.tag.rank {
			l.lastOf[c.tag.rank] = c.ahead
		}
	}
	if c.ahead != nil {
		c.ahead.behind = c.behind
	} else {
		l.first = c.behind
	}
	if c.behind != nil {
		c.behind.ahead = c.ahead
	} else {
		l.last = c.ahead
	}
	c.line, c.ahead, c.behind = nil, nil, nil
	c.spent.queued += now - c.joined
	l.size--
}

const unlimited = math.MaxInt

// A gate has a number of places and a line for them. Workers, cores under a
// queueing scheduler, bulkheads and connection pools are all gates.
type gate struct {
	places int   // that are free
	holds  flags // what a call with a place holds
	line   line
	room   int // in the line
	lifo   bool
	wait   time.Duration // 0 for no limit
	codel  *patterns.CoDel
	// Why a call fails that finds the line full, and one that has waited too long.
	refusal, expiry cause
	// shut keeps the line from moving: while it is being moved already, and for good once the instance is dead.
	shut bool
}

func newGate(g gate) *gate {
	g.line.gate = &g
	return &g
}

// serverGates returns the gates of a new instance: that of its workers and that of its cores. Either may be nil.
func serverGates(s *model.Service, ranks int) (workers, cores *gate) {
	lifo := s.Scheduler == model.LIFO
	own := gate{places: unlimited, holds: holdsCore, room: unlimited, lifo: lifo, refusal: rejected, expiry: shed}
	if s.Scheduler != model.Shared {
		own.places = s.Cores
	}
	for _, p := range s.Patterns {
		if p.Name == model.ThreadPool {
			arguments := slices.Concat(p.Arguments, []int{10, 10})
			own.places = min(own.places, arguments[0])
			own.room = arguments[0] - own.places + min(arguments[1], math.MaxInt32)
		}
	}
	if own.places != unlimited {
		cores = newGate(own)
	}
	queued := cores
	if s.Workers != nil {
		workers = newGate(gate{places: *s.Workers, holds: holdsWorker, lifo: lifo, refusal: rejected, expiry: shed})
		queued = workers
		if s.Queue != nil {
			workers.room = unlimited
		}
	}
	if s.Queue != nil && queued != nil {
		queued.configure(s.Queue, ranks)
	}
	return workers, cores
}

func (g *gate) configure(q *model.Queue, ranks int) {
	if q.Size != nil {
		g.room = min(g.room, *q.Size)
	}
	if q.Order != "" {
		g.lifo = q.Order == model.LIFO
	}
	if q.Order == model.ByPriority && ranks > 1 {
		g.line.lastOf = make([]*call, ranks)
	}
	if q.Wait != nil {
		g.wait = q.Wait.Std()
	}
	if q.CoDel != nil {
		g.codel = patterns.NewCoDel(q.CoDel)
	}
}

// callerGate returns a bulkhead or a pool. With a nil wait calls queue without limit, and with 0 not at all.
func callerGate(places int, wait *model.Duration, holds flags, why cause) *gate {
	g := newGate(gate{places: places, holds: holds, room: unlimited, refusal: why, expiry: why})
	if wait != nil {
		g.wait = wait.Std()
		if g.wait == 0 {
			g.room = 0
		}
	}
	return g
}

// enter gives c a place and goes on with it, or lets it wait in the given phase, or refuses it. A nil gate is open.
func (r *run) enter(g *gate, c *call, waiting phase) {
	if g == nil {
		r.pass(c, waiting)
		return
	}
	if g.places > 0 && g.line.size == 0 {
		g.places--
		c.flags |= g.holds
		if g.codel != nil {
			g.codel.Shed(r.Now(), 0)
		}
		r.pass(c, waiting)
		return
	}
	c.phase = waiting
	if g.isFull() && g.line.lastOf != nil && g.line.size > 0 && g.line.last.tag.rank < c.tag.rank {
		r.turnAway(g.line.last, g.expiry)
	}
	if g.isFull() {
		if waiting == inCoreLine {
			c.instance.refused.byPool++
		}
		r.turnAway(c, g.refusal)
		return
	}
	switch waiting {
	case inPoolLine:
		c.route.defended(poolWaited)
	case inBulkheadLine:
		c.route.defended(bulkheadWaited)
	}
	g.line.push(c, r.Now())
	if g.wait > 0 {
		c.wakeIn(g.wait)
	}
}

func (g *gate) isFull() bool { return g.line.size-g.places >= g.room }

// exit frees the place that c holds, if it has one, and moves the line up.
func (r *run) exit(g *gate, c *call) {
	if g == nil || !c.has(g.holds) {
		return
	}
	c.flags &^= g.holds
	g.places++
	if g.line.size == 0 || g.shut {
		return
	}
	g.shut = true
	for g.places > 0 && g.line.size > 0 {
		c := g.line.first
		if g.lifo {
			c = g.line.last
		}
		isShed := g.codel != nil && g.codel.Shed(r.Now(), r.Now()-c.joined)
		if isShed {
			r.turnAway(c, g.expiry)
			continue
		}
		g.line.remove(c, r.Now())
		r.Stop(&c.timer)
		g.places--
		c.flags |= g.holds
		waited := c.phase
		c.phase = calling
		r.pass(c, waited)
	}
	g.shut = false
}

// pass goes on with a call that has got its place at the gate of a line.
func (r *run) pass(c *call, line phase) {
	switch line {
	case inBulkheadLine:
		r.connect(c)
	case inPoolLine:
		r.dispatch(c)
	case inWorkerLine:
		r.advance(c)
	default:
		r.occupyCore(c)
	}
}

func (r *run) giveUpWaiting(c *call) { r.turnAway(c, c.line.gate.expiry) }

func (r *run) turnAway(c *call, why cause) { r.abort(c, c.failure(why)) }
