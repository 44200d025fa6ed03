// Package hunt searches for the smallest sets of faults that make a system miss its
// objectives. It only returns values.
//
// A hunt places faults where their targets have traffic, and judges them over a window
// around them. It tries likely sets first on one seed, cuts each set that breaks down to its
// threshold, and confirms it on fresh seeds. Work is done in batches whose sizes do
// not depend on the cores, so equal seeds and run budgets give equal findings.
package hunt

import (
	"cmp"
	"context"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/internal/trials"
)

// shrinkSeeds is the number of seeds, the search's among them, on which a shrunk finding must still break.
const shrinkSeeds = 5

type hunter struct {
	Options
	architecture *model.Architecture
	calm         *model.Experiment // without faults
	usualStart   model.Duration    // of faults under a steady load
	space        *space
	baseline     *sim.Summary // of the calm experiment, on the search's seed
	passingSeeds []int64      // those on which that passes, the search's first
	seeds        []int64      // those of them that serve to shrink

	traffic  *traffic
	targets  []target
	moments  []*moment // in order of time
	givenUp  []int     // the objectives that some moment could not judge
	evidence *evidence
	// hasLongerMoments says that they have been added to the moments.
	hasLongerMoments bool

	outcomes  map[set]outcome
	hits      []hit
	began     time.Time
	runner    *trials.Runner
	setUpRuns int // the runs made before the search
	shown     float64
}

// Run hunts in a model, leaving out the experiment's own faults. Like sim.Run, it works on a
// completed and checked copy. A bad model or bad options give a model.Problems. If the context ends during the search,
// it returns what it has together with the context's error.
func Run(ctx context.Context, a *model.Architecture, e *model.Experiment, options Options) (*Summary, error) {
	if e == nil {
		return nil, refusal("a hunt needs an experiment")
	}
	m, err := (&model.Model{Architecture: a, Experiment: e}).Resolved()
	if err != nil {
		return nil, err
	}
	a, e = m.Architecture, m.Experiment
	calm := *e
	calm.Faults, calm.Steps, calm.Waive = nil, nil, nil
	h := &hunter{
		Options: options, architecture: a, calm: &calm, outcomes: map[set]outcome{}, began: time.Now(),
		runner: new(trials.Runner),
	}
	if err := h.prepare(); err != nil {
		return nil, err
	}
	s := h.newSummary(e)
	defer func() { s.Assumptions = h.runner.Assumptions() }()
	if err := h.checkBaseline(ctx, s); err != nil {
		return nil, err
	}
	if !s.Baseline.Met {
		s.Runs = h.runner.Runs()
		return s, nil
	}
	if err := h.place(ctx, s); err != nil {
		return nil, err
	}
	if len(h.moments) > 0 {
		err = h.find(ctx, s)
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	s.Partial = err != nil
	h.complete(context.WithoutCancel(ctx), s)
	return s, err
}

func (h *hunter) find(ctx context.Context, s *Summary) error {
	h.setUpRuns = h.runner.Runs()
	if h.MaxRuns == 0 && h.MaxTime == 0 {
		h.MaxRuns = h.defaultBudget()
	}
	h.evidence = newEvidence(h)
	err := h.search(ctx, s)
	if err == nil {
		err = h.lengthen(ctx, s)
	}
	return cmp.Or(err, h.refine(ctx, s))
}

// defaultBudget allows a fixed number of simulated calls, so that the time is about the same for any model
// and the findings on any machine. The runs that were needed to begin are on top of the least budget.
func (h *hunter) defaultBudget() int {
	const calls, setUp, fewest, most = 150e6, 2000, 500, 50_000
	perRun := float64(setUp)
	for _, m := range h.moments {
		run := m.baseline
		perRun += float64(run.Calls) * run.Duration / (run.Duration - run.Warmup) / float64(len(h.moments))
	}
	return min(max(int(calls/perRun), fewest+h.setUpRuns)/100*100, most)
}

// simulate makes one run. Its summary is nil if its faults took it to a limit.
func (h *hunter) simulate(
	ctx context.Context, e *model.Experiment, faults []model.Fault, seed int64,
) (*sim.Summary, error) {
	variant := *e
	variant.Faults = faults
	o, err := h.runner.Run(ctx, trials.Trial{Architecture: h.architecture, Experiment: &variant, Seed: seed})
	if o.Limit != nil && len(faults) == 0 {
		return nil, o.Limit
	}
	if o.Result == nil {
		return nil, err
	}
	return &o.Result.Summary, nil
}

func (h *hunter) simulateEach(
	ctx context.Context, e *model.Experiment, faults []model.Fault, seeds []int64,
) ([]*sim.Summary, error) {
	return trials.Map(ctx, len(seeds), h.Jobs, func(ctx context.Context, i int) (*sim.Summary, error) {
		return h.simulate(ctx, e, faults, seeds[i])
	})
}

// left returns how many more runs the budget allows.
func (h *hunter) left() int {
	return trials.Budget{Runs: h.MaxRuns, Time: h.MaxTime, Began: h.began}.Left(h.runner.Runs())
}

// report shows progress, given how many more runs the work would take without a budget.
func (h *hunter) report(wanted float64) {
	if runs := float64(h.runner.Runs()); h.Progress != nil {
		h.shown = max(h.shown, runs/(runs+max(min(wanted, float64(h.left())), 1)))
		h.Progress(h.shown)
	}
}
