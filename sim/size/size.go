// Package size finds the fewest instances with which a suite passes, and the greatest load at which today's do.
//
// Both searches try only the scenarios that have failed before, and put their answer through the whole suite. What
// fails there joins those scenarios, and the search is made again.
package size

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/misim/misim/internal/version"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
	"github.com/misim/misim/sim/suite"
)

// DefaultMaxRuns is the budget without one in the options.
const DefaultMaxRuns = 50_000

// Options are those of a search. The zero value is the default.
type Options struct {
	suite.Options
	// Price is that of a core, or 0.
	Price float64
}

// Summary holds what a search found. Equal seeds and run budgets give equal summaries.
type Summary struct {
	// The version of this layout.
	Format int `json:"format"`
	// The version of misim that made it.
	Version string `json:"version"`
	// The experiment's name.
	Name string `json:"experiment"`
	// The first seed.
	Seed int64 `json:"seed"`
	// The runs that were made.
	Runs int `json:"runs"`
	// Whether it was interrupted or ran out of its budget.
	Partial bool `json:"partial,omitempty"`
	// The scenarios that have to pass.
	Scenarios int `json:"scenarios"`
	// The instances of each service with which they do, at the fewest cores. Null if no fleet was found to.
	Instances map[string]int `json:"instances"`
	// Their cores: requests, or else what an instance can use. Null likewise.
	Cores *float64 `json:"cores"`
	// Whether no smaller fleet can pass, given that an instance more never does harm. If not, none passes with an
	// instance less.
	Fewest bool `json:"fewest"`
	// The cores of today's fleet.
	CoresToday float64 `json:"cores_today"`
	// The price of a core, if one was given.
	Price float64 `json:"price,omitempty"`
	// Each service.
	Services []Service `json:"services"`
	// The experiment's "load".
	Load float64 `json:"load"`
	// The greatest "load" at which today's fleet passes, to within 2 %. Null if it does at none.
	MaxLoad *float64 `json:"max_load"`
	// The scenario that fails beyond it. Absent if no greater load was tried.
	LimitedBy string `json:"limited_by,omitempty"`
	// Without a fleet that passes, the scenarios that fail even with many instances.
	Failing []suite.Result `json:"failing"`
	// What the deployed files have that may do harm, and that no scenario can show.
	Gaps []suite.Gap `json:"gaps,omitempty"`
	// The defaults for the platform that any run relied on, where the model says nothing.
	Assumptions []record.Assumption `json:"assumptions"`

	// Settings give the model those instances.
	Settings []model.Setting `json:"-"`
}

// Service is the size of one.
type Service struct {
	// Its name.
	Name string `json:"name"`
	// Its instances today.
	Today int `json:"today"`
	// The cores of each.
	Cores float64 `json:"cores"`
	// A scenario that fails with an instance less, if there is one.
	LimitedBy string `json:"limited_by,omitempty"`
}

// A sizer holds what the two searches share.
type sizer struct {
	*suite.Examiner
	today *suite.Variant
	// telling holds the scenarios that have failed under any variant, the latest first.
	telling []string
}

// Run searches. If the context ends, it returns what it has together with the context's error. Bad input gives a
// model.Problems.
func Run(ctx context.Context, s *suite.Suite, options Options) (*Summary, error) {
	options.MaxRuns = cmp.Or(options.MaxRuns, DefaultMaxRuns)
	x, today, err := suite.Examine(s, options.Options)
	if err != nil {
		return nil, err
	}
	e, z := today.Resolved.Experiment, &sizer{Examiner: x, today: today}
	summary := &Summary{
		Format: suite.Format, Version: version.String(), Name: e.Meta.Name, Seed: x.Seeds[0], Price: options.Price,
		Scenarios: len(today.Required()), CoresToday: record.Rounded(today.Cores()), Load: *cmp.Or(e.Load, new(1.0)),
		Failing: []suite.Result{}, Gaps: s.OpenGaps(),
	}
	for i := range today.Resolved.Architecture.Services {
		service := &today.Resolved.Architecture.Services[i]
		summary.Services = append(summary.Services,
			Service{Name: service.Name, Today: *service.Instances, Cores: suite.CoresOf(service)})
	}
	err = z.findFleet(ctx, summary)
	if err == nil {
		err = z.findLoad(ctx, summary)
	}
	summary.Runs, summary.Assumptions, summary.Partial = x.Runs(), x.Assumptions(), err != nil
	switch {
	case errors.Is(err, suite.ErrBudget):
		err = nil
	case err != nil && ctx.Err() == nil:
		return nil, err
	}
	return summary, err
}

// firstToFail returns one of some scenarios that fails under some settings or passes only on an assumed value, or "".
func (z *sizer) firstToFail(ctx context.Context, settings []model.Setting, scenarios []string) (string, error) {
	v, err := z.Variant(settings...)
	if err != nil {
		return "", err
	}
	for batch := range suite.Growing(scenarios) {
		var tests []*suite.Test
		for _, name := range batch {
			if t := v.Test(name); t != nil && t.Waived == "" {
				tests = append(tests, t)
			}
		}
		failing, err := z.Failures(ctx, v, tests, z.Seeds)
		if err != nil {
			return "", err
		}
		if len(failing) > 0 {
			z.telling = suite.ToFront(z.telling, failing[0].Name)
			return failing[0].Name, nil
		}
	}
	return "", nil
}

// firstOfAll is firstToFail for the whole suite.
func (z *sizer) firstOfAll(ctx context.Context, settings []model.Setting) (string, error) {
	v, err := z.Variant(settings...)
	if err != nil {
		return "", err
	}
	all := slices.Clone(z.telling)
	for _, t := range v.Tests {
		all = append(all, t.Name)
	}
	return z.firstToFail(ctx, settings, all)
}
