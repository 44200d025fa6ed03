// Package hunt searches for the smallest sets of faults that make a system miss its
// objectives. It only returns values.
//
// A hunt tries likely sets first on one seed, cuts each set that breaks down to its
// threshold, and confirms it on fresh seeds. Work is done in batches whose sizes do
// not depend on the cores, so equal seeds and run budgets give equal findings.
package hunt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/internal/parallel"
)

// Options say where to search and for how long. Start from Defaults.
type Options struct {
	// MaxFaults is the most faults in a set.
	MaxFaults int
	// Kinds narrows the kinds of fault to some of those that Kinds returns. "kill" stands for both kills.
	Kinds []string
	// Services names the services to aim at. Load surges and zones are then tried only if Kinds names them.
	Services []string
	// Start is when the faults begin. Nil leaves a calm stretch after the warm-up, against which recovery is judged.
	Start *model.Duration
	// Duration is how long the faults last before they are shrunk.
	Duration model.Duration
	// Latency, ErrorRate, CPU and Surge are the sizes of the faults before they are shrunk.
	Latency        model.Duration
	ErrorRate, CPU model.Share
	Surge          float64
	// Seed is that of the search. The seeds after it serve to shrink and to confirm.
	Seed int64
	// Confirmations is the number of fresh seeds for each finding.
	Confirmations int
	// MaxRuns and MaxTime are the budget. With neither, it is a number of runs that falls with the size of a run.
	// The check of the fault-free system and the first three findings are completed even past it.
	MaxRuns int
	MaxTime time.Duration
	// Jobs is how many runs are made at once, or 0 for one on each core.
	Jobs int
	// Progress, if set, is called now and then with the share of the work that is done.
	Progress func(done float64)
}

// Defaults returns the options of a hunt about which nothing was said.
func Defaults() Options {
	return Options{MaxFaults: 2, Duration: model.Seconds(10), Latency: model.Seconds(1), ErrorRate: 0.5, CPU: 0.8, Surge: 2, Seed: 1, Confirmations: 10}
}

// shrinkSeeds is the number of seeds, the search's among them, on which a shrunk finding must still break.
const shrinkSeeds = 5

type hunter struct {
	Options
	architecture *model.Architecture
	calm         *model.Experiment // without faults
	start        model.Duration
	space        *space
	baseline     *sim.Summary
	seeds        []int64 // those for shrinking on which the calm system passes, the search's first
	evidence     *evidence

	outcomes map[set]outcome
	hits     []hit
	began    time.Time
	runs     atomic.Int64
	stopped  atomic.Int64 // runs that hit a limit
	shown    float64
}

// Run hunts in a checked model, leaving out the experiment's own faults. Bad options give a model.Problems.
func Run(ctx context.Context, a *model.Architecture, e *model.Experiment, options Options) (*Summary, error) {
	calm := *e
	calm.Faults, calm.Steps = nil, nil
	h := &hunter{Options: options, architecture: a, calm: &calm, outcomes: map[set]outcome{}, began: time.Now()}
	if err := h.prepare(); err != nil {
		return nil, err
	}
	s := h.newSummary(e)
	if err := h.checkBaseline(ctx, s); err != nil || !s.Baseline.Met {
		s.Runs = int(h.runs.Load())
		return s, err
	}
	if h.MaxRuns == 0 && h.MaxTime == 0 {
		h.MaxRuns = defaultBudget(h.baseline)
	}
	h.evidence = newEvidence(h)
	if err := h.search(ctx); err != nil {
		return nil, err
	}
	if err := h.refine(ctx, s); err != nil {
		return nil, err
	}
	h.complete(ctx, s)
	return s, ctx.Err()
}

func refusal(format string, args ...any) error {
	return model.Problems{{Message: fmt.Sprintf(format, args...)}}
}

