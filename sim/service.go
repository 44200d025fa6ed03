package sim

import (
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/internal/stats"
)

// A large model runs at the speed of the processor's cache. So a service, an operation, an
// instance and a route each hold only what every call reads, in a line or two, and point to the rest.

// A service is a model.Service while it runs.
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
	traffic
	*serviceRest
}

type serviceRest struct {
	counts  serviceCounts
	limited int // the calls that count towards the Resource Limiter

	name       string
	config     *model.Service
	operations []*operation
	clients    []clientSpec
	queues     []*queue
	stateful   int // operations that keep something on each instance
	hasCache   bool
	gated      bool // its instances have a line for workers or cores

	instances []*instance // those not dead, oldest first
	fleet     fleet
	history   history
}

// traffic counts the attempts that were sent to a service, and those that arrived.
type traffic struct{ attempts, calls int64 }

type serviceCounts struct {
	repeats      int64 // the attempts that retries and hedges caused
	hits, misses int64
	failures     causeCounts
}

func (s *service) enter(now time.Duration) {
	s.calls++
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
		if n += max(len(at.cpu.jobs)-int(at.cpu.cores), 0); !s.gated {
			continue
		}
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
	guarded bool // arriving calls pass a breaker, a limiter or workers
	waits   bool // it has a delay
	chancy  bool // it has an error rate or is a cache
	counts  operationCounts
	*operationRest
}

type operationRest struct {
	errors   stats.Chance
	cache    *cache
	delay    stats.Sampler
	doesIO   bool
	misses   int64
	failures causeCounts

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
}

func (c *operationCounts) complete(took time.Duration, s *spent) {
	c.completed++
	c.took += float64(took)
	c.work += float64(s.work)
	c.queued += float64(s.queued)
	c.longest = max(c.longest, took)
}
