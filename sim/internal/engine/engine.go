// Package engine simulates a model and returns a record. It knows no objective, no sentence and no file.
//
// A request is a tree of calls (call.go). An attempt is sent on a route (route.go), crosses the network (network.go),
// is admitted (admission.go) and served (serve.go) at an instance, and is answered. An exchange carries a dependency's
// attempts through its policy (exchange.go). Instances come and go in their service's fleet (lifecycle.go,
// stop.go), on nodes (placement.go), under probes (probe.go), and callers hear of it later (endpoints.go). Each kind of
// fault has a file of its own (fault.go). The meter watches from outside (meter.go).
package engine

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/record"
)

// Config says what to simulate.
type Config struct {
	// The model is not changed.
	model.Resolved
	Seed int64
	// Brief leaves out series, traces and breaker periods.
	Brief    bool
	Observer record.Observer
	// Listeners has one for each generator.
	Listeners []Listener
	// QueueStretches are those of which each queue's peaks are to be kept.
	QueueStretches []record.Stretch
	// BeforeHarm is called once, as the first fault acts.
	BeforeHarm func()

	// Pickers and Scalers go by service, and Saboteurs by the index of a fault of the kind CustomFault.
	Pickers   map[string]patterns.Maker[patterns.Picker]
	Scalers   map[string]patterns.Maker[patterns.Scaler]
	Saboteurs map[int]patterns.Maker[patterns.Saboteur]
}

// A Listener is told of each request that a generator sends before the end.
type Listener interface {
	Sent(at time.Duration)
	Ended(request record.Request)
}

// An Engine is one simulation, as its owner steers it.
type Engine struct{ run *run }

// A run is the state that all parts of a simulation share. Its methods are the way of a call.
type run struct {
	kernel.Kernel
	calls     pool[call]
	exchanges pool[exchange]
	// carefulFaults counts the faults in force that make messages take the careful path.
	carefulFaults int
	keepsRosters  bool
	// wire carries the messages that take the network's usual time, if that is constant.
	wire      *kernel.Lane[*call]
	wireDelay time.Duration
	message   message // the one that faults are looking at
	fetcher   fetcher
	meter     meter

	config      Config
	calendar    *kernel.Calendar
	warmup, end time.Duration
	// over says that the run has ended, and goes on only to follow the requests that were open then.
	over   bool
	limits limits

	services   []*service
	named      map[string]*service
	routes     []*route
	queues     []*queue
	generators []*generator
	faults     faults
	kinds      requestKinds
	cluster    cluster
	instances  slab[instance]
	rests      slab[callRest]
	blankRest  callRest
	// outOfMemory holds the instances that are about to be killed for that.
	outOfMemory []*instance
}

// New returns a simulation at time 0. It fails with a *Limit.
func New(config Config) (*Engine, error) {
	meta := &config.Experiment.Meta
	r := &run{config: config, warmup: meta.Warmup.Std(), end: meta.Duration.Std(), named: map[string]*service{}}
	r.calendar = kernel.NewCalendar(&r.Kernel)
	r.limits = limits{run: r, mostCalls: cmp.Or(meta.MaxOpenCalls, model.DefaultMaxOpenCalls)}
	r.calls.prepare, r.exchanges.prepare = r.prepareCall, prepareExchange
	r.faults = faults{run: r, streams: map[string]int{}}
	r.kinds, r.cluster = newRequestKinds(&config.Resolved), cluster{run: r, machines: map[string]*machine{}}
	r.Soon = r.fetcher.forTimers
	r.meter.init(r)
	build(r)
	for _, s := range r.services {
		s.populate()
		if r.limits.passed != nil {
			return nil, r.limits.passed
		}
	}
	for i := range config.Experiment.Faults {
		r.faults.plan(&config.Experiment.Faults[i])
	}
	for _, s := range r.services {
		s.autoscale()
	}
	for _, g := range r.generators {
		r.calendar.At(g.config.Start.Std(), g.begin)
	}
	r.meter.plan()
	return &Engine{r}, nil
}

// random returns the stream that belongs to a name.
func (r *run) random(name ...string) *rand.Rand { return kernel.Random(r.config.Seed, name...) }

// Now returns the simulated time.
func (e *Engine) Now() time.Duration { return e.run.Now() }

// Every has look called each step and at the end, between events.
func (e *Engine) Every(step time.Duration, look func()) { e.run.meter.every(step, look) }

// LookStep returns the time between the meter's own looks.
func (e *Engine) LookStep() time.Duration { return e.run.meter.lookStep() }

// Advance simulates up to a time, or to the end if that is sooner. It fails with a *Limit or the context's error.
func (e *Engine) Advance(ctx context.Context, until time.Duration) error {
	r := e.run
	until = min(until, r.end)
	for ctx.Err() == nil {
		next := r.meter.nextRound()
		if err := r.Run(ctx, min(next.due, until)); err != nil {
			return err
		}
		if r.limits.passed != nil {
			return r.limits.passed
		}
		if next.due > until {
			return nil
		}
		next.take(r.end)
	}
	return ctx.Err()
}

// CutShort makes the present moment the end.
func (e *Engine) CutShort() {
	r := e.run
	r.end = min(max(r.Now(), 1), r.end)
	r.warmup = min(r.warmup, r.end)
	r.meter.finishRounds()
}

// Follow goes on past the end until each request that was open has ended, for some time at most. The load goes on too,
// since those requests would have to share the system with it, but only the listeners are told any more.
func (e *Engine) Follow(ctx context.Context, longest time.Duration) error {
	r := e.run
	r.over = true
	r.meter.stop()
	last := r.end + longest
	for step := time.Millisecond; r.meter.openRequests > 0 && r.Now() < last && !r.Halted(); step += step / 4 {
		if err := r.Run(ctx, min(r.Now()+step, last)); err != nil {
			return err
		}
	}
	return nil
}

// OpenRequests visits those that were sent before the end, with the index of their generator. It searches all open
// calls, so it is for rare occasions.
func (e *Engine) OpenRequests(visit func(generator int, sent time.Duration)) {
	r := e.run
	if r.meter.openRequests == 0 {
		return
	}
	r.eachCall(func(c *call) {
		if g, ok := c.route.origin.(*generator); ok && c.flags&isRoot != 0 && (!r.over || c.sent < r.end) {
			visit(g.index, c.sent)
		}
	})
}

// Attempts returns how many have been sent so far.
func (e *Engine) Attempts() (n int64) {
	for _, s := range e.run.services {
		n += s.usage().attempts
	}
	return n
}

// Inject adds a resolved fault, which must not begin before now.
func (e *Engine) Inject(f *model.Fault) { e.run.faults.plan(f) }

// Resize brings a service to a size at a time, as an autoscaler would.
func (e *Engine) Resize(service string, size int, at time.Duration) {
	s := e.run.named[service]
	s.scaled = true
	e.run.calendar.First(at, func() { s.resize(size) })
}

// State returns that of a service, and whether there is one of the name.
func (e *Engine) State(service string) (record.State, bool) {
	s := e.run.named[service]
	if s == nil {
		return record.State{}, false
	}
	u := s.usage()
	state := record.State{
		Running: s.fleet.running, Size: s.size(), Open: s.open(), Queued: s.queued(), Calls: u.calls,
		CPU: time.Duration(u.done + u.taken), Capacity: time.Duration(u.coreTime),
	}
	for _, n := range u.failures {
		state.Failures += n
	}
	return state, true
}
