// Package suite puts a model through many scenarios on several seeds, and gives one verdict. Packages cure and size
// search for changes that make it pass, with the same Examiner.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/misim/misim/internal/version"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/internal/trials"
)

// A Suite is a model with the scenarios that it has to pass.
type Suite struct {
	// Resolve returns the model with further settings, to any number of goroutines.
	Resolve func(settings ...model.Setting) (*model.Model, error)
	// Standard adds the scenarios that follow from the model.
	Standard  bool
	Scenarios []Scenario
	Waivers   []model.Waiver
	// Gaps make a test, a cure and a size inconclusive, unless they are waived.
	Gaps []Gap
}

// A Gap is something that may hurt the real system, and that no scenario can show.
type Gap struct {
	// The name that a waiver can have.
	Name string `json:"name"`
	// What is wrong, and where.
	Reason string `json:"reason"`
}

// OpenGaps returns those that are not waived.
func (s *Suite) OpenGaps() []Gap {
	return slices.DeleteFunc(slices.Clone(s.Gaps), func(g Gap) bool { return waiverOf(g.Name, s.Waivers) != "" })
}

// A Scenario is a change to the model's experiment.
type Scenario struct {
	Name string
	// Apply is given a copy of the model. If it is nil, the experiment is run exactly as it is.
	Apply func(*model.Model) error
}

// Options are those of any use of a suite. The zero value is the default.
type Options struct {
	// Runs is the number of seeds for each scenario, 3 by default. They count up from Seed or, if that is nil, from
	// the experiment's, or else from 1.
	Runs int
	Seed *int64
	// Jobs is the most runs at once, by default one for each core. It changes no result.
	Jobs int
	// MaxRuns and MaxTime are the budget, unless they are 0. Once it is spent, the result is what is known by then.
	MaxRuns int
	MaxTime time.Duration
	// Progress, if not nil, is told about what share of the work is done.
	Progress func(done float64)
}

// Run tests a suite. With a base, which may be nil, only what is worse than there fails. If the context ends, it
// returns what it has together with the context's error. Bad input gives a model.Problems.
func Run(ctx context.Context, s *Suite, base *Base, options Options) (*Summary, error) {
	x, v, err := Examine(s, options)
	if err != nil {
		return nil, err
	}
	e := v.Resolved.Experiment
	summary := &Summary{
		Format: Format, Version: version.String(), Name: e.Meta.Name, Seed: x.Seeds[0], Seeds: len(x.Seeds),
		Margins: []Margin{}, Warnings: append([]string{}, v.idleWaivers(s)...),
	}
	x.expect(len(v.Tests)*len(x.Seeds), 0.8)
	summary.Scenarios, err = x.Judge(ctx, v, v.Tests, x.Seeds)
	switch {
	case err != nil:
	case base != nil:
		err = x.compare(ctx, v, base, summary)
		if err == nil && summary.count(Fail) == 0 {
			err = x.compareAsBefore(ctx, v, base, summary)
		}
	case summary.count(Fail) == 0:
		err = x.measureMargins(ctx, v, summary)
	}
	if err == nil {
		err = x.Explain(ctx, summary.Scenarios)
	}
	summary.addGaps(s)
	summary.Runs, summary.Assumptions, summary.Partial = x.Runs(), x.Assumptions(), err != nil
	summary.conclude()
	if errors.Is(err, ErrBudget) {
		return summary, nil
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	return summary, err
}

func (v *Variant) idleWaivers(s *Suite) (warnings []string) {
	for _, w := range s.Waivers {
		if slices.ContainsFunc(s.Gaps, func(g Gap) bool { return w.Covers(g.Name) }) {
			continue
		}
		isStep := func(t *Test) bool {
			return slices.ContainsFunc(t.Experiment.Steps, func(s model.Step) bool { return w.Covers(s.Name) }) ||
				slices.ContainsFunc(t.Experiment.Faults, func(f model.Fault) bool { return w.Covers(f.Name) })
		}
		if !slices.ContainsFunc(v.Tests, func(t *Test) bool { return w.Covers(t.Name) || isStep(t) }) {
			warnings = append(warnings, fmt.Sprintf("%q is waived, but no scenario has that name", w.Name))
		}
	}
	return warnings
}

// seedsOf returns those of a suite.
func seedsOf(e *model.Experiment, options *Options) []int64 {
	seeds := make([]int64, cmp.Or(options.Runs, 3))
	for i := range seeds {
		seeds[i] = *cmp.Or(options.Seed, e.Meta.Seed, new(int64(1))) + int64(i)
	}
	return seeds
}

// Replay makes the worst run of each of some scenarios in full, on up to jobs cores, and hands what render makes of it
// to done, one at a time. It leaves out gaps, and a run that outgrows a limit.
func Replay(
	ctx context.Context, results []*Result, jobs int,
	render func(*sim.Result) ([]byte, error), done func(*Result, []byte) error,
) error {
	x := new(Examiner)
	results = slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r.IsGap })
	return trials.Each(ctx, len(results), jobs, func(ctx context.Context, _, i int) ([]byte, error) {
		run, err := x.Inspect(ctx, results[i].Test, results[i].Seed)
		if run == nil {
			return nil, err
		}
		return render(run)
	}, func(i int, rendered []byte) error {
		if rendered == nil {
			return nil
		}
		return done(results[i], rendered)
	})
}
