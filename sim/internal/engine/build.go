package engine

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/internal/stats"
)

// A builder resolves a model's names, once, into the structures that a run works on.
type builder struct {
	*run
	network    *model.Network
	operations map[model.Target]*operation
	lanes      map[laneKey]*kernel.Lane[*call]
	shared     map[string]int // the slots of clients that serve several dependencies
	// callees holds, for a caller and a service, the place of what each calling instance remembers of it.
	callees map[[2]*service]int32
	streams map[string]int // how often a name has been given to a random stream
	slabs   struct {
		services   slab[service]
		operations slab[operation]
		routes     slab[route]
		steps      slab[step]
	}
}

type laneKey struct {
	wait  model.Duration
	guard bool
}

func build(r *run) {
	a, e := r.config.Architecture, r.config.Experiment
	b := &builder{
		run: r, operations: map[model.Target]*operation{}, lanes: map[laneKey]*kernel.Lane[*call]{},
		shared: map[string]int{}, streams: map[string]int{}, callees: map[[2]*service]int32{},
	}
	b.network, b.wireDelay = &a.Network, -1
	latency := stats.NewSampler(a.Network.Latency, b.config.Seed)
	if wait, constant := latency.Constant(); constant {
		b.wireDelay, b.wire = wait, kernel.NewLane(&b.Kernel, wait, (*call).Fire)
		b.wire.Soon = b.fetcher.forCalls
	}
	for i, sites := range a.Sites() {
		b.addService(&a.Services[i], sites)
	}
	for _, s := range b.services {
		for _, op := range s.operations {
			op.plan = b.plan(op, op.config.Calls, op.config.Dependencies)
		}
		b.addProbes(s)
	}
	for i := range e.Generators {
		b.addGenerator(&e.Generators[i], e)
	}
	b.deferCycles()
}

func (b *builder) addService(config *model.Service, sites []model.Node) {
	s := b.slabs.services.next()
	*s = service{index: int32(len(b.services)), serviceRest: &serviceRest{
		run: b.run, name: config.Name, config: config,
		fleet: fleet{sites: sites, hasPrimary: config.Balancer == model.Primary, awaited: map[*seat]bool{}},
	}}
	s.balancer = patterns.NewBalancer(config.BalancerInForce(), b.random("balancer", s.name))
	if makePicker := b.config.Pickers[s.name]; makePicker != nil {
		s.picker = makePicker(b.random("picker", s.name))
	}
	s.fleet.listed = endpoints{s.firstRoutable[:0], s.firstHosts[:0]}
	s.picksWithCare = s.balancer.NeedsBacklog() || s.balancer.CountsCallers() || s.picker != nil
	s.hashes = config.Balancer == model.Hash
	if s.hashes {
		b.makeUneven(s)
	}
	b.services, b.named[s.name] = append(b.services, s), s
	for i := range config.Operations {
		op := b.newOperation(s, &config.Operations[i])
		s.operations, b.operations[model.Target{Service: s.name, Operation: op.name}] = append(s.operations, op), op
	}
}

func (b *builder) newOperation(s *service, config *model.Operation) *operation {
	demand := config.Demand.InSeconds(s.config.Capacity)
	op := b.slabs.operations.next()
	*op = operation{
		demand: b.sampler(demand, "demand", s.name, config.Name), guarded: config.Breaker != nil || hasLimits(s.config),
		waits: !config.Delay.IsZero(), endsByChance: config.ErrorRate > 0 || config.Cache != nil,
		operationRest: &operationRest{
			service: s, name: config.Name, config: config, guard: config.Breaker, slot: -1,
			limit:  resourceLimit(s.config, demand),
			delay:  b.sampler(config.Delay, "delay", s.name, config.Name),
			errors: stats.NewChance(config.ErrorRate, b.config.Seed, "errors", s.name, config.Name),
		},
	}
	if d := config.LoadDelay; d != nil {
		op.waits, op.loadDelay = true, newLoadDelay(d, b.sampler(d.Delay, "load delay", s.name, config.Name))
	}
	if op.guard != nil {
		op.keepState()
		op.guardTimeouts = b.lane(*op.guard.Timeout, true)
	}
	if config.Cache != nil {
		op.keepState()
		op.cache, s.hasCache = &cache{op, b.random("cache", s.name, config.Name)}, true
	}
	return op
}

// hasLimits reports whether the service counts the calls that arrive.
func hasLimits(s *model.Service) bool {
	return s.Workers != nil || s.RateLimit != nil || s.AdaptiveLimit != nil || s.Memory != nil || s.Quotas != nil ||
		slices.ContainsFunc(s.Patterns, func(p model.Pattern) bool { return p.Name == model.ResourceLimiter })
}

func (b *builder) sampler(d model.Distribution, name ...string) stats.Sampler {
	return stats.NewSampler(d, b.config.Seed, name...)
}

// keepState gives the operation a slot on each instance.
func (op *operation) keepState() {
	if op.slot < 0 {
		op.slot = op.service.stateful
		op.service.stateful++
	}
}

// lane returns the lane for timeouts of one length, or nil for none.
func (b *builder) lane(wait model.Duration, guard bool) *kernel.Lane[*call] {
	key := laneKey{wait, guard}
	if wait > 0 && b.lanes[key] == nil {
		expire := b.expired
		if guard {
			expire = b.guardExpired
		}
		b.lanes[key] = kernel.NewLane(&b.Kernel, wait.Std(), expire)
	}
	return b.lanes[key]
}

// stream returns a name for a random stream that no other has, and that stays the same when other names come and
// go.
func (b *builder) stream(name string) string {
	b.streams[name]++
	return name + "#" + strconv.Itoa(b.streams[name])
}

func (b *builder) addGenerator(config *model.Generator, e *model.Experiment) {
	stream := b.stream(cmp.Or(config.Name, config.Target().Name()))
	g := &generator{run: b.run, config: config, route: b.newRoute(nil, config.Target()), base: 1}
	g.index, g.listener = len(b.generators), b.config.Listeners[len(b.generators)]
	// The load goes on while open requests are followed, but not for much longer than the run itself.
	g.stop = b.end + max(b.end, model.DefaultWithin.Std())
	if e.Load != nil && !config.Probe {
		g.base = *e.Load
	}
	if config.Stop != nil {
		g.stop = min(g.stop, config.Stop.Std())
	}
	g.factor, g.route.origin, g.entry = g.base, g, b.meter.entryOf(g.route.target, config)
	g.tag, g.class = b.kinds.tag(config.Class, config.Priority), b.meter.classOf(config)
	if keys := config.Keys; keys != nil {
		g.keys = stats.NewZipf(keys.Count, keys.Skew, b.random("keys", stream))
	}
	if config.Protects() {
		g.route.policy = b.policy(g.route, &config.Policy, stream)
		g.route.policy.users = new(clientSpec{&config.Policy, config.Target().Name()}.build(nil))
	}
	random := b.random("arrivals", stream)
	switch {
	case config.Users != nil:
		g.pacer = &closedPacer{generator: g, random: random, think: b.sampler(config.Think, "think", stream)}
	case config.Schedule != nil:
		g.pacer = &schedulePacer{generator: g}
	case config.Arrivals == model.Poisson:
		g.pacer = &ratePacer{generator: g, burst: *cmp.Or(config.Burst, new(1)), random: random}
	default:
		g.pacer = &ratePacer{generator: g, burst: *cmp.Or(config.Burst, new(1))}
	}
	b.generators = append(b.generators, g)
}
