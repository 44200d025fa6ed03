package suite

import (
	"bytes"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/verdict"
)

// A Base is an earlier version of a suite's model. It is put through today's scenarios and judged by today's
// objectives.
type Base struct {
	// Name says what it is, such as a revision.
	Name  string
	Model *model.Model
	// Changes are those from it to the suite's model.
	Changes []model.Change
	// Before is today's architecture with the base's experiment, scenarios and waivers, or nil. What gets worse in it
	// fails too, so that a change cannot pass by making its own test easier.
	Before *Suite
}

// The values of Comparison.Outcome.
const (
	Same  = "same"
	Worse = "worse"
	New   = "new"
)

// Comparison tells how a scenario that does not pass went on the base.
type Comparison struct {
	// "same" is no worse beyond chance, and "new" that the base has no such scenario.
	Outcome string `json:"outcome" enum:"same,worse,new"`
	// Its verdict there.
	Verdict string `json:"verdict,omitempty" enum:"pass,fail,inconclusive"`
	// Its objectives there.
	Objectives []verdict.Verdict `json:"objectives,omitempty"`
	// The changes that made it worse.
	Causes []model.Change `json:"causes,omitempty"`
	// Whether it is worse only under the base's own load, objectives, scenarios and waivers.
	AsBefore bool `json:"asBefore,omitempty"`
}

const (
	// notable is the least worsening that counts, as the log of a factor on what is used of an objective's allowance.
	notable = 0.1
	// falseAlarms is the chance that a suite fails by luck after a change that does no harm.
	falseAlarms = 0.005
)

// seedsToTell are the numbers of seeds at which a comparison is decided, if it can be by then.
var seedsToTell = []int{6, 12, 24}

