package suite

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/internal/trials"
	"github.com/misim/misim/sim/record"
)

// ErrBudget says that a search has had all its runs or all its time.
var ErrBudget = trials.ErrBudget

// An Examiner runs the tests of a suite's variants, within a budget, and remembers how they went. Its results do not
// depend on the number of cores. It is for one goroutine at a time.
type Examiner struct {
	*Suite
	Seeds []int64

	options Options
	runner  trials.Runner
	budget  trials.Budget
	known   map[runKey]*Outcome
	// mostCalls is 0 for no limit.
	mostCalls int64
	calls     int64
	// The progress is planned to go from shown to goal within as many runs as are left.
	shown, goal float64
	left        int
}

type runKey struct {
	variant string
	Case
}

// A Case is a scenario on a seed.
type Case struct {
	Scenario string
	Seed     int64
	// Doubt, if it is set, makes an assumed value worse.
	Doubt model.Setting
}

// A Job is a case under a variant.
type Job struct {
	*Variant
	Case
}

// Examine returns the examiner of a suite, and its model as it is. It refuses a suite that could not fail.
func Examine(s *Suite, options Options) (*Examiner, *Variant, error) {
	v, err := s.Variant()
	if err != nil {
		return nil, nil, err
	}
	for _, t := range v.Tests {
		if !t.Experiment.IsGate() {
			return nil, nil, model.Problems{{Message: `the scenario "` + t.Name + `" has no "objectives", so it ` +
				`could not fail; give the experiment some, such as {"metric": "availability", "min": "99.9%"}`}}
		}
	}
	x := &Examiner{Suite: s, Seeds: seedsOf(v.Resolved.Experiment, &options), options: options,
		known:  map[runKey]*Outcome{},
		budget: trials.Budget{Runs: options.MaxRuns, Time: options.MaxTime, Began: time.Now()}}
	return x, v, nil
}

// Runs returns how many have been made.
func (x *Examiner) Runs() int { return x.runner.Runs() }

// AllowCalls ends the budget once so many calls have been simulated, a measure of work that all machines agree on.
func (x *Examiner) AllowCalls(most int64) { x.mostCalls = most }

// Assumptions returns the defaults that any run relied on.
func (x *Examiner) Assumptions() []record.Assumption { return x.runner.Assumptions() }

// Variants returns one for each list of settings, or nil for a list that gives no valid model.
func (x *Examiner) Variants(ctx context.Context, lists [][]model.Setting) ([]*Variant, error) {
	return trials.Map(ctx, len(lists), x.options.Jobs, func(_ context.Context, i int) (*Variant, error) {
		v, err := x.Variant(lists[i]...)
		if err != nil {
			return nil, nil //nolint:nilerr // a search tries many settings that turn out not to fit
		}
		return v, nil
	})
}

// Try returns the outcome of each job. A scenario that a variant does not have is met. With an error, some are nil.
func (x *Examiner) Try(ctx context.Context, jobs []Job) ([]*Outcome, error) {
	jobs = slices.Clone(jobs)
	for i := range jobs {
		var err error
		jobs[i], err = x.Settle(jobs[i])
		if err != nil {
			return make([]*Outcome, len(jobs)), err
		}
	}
	var fresh []Job
	planned := map[runKey]bool{}
	for _, j := range jobs {
		if key := j.runKey(); x.known[key] == nil && !planned[key] && j.Test(j.Scenario) != nil {
			planned[key], fresh = true, append(fresh, j)
		}
	}
	err := x.simulate(ctx, fresh)
	outcomes := make([]*Outcome, len(jobs))
	for i, j := range jobs {
		outcomes[i] = x.known[j.runKey()]
		if j.Test(j.Scenario) == nil {
			outcomes[i] = &Outcome{Met: true}
		}
	}
	return outcomes, err
}

// Settle returns the same job with its doubt in its variant.
func (x *Examiner) Settle(j Job) (_ Job, err error) {
	if j.Doubt.Path == "" {
		return j, nil
	}
	if j.doubted[j.Doubt] == nil {
		j.doubted[j.Doubt], err = x.Variant(append(slices.Clip(j.Settings), j.Doubt)...)
	}
	return Job{j.doubted[j.Doubt], Case{Scenario: j.Scenario, Seed: j.Seed}}, err
}

// FirstMiss returns the first of some cases that a variant does not meet.
func (x *Examiner) FirstMiss(ctx context.Context, v *Variant, cases []Case) (c Case, found bool, err error) {
	return x.FirstWhere(ctx, v, cases, func(_ Case, o *Outcome) bool { return !o.Met })
}

