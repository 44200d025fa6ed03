package sim

import (
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/internal/stats"
)

// A service is a model.Service while it runs. The fields that every call uses come first.
type service struct {
	// routable holds the instances that callers believe in, and hosts the same ones for the balancer.
	routable []*instance
	hosts    []*patterns.Host
	balancer patterns.Balancer
	picky    bool // choosing an instance takes more than the balancer
	index    int32
	open     int
	// openTime plus open x now is the time that all calls have been open.
	openTime float64
	counts   serviceCounts
	limited  int // the calls that count towards the Resource Limiter

	name       string
	config     *model.Service
	operations []*operation
	clients    []clientSpec
	queues     []*queue
	stateful   int // operations that keep something on each instance

	instances []*instance // those not dead, oldest first
	fleet     fleet
	history   history
}

type serviceCounts struct {
	calls int64 // that arrived
	// The attempts that were sent, and those of them that retries and hedges caused.
	attempts, repeats int64
	failures          causeCounts
	hits, misses      int64
}

func (s *service) enter(now time.Duration) {
	s.counts.calls++
	s.open++
	s.openTime -= float64(now)
}

func (s *service) exit(now time.Duration) {
	s.open--
	s.openTime += float64(now)
}

// queued returns the calls that wait for a worker or a core, or share one.
func (s *service) queued() (n int) {
	for _, at := range s.instances {
		n += max(len(at.cpu.jobs)-s.config.Cores, 0)
		for _, g := range [...]*gate{at.workers, at.cores} {
			if g != nil {
				n += g.line.size
			}
		}
	}
	return n
}

// An operation is a model.Operation while it runs.
type operation struct {
	service *service
	plan    *plan // nil without dependencies
	demand  stats.Sampler
	errors  stats.Chance
	cache   *cache
	guarded bool // arriving calls pass a breaker, a limiter or workers
	waits   bool // it has a delay
	doesIO  bool
	counts  operationCounts

	delay         stats.Sampler
	guard         *model.Guard
	guardTimeouts *kernel.Lane[*call]
	limit         int // the Resource Limiter's
	slot          int // of its state on each instance
	queue         *queue
	entry         *entry
	name          string
	config        *model.Operation
}

func (op *operation) fullName() string { return op.service.name + "." + op.name }

type operationCounts struct {
	calls, completed   int64
	took, work, queued float64
	longest            time.Duration
	misses             int64
	failures           causeCounts
}

func (c *operationCounts) complete(took time.Duration, s *spent) {
	c.completed++
	c.took += float64(took)
	c.work += float64(s.work)
	c.queued += float64(s.queued)
	c.longest = max(c.longest, took)
}

type instanceState uint8

const (
	starting instanceState = iota
	running
	draining // it takes no new calls, and ends when the last is answered
	dead
)

// An instance lives once. Its replacement is a new one in the same seat.
type instance struct {
	patterns.Host
	state     instanceState
	paused    bool
	killed    bool
	unnoticed bool // dead, but callers do not know yet
	doomed    bool // out of memory, and about to be killed
	open      int  // calls between arrival and answer
	faults    []*fault
	coldUntil time.Duration
	cores     *gate // nil if every call goes on the CPU at once
	cpu       cpu

	clients    []client
	pools      []*gate
	operations []operationState
	workers    *gate
	rateLimit  *patterns.RateLimiter
	adaptive   *patterns.AdaptiveLimit
	limited    int  // the calls that count towards the adaptive limit
	held       line // while paused
	refused    struct{ byBreaker, byLimiter, byPool int64 }

	service *service
	seat    *seat
	number  int
	born    time.Duration
	sampled float64 // the core time that it had used at its last Sample
}

// operationState is what an instance keeps for one of its operations.
type operationState struct {
	guard     *breaker
	unfilled  int // the fills that its cache lacks
	consuming int // the messages that it works on
}

// A seat is an instance's place, and what its replacements inherit.
type seat struct {
	site     model.Node
	restarts int // in a row
	faults   []*fault
}

func (r *run) newInstance(s *service, place *seat) *instance {
	config := s.config
	at := &instance{service: s, seat: place, number: s.fleet.started, born: r.Now(), operations: make([]operationState, s.stateful)}
	s.fleet.started++
	at.cpu = cpu{run: r, cores: float64(config.Cores), slowdown: 1, updated: r.Now()}
	at.cpu.timer.Handler = &at.cpu
	at.workers, at.cores = serverGates(config)
	if config.RateLimit != nil {
		at.rateLimit = patterns.NewRateLimiter(config.RateLimit)
	}
	if config.AdaptiveLimit != nil {
		at.adaptive = patterns.NewAdaptiveLimit(config.AdaptiveLimit)
	}
	for _, pool := range config.Pools {
		at.pools = append(at.pools, callerGate(pool.Size, pool.Wait, holdsConnection, poolEmpty))
	}
	for _, spec := range s.clients {
		at.clients = append(at.clients, spec.build(at))
	}
	for _, op := range s.operations {
		if op.guard != nil {
			at.operations[op.slot].guard = newBreaker(&op.guard.Breaker, at, op.fullName())
		}
	}
	s.instances = append(s.instances, at)
	r.instances++
	return at
}