func (h *hunter) prepare() (err error) {
	meta := &h.calm.Meta
	lead := min((meta.Duration-meta.Warmup)/5, model.Seconds(10))
	if second := model.Seconds(1); lead > second {
		lead -= lead % second
	}
	if h.start = meta.Warmup + lead; h.Start != nil {
		h.start = *h.Start
	}
	switch {
	case len(h.calm.Objectives) == 0:
		return refusal(`a hunt needs objectives to break. Add one to the experiment, such as "objectives": [{"metric": "availability", "min": 0.99}], ` +
			`or give --set 'objectives=[{metric: availability, min: 0.99}]'`)
	case h.MaxFaults < 1 || h.MaxFaults > mostFaults:
		return refusal("a set may have 1 to %d faults, not %d", mostFaults, h.MaxFaults)
	case h.Duration <= 0 || h.Latency <= 0:
		return refusal("the faults' duration and the latency must be above 0")
	case h.ErrorRate <= 0 || h.ErrorRate > 1 || h.CPU <= 0 || h.CPU > 1:
		return refusal(`the error rate and the CPU share must be above 0 and at most 1, or a percentage such as "50%%"`)
	case !(h.Surge > 1 && h.Surge <= 1e6):
		return refusal("a surge must be a factor above 1, and at most 1000000")
	case h.Confirmations < 1 || h.Confirmations > model.MaxSweepRuns || h.MaxRuns < 0 || h.MaxTime < 0:
		return refusal("a finding needs 1 to %d runs to confirm it, and a budget cannot be negative", model.MaxSweepRuns)
	case h.start < meta.Warmup:
		return refusal("the faults cannot begin at %g s, before the warm-up has ended at %g s", h.start.Seconds(), meta.Warmup.Seconds())
	case h.start+h.Duration > meta.Duration:
		return refusal("faults from %g s to %g s do not fit into a run of %g s; lengthen the experiment or shorten the faults",
			h.start.Seconds(), (h.start + h.Duration).Seconds(), meta.Duration.Seconds())
	case h.start+h.Duration+model.Seconds(10) > meta.Duration && slices.ContainsFunc(h.calm.Objectives, func(o model.Objective) bool { return o.Metric == model.Recovery }):
		return refusal("recovery takes 10 s to show and the run ends %g s after the faults, so any fault would miss that objective; lengthen the experiment",
			(meta.Duration - h.start - h.Duration).Seconds())
	}
	h.space, err = newSpace(h)
	return err
}

// defaultBudget allows a fixed number of simulated calls, so that the time is about the same for any model and the findings on any machine.
func defaultBudget(baseline *sim.Summary) int {
	const calls, setUp, fewest, most = 150e6, 2000, 500, 50_000
	whole := float64(baseline.Calls) * baseline.Duration / (baseline.Duration - baseline.Warmup)
	return min(max(int(calls/(whole+setUp))/100*100, fewest), most)
}

// simulate makes one run. Its summary is nil if it hit a limit.
func (h *hunter) simulate(ctx context.Context, e *model.Experiment, faults []model.Fault, seed int64) (*sim.Summary, error) {
	variant := *e
	variant.Faults = faults
	h.runs.Add(1)
	result, err := sim.Run(ctx, h.architecture, &variant, sim.Options{Seed: &seed, Brief: true})
	if _, limit := errors.AsType[*sim.LimitError](err); limit && len(faults) > 0 {
		h.stopped.Add(1)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &result.Summary, nil
}

// checkBaseline runs the system without faults on every seed that the hunt will use.
func (h *hunter) checkBaseline(ctx context.Context, s *Summary) error {
	summaries, passed := make([]*sim.Summary, shrinkSeeds), make([]bool, shrinkSeeds+h.Confirmations)
	err := parallel.Each(ctx, len(passed), h.Jobs, func(ctx context.Context, _, i int) error {
		summary, err := h.simulate(ctx, h.calm, nil, h.Seed+int64(i))
		if passed[i] = err == nil && summary.Passed(); i < shrinkSeeds {
			summaries[i] = summary
		}
		return err
	})
	if err != nil {
		return err
	}
	s.Baseline = Baseline{Runs: len(passed), Objectives: summaries[0].Objectives}
	for i, ok := range passed {
		if !ok {
			s.Baseline.Missed++
		} else if i < shrinkSeeds {
			h.seeds = append(h.seeds, h.Seed+int64(i))
		}
	}
	missed := float64(s.Baseline.Missed) / float64(len(passed))
	tolerated := !slices.ContainsFunc(h.calm.Objectives, func(o model.Objective) bool { return missed > 1-float64(o.Share)+1e-9 })
	if s.Baseline.Met = len(h.seeds) > 0 && missed <= 0.5 && (passed[0] || tolerated); !s.Baseline.Met {
		if i := slices.Index(passed[:shrinkSeeds], false); i > 0 {
			s.Seed, s.Baseline.Objectives = summaries[i].Seed, summaries[i].Objectives
		}
		return nil
	}
	h.baseline = summaries[h.seeds[0]-h.Seed]
	s.Seed, s.Baseline.Objectives = h.seeds[0], h.baseline.Objectives
	if missed > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("without any fault, %d of %d seeds already miss the objectives; a finding that breaks no more often than that may be chance", s.Baseline.Missed, len(passed)))
	}
	return nil
}

// left returns how many more runs the budget allows.
func (h *hunter) left() int {
	runs, left := int(h.runs.Load()), math.MaxInt32
	if h.MaxRuns > 0 {
		left = h.MaxRuns - runs
	}
	if spent := time.Since(h.began); h.MaxTime > 0 {
		left = int(min(float64(left), float64(runs)*float64(h.MaxTime-spent)/float64(spent+1)))
	}
	return left
}

// report shows progress, given how many more runs the work would take without a budget.
func (h *hunter) report(wanted float64) {
	if runs := float64(h.runs.Load()); h.Progress != nil {
		h.shown = max(h.shown, runs/(runs+max(min(wanted, float64(h.left())), 1)))
		h.Progress(h.shown)
	}
}