// compare lets those scenarios pass that are no worse than on the base.
func (x *Examiner) compare(ctx context.Context, head *Variant, b *Base, s *Summary) error {
	s.Base, s.Changes = b.Name, b.Changes
	base, err := x.variantOf(b, head)
	if err != nil {
		return err
	}
	var suspects []*Result
	for _, r := range Ranked(s.Scenarios) {
		switch {
		case r.Verdict == Pass || r.Waived != "":
		case base.Test(r.Name) == nil:
			r.Base = &Comparison{Outcome: New}
		default:
			suspects = append(suspects, r)
		}
	}
	worse, err := x.findWorse(ctx, head, base, suspects)
	if err != nil {
		for _, r := range suspects {
			r.Verdict, r.Reason = Inconclusive, "it was not held against the base"
		}
		return err
	}
	for i, r := range worse {
		const mostTraced = 8
		if r.Base.Causes == nil && i < mostTraced {
			r.Base.Causes, err = x.blame(ctx, head, base, b.Changes, Case{Scenario: r.Name, Seed: r.Seed})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// compareAsBefore adds the scenarios of the base's own suite that have become worse, among those that today's suite
// has changed, dropped or waived. It leaves the examiner with that suite.
func (x *Examiner) compareAsBefore(ctx context.Context, today *Variant, b *Base, s *Summary) error {
	if b.Before == nil {
		return nil
	}
	x.Suite, x.known = b.Before.withoutMisfits(), map[runKey]*Outcome{}
	head, err := x.Variant()
	if err != nil {
		return err
	}
	tests := slices.DeleteFunc(head.Required(), func(t *Test) bool { return t.isKeptBy(today.Test(t.Name)) })
	if len(tests) == 0 {
		return nil
	}
	before := new(Summary)
	before.Scenarios, err = x.Judge(ctx, head, tests, x.Seeds)
	if err == nil {
		err = x.compare(ctx, head, b, before)
	}
	for _, r := range before.Scenarios {
		if r.Base != nil && r.Base.Outcome == Worse {
			r.Name, r.Base.AsBefore = r.Name+" (as tested on "+b.Name+")", true
			s.Scenarios = append(s.Scenarios, r)
		}
	}
	return err
}

// isKeptBy reports whether another test, which may be nil, demands the same.
func (t *Test) isKeptBy(other *Test) bool {
	if other == nil || other.Waived != "" {
		return false
	}
	own, err := t.Model(0).Experiment.Encode()
	others, _ := other.Model(0).Experiment.Encode()
	return err == nil && bytes.Equal(own, others)
}

// withoutMisfits returns a suite without the scenarios that name what its model lacks.
func (s *Suite) withoutMisfits() *Suite {
	fitting := *s
	fitting.Scenarios = slices.DeleteFunc(slices.Clone(s.Scenarios), func(scenario Scenario) bool {
		_, err := (&Suite{Resolve: s.Resolve, Scenarios: []Scenario{scenario}}).Variant()
		return err != nil
	})
	return &fitting
}

// variantOf leaves out the scenarios and the objectives that name what the base lacks.
func (x *Examiner) variantOf(b *Base, head *Variant) (*Variant, error) {
	today, m := head.Model.Clone().Experiment, b.Model.Clone()
	today.Generators, today.Load = m.Experiment.Generators, m.Experiment.Load
	m.Experiment = today
	if _, err := m.Resolved(); err != nil {
		m.Experiment = b.Model.Clone().Experiment
	}
	earlier := Suite{
		Resolve:  func(...model.Setting) (*model.Model, error) { return m, nil },
		Standard: x.Standard, Scenarios: x.Scenarios,
	}
	v, err := earlier.withoutMisfits().Variant()
	if err == nil {
		v.key = "base"
	}
	return v, err
}

// findWorse settles the verdicts of the scenarios that the base has too, and returns those that have become worse.
func (x *Examiner) findWorse(ctx context.Context, head, base *Variant, suspects []*Result) ([]*Result, error) {
	var tests []*Test
	for _, r := range suspects {
		tests = append(tests, base.Test(r.Name))
	}
	before, err := x.Judge(ctx, base, tests, x.Seeds)
	if err != nil {
		return nil, err
	}
	var open, worse []*Result
	for i, r := range suspects {
		r.Base = &Comparison{Outcome: Same, Verdict: before[i].Verdict, Objectives: before[i].Objectives}
		if r.Verdict == Fail {
			open = append(open, r)
		} else if before[i].Verdict != Pass {
			r.Verdict = Pass
		}
	}
	level := falseAlarms / float64(max(len(open), 1)*len(seedsToTell))
	for round, n := range append([]int{0}, seedsToTell...) {
		n = max(n, len(x.Seeds))
		differences, err := x.differences(ctx, head, base, open, n)
		if err != nil {
			return nil, err
		}
		var undecided []*Result
		for i, r := range open {
			switch isWorse, isOpen := decide(differences[i], r.Base.Verdict == Pass, level); {
			case isWorse && round > 0:
				r.Base.Outcome, worse = Worse, append(worse, r)
			case isOpen && round < len(seedsToTell):
				undecided = append(undecided, r)
			default:
				r.Verdict = Pass
			}
		}
		open = undecided
	}
	return worse, nil
}

// differences returns how much worse each scenario's objectives are than on the base, on each of n seeds.
func (x *Examiner) differences(ctx context.Context, head, base *Variant, rs []*Result, n int) ([][][]float64, error) {
	var jobs []Job
	for _, r := range rs {
		for k := range int64(n) {
			c := Case{Scenario: r.Name, Seed: x.Seeds[0] + k}
			jobs = append(jobs, Job{head, c}, Job{base, c})
		}
	}
	outcomes, err := x.Try(ctx, jobs)
	if err != nil {
		return nil, err
	}
	all := make([][][]float64, len(rs))
	for i := range rs {
		for k := range n {
			for m, difference := range worsening(outcomes[2*(i*n+k)], outcomes[2*(i*n+k)+1]) {
				if m == len(all[i]) {
					all[i] = append(all[i], nil)
				}
				all[i][m] = append(all[i][m], difference)
			}
		}
	}
	return all, nil
}

// worsening compares each objective of two runs that either has missed, and last whether they were met at all.
func worsening(now, before *Outcome) (differences []float64) {
	const floor = 0.5 // of an allowance, below which nothing matters
	for i := range min(len(now.objectives), len(before.objectives)) {
		a, b := now.objectives[i], before.objectives[i]
		difference := math.Log(max(a.use, floor) / max(b.use, floor))
		if a.met && b.met {
			difference = 0
		}
		differences = append(differences, difference)
	}
	missed := map[bool]float64{false: 1}
	return append(differences, missed[now.Met]-missed[before.Met])
}

// decide makes a paired t-test of each measure. isOpen says that more seeds could yet show one to be worse.
func decide(measures [][]float64, passedBefore bool, level float64) (isWorse, isOpen bool) {
	for _, differences := range measures {
		mean, deviation := stat.MeanStdDev(differences, nil)
		if mean < notable && (!passedBefore || mean <= 0) {
			continue
		}
		isOpen = true
		if n := float64(len(differences)); n > 1 && mean >= notable {
			chance := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Survival(min(mean/deviation*math.Sqrt(n), 1e9))
			isWorse = isWorse || chance < level/float64(len(measures))
		}
	}
	return isWorse, isOpen
}

// blame returns the changes that a case got worse by: each that matters when it alone is undone, and each that matters
// when it alone is made. If that shows none, they are all suspect.
func (x *Examiner) blame(
	ctx context.Context, head, base *Variant, changes []model.Change, c Case,
) ([]model.Change, error) {
	const mostChanges, part = 60, 0.15
	if len(changes) < 2 || len(changes) > mostChanges {
		return changes, nil
	}
	undo := make([]model.Setting, len(changes))
	for i, change := range changes {
		undo[i] = model.Setting{Path: change.Path, Value: string(change.From)}
	}
	var lists [][]model.Setting
	for i := range undo {
		lists = append(lists, undo[i:i+1], slices.Delete(slices.Clone(undo), i, i+1))
	}
	variants, err := x.Variants(ctx, lists)
	if err != nil {
		return nil, err
	}
	jobs := []Job{{head, c}, {base, c}}
	for i, v := range variants {
		if v == nil { // it counts as having made no difference
			v = jobs[i%2].Variant
		}
		jobs = append(jobs, Job{v, c})
	}
	outcomes, err := x.Try(ctx, jobs)
	if err != nil {
		return nil, err
	}
	now, before := outcomes[0], outcomes[1]
	enough := part * slices.Max(worsening(now, before))
	var causes []model.Change
	for i, change := range changes {
		undone, alone := outcomes[2+2*i], outcomes[3+2*i]
		if max(slices.Max(worsening(now, undone)), slices.Max(worsening(alone, before))) > enough {
			causes = append(causes, change)
		}
	}
	if causes == nil {
		return changes, nil
	}
	return causes, nil
}
