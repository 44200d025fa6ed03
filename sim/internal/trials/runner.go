package trials

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
)

// A Trial is one run of a model that is already completed and checked.
type Trial struct {
	Architecture *model.Architecture
	Experiment   *model.Experiment
	Seed         int64
	// Series asks for the full result, where a brief one serves most trials.
	Series bool
}

// An Outcome has the result of a trial, or else the limit that stopped it.
// Among many trials a limit is something to report, and no reason to give up the others.
type Outcome struct {
	Result *sim.Result
	Limit  *sim.LimitError
}

// A Runner simulates trials, and remembers how many there were and what they assumed.
// Its zero value is ready for use, by any number of goroutines.
type Runner struct {
	runs, stopped atomic.Int64

	mutex   sync.Mutex
	assumed map[record.Assumption]bool
}

// Run simulates a trial.
func (r *Runner) Run(ctx context.Context, t Trial) (Outcome, error) {
	// With every core busy, the collector gets none until a goroutine yields, and slows them all while it waits.
	runtime.Gosched()
	r.runs.Add(1)
	options := sim.Options{Seed: &t.Seed, Brief: !t.Series}
	m := &model.Resolved{Architecture: t.Architecture, Experiment: t.Experiment}
	result, err := sim.RunResolved(ctx, m, options)
	if limit, ok := errors.AsType[*sim.LimitError](err); ok {
		r.stopped.Add(1)
		return Outcome{Limit: limit}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.assumed == nil {
		r.assumed = map[record.Assumption]bool{}
	}
	for _, a := range result.Assumptions {
		r.assumed[a] = true
	}
	return Outcome{Result: result}, nil
}

// Runs returns how many trials have begun.
func (r *Runner) Runs() int { return int(r.runs.Load()) }

// Stopped returns how many trials have hit a limit.
func (r *Runner) Stopped() int { return int(r.stopped.Load()) }

// Assumptions returns the defaults that any trial relied on.
func (r *Runner) Assumptions() []record.Assumption {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return record.JoinAssumptions(slices.Collect(maps.Keys(r.assumed)))
}