// FirstWhere returns the first of some cases whose outcome passes a test. It runs few beyond that one.
func (x *Examiner) FirstWhere(
	ctx context.Context, v *Variant, cases []Case, test func(Case, *Outcome) bool,
) (c Case, found bool, err error) {
	for batch := range Growing(cases) {
		outcomes, err := x.Try(ctx, v.Jobs(batch))
		if err != nil {
			return Case{}, false, err
		}
		for i, o := range outcomes {
			if test(batch[i], o) {
				return batch[i], true, nil
			}
		}
	}
	return Case{}, false, nil
}

func (j Job) runKey() runKey { return runKey{j.key, j.Case} }

func (x *Examiner) simulate(ctx context.Context, jobs []Job) error {
	if len(jobs) > 0 && x.mostCalls > 0 && x.calls > x.mostCalls {
		return cmp.Or(ctx.Err(), ErrBudget)
	}
	return x.budget.Spend(ctx, x.Runs(), len(jobs), func(ctx context.Context, allowed int) error {
		return x.simulateAll(ctx, jobs[:allowed])
	})
}

func (x *Examiner) simulateAll(ctx context.Context, jobs []Job) error {
	return trials.Each(ctx, len(jobs), x.options.Jobs, func(ctx context.Context, _, i int) (*Outcome, error) {
		t := jobs[i].Test(jobs[i].Scenario)
		ran, err := x.runner.Run(ctx,
			trials.Trial{Architecture: t.Architecture, Experiment: t.Experiment, Seed: jobs[i].Seed})
		if err != nil {
			return nil, err
		}
		return outcomeOf(t, ran), nil
	}, func(i int, o *Outcome) error {
		x.known[jobs[i].runKey()] = o
		x.calls += o.Calls
		x.advance()
		return nil
	})
}

// expect plans the progress of some runs. Without a plan, each run covers a small part of the way that is left.
func (x *Examiner) expect(runs int, goal float64) { x.left, x.goal = runs, goal }

func (x *Examiner) advance() {
	const pace = 1500
	if x.left > 0 {
		x.shown += (x.goal - x.shown) / float64(x.left)
		x.left--
	} else {
		x.shown += (1 - x.shown) / pace
	}
	if x.options.Progress != nil {
		x.options.Progress(x.shown)
	}
}

// Judge runs some of a variant's tests on some seeds. With an error, those that did not run are inconclusive.
func (x *Examiner) Judge(ctx context.Context, v *Variant, tests []*Test, seeds []int64) ([]Result, error) {
	var jobs []Job
	for _, seed := range seeds { // so a small budget gives each scenario one run first
		for _, t := range tests {
			jobs = append(jobs, Job{v, Case{Scenario: t.Name, Seed: seed}})
		}
	}
	outcomes, err := x.Try(ctx, jobs)
	results := make([]Result, len(tests))
	for i, t := range tests {
		own := make([]*Outcome, len(seeds))
		for k := range seeds {
			own[k] = outcomes[k*len(tests)+i]
		}
		results[i] = resultOf(t, seeds, own)
	}
	return results, err
}

// Failures returns the tests of a variant that fail, the worst first. If none does, it returns those that would with an
// assumed value twice as bad.
func (x *Examiner) Failures(ctx context.Context, v *Variant, tests []*Test, seeds []int64) ([]Result, error) {
	results, err := x.Judge(ctx, v, tests, seeds)
	if failed := Failed(results); err != nil || len(failed) > 0 {
		return failed, err
	}
	err = x.doubt(ctx, v, results)
	return slices.DeleteFunc(results, func(r Result) bool { return r.Doubt.Path == "" }), err
}

// Inspect makes one full run, with its findings. It returns nil for one that outgrows a limit.
func (x *Examiner) Inspect(ctx context.Context, t *Test, seed int64) (*sim.Result, error) {
	ran, err := x.runner.Run(ctx, trials.Trial{
		Architecture: t.Architecture, Experiment: t.Model(seed).Experiment, Seed: seed, Series: true,
	})
	return ran.Result, err
}

// Explain gives the worst few of the failed scenarios their full runs.
func (x *Examiner) Explain(ctx context.Context, results []Result) error {
	const most = 5
	failed := Ranked(results)
	failed = slices.DeleteFunc(failed, func(r *Result) bool { return r.Verdict != Fail || r.Waived != "" })
	failed = failed[:min(len(failed), most)]
	return trials.Each(ctx, len(failed), x.options.Jobs, func(ctx context.Context, _, i int) (*sim.Result, error) {
		return x.Inspect(ctx, failed[i].Test, failed[i].Seed)
	}, func(i int, run *sim.Result) error {
		failed[i].Run = run
		return nil
	})
}
