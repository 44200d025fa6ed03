package engine

import (
	"math"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
)

// A meter measures a run. It draws no random number and its rounds are no events, so what is measured cannot change
// what happens.
type meter struct {
	run      *run
	observer record.Observer
	tracer   tracer
	// openRequests counts those that were sent before the end.
	openRequests int

	entries, probes []*entry
	classes         []*entry   // in the experiment's order
	steps           *stepTally // nil without steps
	series          *recorder  // nil without series
	// points is the number that series have, and pointsAsked the greater one that was asked for, if so.
	points, pointsAsked int
	rounds              []*round
	sampled             time.Duration
	openCalls           []record.Level
	breakers            []record.BreakerPeriod
}

// An entry holds the user requests to one operation or of one class, or the requests of one probe.
type entry struct {
	operation *operation // nil for a class
	probe     *model.Generator
	tally     tally
	recent    *recent // nil without series
}

func (m *meter) init(r *run) {
	m.run, m.observer, m.steps = r, r.config.Observer, newStepTally(r.config.Experiment.Steps)
	m.tracer = tracer{run: r, off: r.config.Brief, byLatency: map[int]*trace{}, byResult: map[result]*trace{}}
	m.tracer.earn(traceBurst)
}

func (m *meter) entryOf(op *operation, g *model.Generator) *entry {
	if g.Probe {
		m.probes = append(m.probes, &entry{operation: op, probe: g})
		return m.probes[len(m.probes)-1]
	}
	if op.entry == nil {
		op.entry = &entry{operation: op}
		m.entries = append(m.entries, op.entry)
	}
	return op.entry
}

// classOf returns the entry of a generator's class, or nil.
func (m *meter) classOf(g *model.Generator) *entry {
	number := int(m.run.kinds.classes[g.Class])
	if number == 0 || g.Probe {
		return nil
	}
	if number > len(m.classes) {
		m.classes = append(m.classes, new(entry))
	}
	return m.classes[number-1]
}

// plan sets up the rounds, once the run is built.
func (m *meter) plan() {
	r := m.run
	for _, q := range r.queues {
		for _, s := range r.config.QueueStretches {
			q.watch(s)
		}
	}
	m.rounds = append(m.rounds, &round{due: r.warmup, look: m.endWarmup})
	m.every(m.lookStep(), m.look)
	m.planSeries(r.config.Experiment.Meta.Datapoints)
	if m.observer.Sample != nil && m.observer.SampleEvery > 0 {
		m.every(m.observer.SampleEvery, m.sample)
	}
}

// stop leaves only the listeners to be told of anything.
func (m *meter) stop() { m.observer, m.tracer.off = record.Observer{}, true }

// noteSent measures a request that is being sent.
func (m *meter) noteSent(g *generator) {
	r, e := m.run, g.entry
	if r.over {
		return
	}
	now := r.Now()
	m.openRequests++
	g.listener.Sent(now)
	if e.recent != nil {
		e.recent.sent++
	}
	if m.observer.Sent != nil && e.probe == nil {
		m.observer.Sent(now, e.operation.service.name, e.operation.name)
	}
	if now < r.warmup && e.probe == nil {
		return
	}
	e.tally.sent++
	if g.class != nil {
		g.class.tally.sent++
	}
	if m.steps != nil && e.probe == nil {
		m.steps.at(now).Sent++
	}
}

// noteEnded measures a request that has ended.
func (m *meter) noteEnded(g *generator, root *call) {
	r, e := m.run, g.entry
	if root.sent >= r.end {
		return
	}
	took, how := r.Now()-root.sent, root.result
	m.openRequests--
	g.listener.Ended(record.Request{
		Sent: root.sent, Took: took, Outcome: how.status, Wrong: how.wrong, Followed: r.over,
	})
	if r.over {
		return
	}
	if e.recent != nil {
		e.recent.note(took, how)
	}
	if m.observer.Ended != nil && e.probe == nil {
		m.observer.Ended(record.Ending{
			Service: e.operation.service.name, Operation: e.operation.name,
			Start: root.sent, End: r.Now(), Outcome: how.status,
		})
	}
	if root.sent < r.warmup && e.probe == nil {
		return
	}
	if root.isTraced() || how.status != succeeded {
		m.tracer.end(e, root)
	}
	e.tally.note(took, root)
	if g.class != nil {
		g.class.tally.note(took, root)
	}
	if m.steps != nil && e.probe == nil {
		m.steps.at(root.sent).note(took, how.status)
	}
}

// endWarmup starts the figures afresh.
func (m *meter) endWarmup() {
	r := m.run
	r.eachCall(func(c *call) { c.flags |= isBlamed }) // their arrivals are not counted, so nor are their failures
	for _, s := range r.services {
		now := s.usage()
		s.history = history{warm: now, last: now, lowestHitRate: 1}
		s.fleet.integrate(r.Now())
		s.fleet.fewest, s.fleet.most, s.fleet.kills = math.MaxInt, 0, 0
		for _, op := range s.operations {
			op.warmCalls, op.counts, op.misses, op.failures = op.calls, operationCounts{}, 0, causeCounts{}
		}
	}
	if m.series != nil {
		m.series.links.beforeReset()
	}
	for _, rt := range r.allRoutes() {
		rt.calls, rt.waited, rt.counts = 0, 0, routeCounts{}
	}
	for _, f := range r.faults.unmet {
		f.exposure.calls, f.exposure.looked = 0, r.Now()
	}
}

// lookStep is a second, or more where that would mean more than 600 looks or 200,000 looks at a service.
func (m *meter) lookStep() time.Duration {
	looks := max(min(600, 200_000/len(m.run.services)), 20)
	return ((m.run.config.Experiment.Meta.Duration.Std()-1)/time.Duration(looks)/time.Second + 1) * time.Second
}

// look adds to each service's history.
func (m *meter) look() {
	r := m.run
	if r.Now() <= r.warmup {
		return
	}
	r.faults.lookAtExposure()
	open := 0
	for _, s := range r.services {
		s.history.add(s.usage(), r.Now() == r.end)
		open += s.open()
	}
	m.openCalls = append(m.openCalls, record.Level{At: r.Now(), N: open})
}

// sample tells the observer the state of every running instance.
func (m *meter) sample() {
	now := m.run.Now()
	elapsed := float64(now - m.sampled)
	m.sampled = now
	for _, s := range m.run.services {
		for _, at := range only(s.instances, running, stopping, draining) {
			used := record.Rounded(min((at.cpu.used(now)-at.sampled)/elapsed/s.config.UsableCores(), 1))
			at.sampled = at.cpu.used(now)
			m.observer.Sample(record.Sample{
				At: now, Service: s.name, Instance: int(at.Number), Utilization: used,
				Open: int(at.admitted), Active: len(at.cpu.jobs),
				ByBreaker: at.refused.byBreaker, ByLimiter: at.refused.byLimiter, ByPool: at.refused.byPool,
			})
		}
	}
}
