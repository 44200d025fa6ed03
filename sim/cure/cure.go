// Package cure searches for the smallest change to a model's configuration that makes a suite pass.
//
// It mends one failing case at a time (search.go), with the moves that configuration allows (moves_*.go) at the
// services that the case's findings name (evidence.go). Then it drops what is not needed, moves each value away from
// its thresholds (polish.go), and tries the whole suite, on fresh seeds too. What fails there is mended next.
package cure

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/misim/misim/internal/version"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
	"github.com/misim/misim/sim/suite"
)

// DefaultMaxRuns is the budget without one in the options.
const DefaultMaxRuns = 50_000

// callsForAlternatives is the work after which no further cure is looked for: some seconds' worth.
const callsForAlternatives = 40_000_000

// Options are those of a search. The zero value is the default.
type Options struct {
	suite.Options
	model.Constraints
	// Cures is the most different ones to look for, 3 by default.
	Cures int
	// Origin, if not nil, tells where the value at a path is written.
	Origin func(path string) (file string, line int, ok bool)

	// blind ignores the findings, and takes the services in a random order. The benchmark measures against it.
	blind bool
}

// Run searches. If the context ends, it returns what it has together with the context's error. Bad input gives a
// model.Problems.
func Run(ctx context.Context, s *suite.Suite, options Options) (*Summary, error) {
	options.MaxRuns, options.Cures = cmp.Or(options.MaxRuns, DefaultMaxRuns), cmp.Or(options.Cures, 3)
	guarded := *s
	x, sick, err := suite.Examine(&guarded, options.Options)
	if err != nil {
		return nil, err
	}
	d := &doctor{Examiner: x, options: options, sick: sick}
	if err := d.checkConstraints(); err != nil {
		return nil, err
	}
	d.summary = Summary{
		Format: suite.Format, Version: version.String(), Name: sick.Resolved.Experiment.Meta.Name, Seed: x.Seeds[0],
		Changes: map[string]model.AxisValue{}, Cures: []Cure{}, Failing: []suite.Result{}, Gaps: s.OpenGaps(),
	}
	err = d.treat(ctx)
	d.summary.Runs, d.summary.Partial = x.Runs(), err != nil && !d.summary.Cured
	switch {
	case errors.Is(err, suite.ErrBudget):
		err = nil
	case err != nil && ctx.Err() == nil:
		return nil, err
	}
	return &d.summary, err
}

// A doctor holds what all searches of one suite share.
type doctor struct {
	*suite.Examiner
	options Options
	sick    *suite.Variant
	summary Summary
	// suspects are the cases that have failed under any variant, and focus those of them that a search has worked on.
	suspects, focus []suite.Case
	freshSeeds      int // that have been used
}

func (d *doctor) treat(ctx context.Context) error {
	failing, err := d.Failures(ctx, d.sick, d.sick.Required(), d.Seeds)
	d.summary.Scenarios, d.summary.Failing, d.summary.Failed = len(d.sick.Required()), failing, len(failing)
	if err != nil || d.summary.Failed == 0 {
		d.summary.Cured = err == nil
		return err
	}
	d.suspect(d.summary.Failing)
	if err := d.guardTheCalm(ctx); err != nil {
		return err
	}
	var banned []string
	for range 2 * d.options.Cures {
		s := &search{doctor: d, banned: banned, isAlternative: d.summary.Cured}
		found, err := s.run(ctx)
		d.adopt(s, found)
		if err != nil || found == nil || !d.summary.Cured || len(d.summary.Cures) == d.options.Cures {
			return err
		}
		if !s.isAlternative {
			d.AllowCalls(callsForAlternatives)
		}
		banned = append(banned, knobOf(found.Changes[0].Path))
	}
	return nil
}

// adopt takes what a search has come to, which may be nil.
func (d *doctor) adopt(s *search, found *Cure) {
	summary := &d.summary
	switch {
	case found == nil:
	case len(suite.Failed(s.failing)) > 0:
		summary.Closest, summary.Failing = found, s.failing
	case !slices.ContainsFunc(summary.Cures, found.addsNothingTo):
		summary.Cured, summary.Failing, summary.Cures = true, s.failing, append(summary.Cures, *found)
		slices.SortStableFunc(summary.Cures, func(a, b Cure) int {
			return cmp.Or(cmp.Compare(a.Cores, b.Cores), len(a.Changes)-len(b.Changes))
		})
		clear(summary.Changes)
		for _, c := range summary.Cures[0].Changes {
			summary.Changes[c.Path] = c.To
		}
	}
}

func (d *doctor) suspect(results []suite.Result) {
	for i := range results {
		if c := results[i].Case(); !slices.Contains(d.suspects, c) {
			d.suspects = append(d.suspects, c)
		}
	}
}

// Calm is the name of the scenario that a search adds.
const Calm = "the load without faults"

// guardTheCalm adds a scenario in which no more requests may be hurt than today. Otherwise a recovery could be won by
// turning users away at all times.
func (d *doctor) guardTheCalm(ctx context.Context) error {
	level := new(model.Bound)
	d.Scenarios = append(slices.Clip(d.Scenarios), suite.Scenario{Name: Calm, Apply: func(m *model.Model) error {
		e := m.Experiment
		e.SetFaults()
		e.Steps, e.Objectives = nil, []model.Objective{{Metric: model.Success, Min: level}}
		e.Generators = slices.DeleteFunc(e.Generators, func(g model.Generator) bool { return g.Probe })
		return nil
	}})
	v, err := d.Variant()
	if err != nil {
		return err
	}
	calm, err := d.Inspect(ctx, v.Test(Calm), d.Seeds[0])
	if err != nil || calm == nil || calm.Total.Judged.Requests() == 0 {
		d.Scenarios = d.Scenarios[:len(d.Scenarios)-1]
		return err
	}
	hurt, n := calm.Impact.Share, float64(calm.Total.Judged.Requests())
	*level = model.Bound(record.Rounded(max(1-1.25*hurt-0.001-4*math.Sqrt(hurt/n), 0)))
	d.focus = append(d.focus, suite.Case{Scenario: Calm, Seed: d.Seeds[0]})
	return nil
}
