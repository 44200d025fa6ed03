package suite

import (
	"cmp"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
	"github.com/misim/misim/sim/verdict"
)

// Format is the version of the layout of a Summary in JSON.
const Format = 1

// The verdicts of a suite and of its scenarios.
const (
	Pass         = "pass"
	Fail         = "fail"
	Inconclusive = "inconclusive"
)

// Summary holds the verdict on a suite. Equal seeds and run budgets give equal summaries.
type Summary struct {
	// The version of this layout.
	Format int `json:"format"`
	// The version of misim that made it.
	Version string `json:"version"`
	// The experiment's name.
	Name string `json:"experiment"`
	// It fails if a scenario that is not waived does, and is otherwise inconclusive if one is.
	Verdict string `json:"verdict" enum:"pass,fail,inconclusive"`
	// The first seed.
	Seed int64 `json:"seed"`
	// The seeds of each scenario.
	Seeds int `json:"seeds"`
	// The runs that were made, for all purposes.
	Runs int `json:"runs"`
	// Whether it was interrupted or ran out of its budget.
	Partial bool `json:"partial,omitempty"`
	// What the model was held against, if anything.
	Base string `json:"base,omitempty"`
	// The values that differ from the base's.
	Changes []model.Change `json:"changes,omitempty"`
	// Each scenario.
	Scenarios []Result `json:"scenarios"`
	// How far each assumed value may be off, the tightest first. Measured only if no scenario fails, and without a
	// base.
	Margins []Margin `json:"margins"`
	// The defaults for the platform that any run relied on, where the model says nothing.
	Assumptions []record.Assumption `json:"assumptions"`
	// What may make the test differ from what its author meant.
	Warnings []string `json:"warnings"`
}

// Result is how one scenario went.
type Result struct {
	// Its name.
	Name string `json:"name"`
	// Against a base, one that fails there too and is no worse passes.
	Verdict string `json:"verdict" enum:"pass,fail,inconclusive"`
	// Its faults.
	Faults []model.Fault `json:"faults"`
	// Why it is inconclusive, or what failed other than an objective.
	Reason string `json:"reason,omitempty"`
	// Whether it is no scenario, but something deployed that none can test.
	IsGap bool `json:"gap,omitempty"`
	// The reason for which it need not pass, if it is waived.
	Waived string `json:"waived,omitempty"`
	// The seeds on which it ran.
	Runs int `json:"runs"`
	// Those on which it missed something.
	Missed int `json:"missed"`
	// The seed on which it did worst.
	Seed int64 `json:"seed"`
	// The share of requests that were hurt on that seed.
	Hurt float64 `json:"hurt"`
	// Each objective, with its worst value on any seed.
	Objectives []verdict.Verdict `json:"objectives"`
	// How it compares with the base, if it did not simply pass.
	Base *Comparison `json:"base,omitempty"`
	// For the worst few that fail, what the run on that seed showed.
	Findings []string `json:"findings,omitempty"`

	// Doubt is the worse value of an assumption under which it fails, if that has made it inconclusive.
	Doubt model.Setting `json:"-"`
	// Strain is that of its worst run, and Run that run in full, for the worst few that fail.
	Strain float64     `json:"-"`
	Run    *sim.Result `json:"-"`
	Test   *Test       `json:"-"`
}

// Counts reports whether the scenario has a verdict and is not waived.
func (r *Result) Counts(verdict string) bool { return r.Verdict == verdict && r.Waived == "" }

// Case returns its worst.
func (r *Result) Case() Case { return Case{r.Name, r.Seed, r.Doubt} }

// Ranked returns scenarios by how much they call for attention. A failure without any fault explains all others.
func Ranked(results []Result) []*Result {
	ranked := make([]*Result, len(results))
	for i := range results {
		ranked[i] = &results[i]
	}
	rank := func(r *Result) int {
		return slices.Index([]bool{
			r.Counts(Fail) && r.Name == NoFault, r.Counts(Fail), r.Counts(Inconclusive), r.Verdict != Pass, true,
		}, true)
	}
	slices.SortStableFunc(ranked, func(a, b *Result) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Strain, a.Strain))
	})
	return ranked
}

// Failed returns the scenarios that fail and are not waived, the worst first.
func Failed(results []Result) []Result {
	found := []Result{}
	for _, r := range Ranked(results) {
		if r.Counts(Fail) {
			found = append(found, *r)
		}
	}
	return found
}

// addGaps adds a result for each name among a suite's gaps.
func (s *Summary) addGaps(suite *Suite) {
	places := map[string]int{}
	for _, g := range suite.Gaps {
		if i, isKnown := places[g.Name]; isKnown {
			s.Scenarios[i].Reason += "; " + g.Reason
			continue
		}
		places[g.Name] = len(s.Scenarios)
		s.Scenarios = append(s.Scenarios, Result{
			Name: g.Name, Verdict: Inconclusive, Reason: g.Reason, IsGap: true, Waived: waiverOf(g.Name, suite.Waivers),
			Faults: []model.Fault{}, Objectives: []verdict.Verdict{},
		})
	}
}

func (s *Summary) count(verdict string) (n int) {
	for i := range s.Scenarios {
		if s.Scenarios[i].Counts(verdict) {
			n++
		}
	}
	return n
}

func (s *Summary) conclude() {
	switch {
	case s.count(Fail) > 0:
		s.Verdict = Fail
	case s.count(Inconclusive) > 0 || s.count(Pass) == 0 || s.Partial:
		s.Verdict = Inconclusive
	default:
		s.Verdict = Pass
	}
}
