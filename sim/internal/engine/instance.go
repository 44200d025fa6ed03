package engine

import (
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/sim/internal/kernel"
)

type instanceState uint8

const (
	starting instanceState = iota
	running
	stopping // it has been told to stop, and takes calls until its preStop is over
	draining // it refuses new calls, and ends when the last is answered
	dead
)

// An instance lives once. Its replacement is a new one in the same seat.
type instance struct {
	// Its Number is from 0, in the order in which its service started them.
	patterns.Host
	state  instanceState
	paused bool
	// plain says that it has no fault, no slow start and no line for its cores.
	plain    bool
	admitted int32 // calls between arrival and answer
	*instanceRest
	cpu cpu
}

type instanceRest struct {
	clients    []client
	callees    []patterns.Caller // made at its first call that needs one
	faults     []*fault
	conditions conditions
	roster     []*call // its admitted calls, if the run keeps rosters
	coldUntil  time.Duration
	cores      *gate // nil if every call goes on the CPU at once
	workers    *gate
	pools      []*gate
	operations []operationState
	rateLimit  *patterns.RateLimiter
	adaptive   *patterns.AdaptiveLimit
	allowances []allowance
	limited    int  // the calls that count towards the adaptive limit
	held       line // while paused or silent
	refused    struct{ byBreaker, byLimiter, byPool int64 }

	// ready is what its probes say, and listed whether callers send to it, which lags behind.
	ready, wasReady, listed bool
	readyAt                 time.Duration
	checks                  *[probeKinds]*check // nil without probes
	picked                  int64               // for calls, if its service picksWithCare
	counted                 standing
	moved                   bool // and the next regroup knows

	isOriginal  bool // it was there before the run began
	killed      bool
	silent      bool // dead with its node, so that nothing refuses a call
	outOfMemory bool // and about to be killed
	// restarts says that its replacement is a restart, and isReplaced that this has been asked for.
	restarts, isReplaced bool
	stoppedBy            *probe // or nil
	afterExit            func() // or nil

	service *service
	seat    *seat
	site    *model.Node
	born    time.Duration
	// The core time that it had used at its last Sample, and at its autoscaler's last decision.
	sampled, usedWhenScaled float64
}

// updatePlain follows a change to what plain sums up.
func (at *instance) updatePlain() {
	at.plain = len(at.faults) == 0 && at.coldUntil == 0 && at.cores == nil
}

// hasFaults reads only the instance's first cache line, if it is plain.
func (at *instance) hasFaults() bool { return !at.plain && len(at.faults) > 0 }

// holdsSeat reports whether the instance is the one that would be replaced if it died.
func (at *instance) holdsSeat() bool { return at.seat.occupant == at && !at.seat.vacated }

// fillsSeat reports whether the instance is one of those that its service wants.
func (at *instance) fillsSeat() bool {
	return at.state <= running && at.holdsSeat() && !at.service.fleet.awaited[at.seat]
}

// operationState is what an instance keeps for one of its operations.
type operationState struct {
	guard     *breaker
	unfilled  int // the fills that its cache lacks
	consuming int // the messages that it works on
}

func (s *service) newInstance(place *seat) *instance {
	r, config := s.run, s.config
	at := r.instances.next()
	*at = instance{instanceRest: &instanceRest{
		service: s, seat: place, site: place.site, born: r.Now(),
		allowances: r.kinds.allowances(config.Quotas), operations: make([]operationState, s.stateful),
	}}
	at.Number = int32(s.fleet.started)
	s.fleet.started++
	place.occupant = at
	delete(s.fleet.awaited, place)
	at.cpu = cpu{run: r, cores: float64(config.Cores), updated: r.Now()}
	at.cpu.timer.Handler, at.cpu.jobs = &at.cpu, at.cpu.firstJobs[:0]
	at.limitCPU()
	at.moveIn()
	at.workers, at.cores = serverGates(config, len(r.kinds.priorities))
	s.gated = at.workers != nil || at.cores != nil
	at.updatePlain()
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
	r.limits.count(s, 1)
	return at
}

// slowed returns the work that a call needs on an instance that is still cold.
func (at *instance) slowed(work, now time.Duration) time.Duration {
	cold := at.service.config.Cold
	factor := 1 + (cold.Factor-1)*float64(at.coldUntil-now)/float64(cold.Duration)
	return time.Duration(min(float64(work)*factor, float64(kernel.Never/8)))
}

// describe returns what a program's own strategy is shown of it.
func (at *instance) describe(now time.Duration) patterns.Instance {
	return patterns.Instance{Number: int(at.Number), Zone: at.site.Zone, Open: at.Open(), Backlog: at.cpu.backlog(now)}
}
