// Package suiteview presents the test of a suite, and the searches for a cure and for a size.
package suiteview

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/report/internal/words"
	"github.com/misim/misim/sim/suite"
)

// NewTest returns the view of a test. reports holds the path of each scenario's page by its name, where there is one.
func NewTest(s *suite.Summary, reports map[string]string) view.View {
	worded := *s
	worded.Scenarios = withFindings(s.Scenarios)
	return testView{&worded, suite.Ranked(worded.Scenarios), reports}
}

// withFindings returns a copy of results in which those with a full run have its findings in words.
func withFindings(results []suite.Result) []suite.Result {
	results = slices.Clone(results)
	for i := range results {
		if r := &results[i]; r.Run != nil {
			for _, f := range words.Added(r.Run).Findings {
				r.Findings = append(r.Findings, f.Text)
			}
		}
	}
	return results
}

type testView struct {
	*suite.Summary
	ranked  []*suite.Result
	reports map[string]string
}

func (v testView) JSON(w io.Writer) error { return text.JSON(w, v.Summary) }

func (v testView) title() string { return cmp.Or(v.Name, "Resilience test") }

func (v testView) facts() []string {
	return []string{
		text.Plural(len(v.those(func(r *suite.Result) bool { return !r.IsGap })), "scenario"),
		text.Plural(v.Seeds, "seed") + " from " + strconv.FormatInt(v.Seed, 10), text.Plural(v.Runs, "run"),
	}
}

func (v testView) those(test func(*suite.Result) bool) []*suite.Result {
	return slices.DeleteFunc(slices.Clone(v.ranked), func(r *suite.Result) bool { return !test(r) })
}

func (v testView) counting(verdict string) []*suite.Result {
	return v.those(func(r *suite.Result) bool { return r.Counts(verdict) })
}

// isKnown reports whether a scenario passes only because it is no worse than on the base.
func isKnown(r *suite.Result) bool { return r.Verdict == suite.Pass && r.Base != nil }

func (v testView) hasGaps() bool {
	return slices.ContainsFunc(v.counting(suite.Inconclusive), func(r *suite.Result) bool { return r.IsGap })
}

func names(results []*suite.Result) (all []string) {
	for _, r := range results {
		all = append(all, r.Name)
	}
	return all
}

func (v testView) verdict() (string, text.Tone) {
	failed, passed := len(v.counting(suite.Fail)), len(v.counting(suite.Pass))
	unsure := len(v.those(func(r *suite.Result) bool { return r.Counts(suite.Inconclusive) && !r.IsGap }))
	of := func(n int) string { return text.Count(n) + " of " + text.Plural(failed+unsure+passed, "scenario") }
	switch {
	case failed > 0 && v.Base != "":
		return fmt.Sprintf("Fail: %s got worse since %s.", of(failed), v.Base), text.Bad
	case failed > 0 && v.ranked[0].Name == suite.NoFault:
		return "Fail: the objectives are missed without any fault.", text.Bad
	case failed > 0:
		return "Fail: " + of(failed) + " missed an objective.", text.Bad
	case v.Partial:
		return "Inconclusive: the test was cut short, with " + of(passed) + " passed.", text.Warn
	case v.hasGaps():
		return "Inconclusive: these files may do harm that no scenario can show.", text.Warn
	case len(v.Margins) > 0 && v.Margins[0].IsTight():
		return "Inconclusive: it passes only while " + marginText(&v.Margins[0]) + ".", text.Warn
	case unsure > 0:
		return "Inconclusive: " + of(unsure) + " tested nothing.", text.Warn
	case passed == 0:
		return "Inconclusive: every scenario is waived.", text.Warn
	case v.Base != "":
		return "Pass: no scenario got worse since " + v.Base + ".", text.Good
	}
	return "Pass: " + of(passed) + " met the objectives.", text.Good
}

// Brief has at most 25 lines in Markdown.
func (v testView) Brief() *view.Brief {
	const mostListed = 5
	b := &view.Brief{Title: v.title(), Facts: v.facts()}
	b.Verdict, _ = v.verdict()
	trouble := slices.Concat(v.counting(suite.Fail), v.counting(suite.Inconclusive))
	for _, r := range view.UpTo(trouble, mostListed) {
		b.Findings = append(b.Findings, r.Name+": "+outcomeText(r)+".")
	}
	if len(trouble) > mostListed {
		b.Findings = append(b.Findings, "Also "+text.Some(names(trouble[mostListed:]), 4)+".")
	}
	b.Say(v.cause()...)
	b.Say(v.reservations()...)
	b.Say(v.nextStep())
	if len(v.Warnings) > 0 {
		b.Footnote = "The report has " + text.Plural(len(v.Warnings), "warning") + "."
	}
	return b
}

// outcomeText says what a scenario has missed, or why it says nothing.
func outcomeText(r *suite.Result) string {
	var missed []string
	for i := range r.Objectives {
		if o := &r.Objectives[i]; !o.Met {
			missed = append(missed, objectiveText(&o.Objective)+" missed"+valueNote(r, o))
		}
	}
	if len(missed) == 0 {
		return r.Reason
	}
	return fmt.Sprintf("%s, on %d of %s", text.Some(missed, 2), r.Missed, text.Plural(r.Runs, "seed"))
}

// cause explains the worst failure: by what has changed, and by what its run showed.
func (v testView) cause() (sentences []string) {
	const mostFindings = 3
	failed := v.counting(suite.Fail)
	if len(failed) == 0 {
		return nil
	}
	var changes []string
	for _, r := range failed {
		for _, c := range cmp.Or(r.Base, new(suite.Comparison)).Causes {
			if change := changeText(&c); !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
	}
	if len(changes) > 0 {
		sentences = append(sentences, "Changed: "+text.Some(changes, 4)+".")
	}
	if findings := failed[0].Findings; len(findings) > 0 {
		sentences = append(sentences, "In “"+failed[0].Name+"”: "+strings.Join(view.UpTo(findings, mostFindings), " "))
	}
	return sentences
}

// reservations lists what the verdict leaves out or rests on.
func (v testView) reservations() (sentences []string) {
	if known := v.those(isKnown); len(known) > 0 {
		sentences = append(sentences,
			fmt.Sprintf("No worse than on %s, though not passing: %s.", v.Base, text.Some(names(known), 3)))
	}
	if waived := v.waivers(); len(waived) > 0 {
		sentences = append(sentences, "Waived: "+text.Some(waived, 3)+".")
	}
	if v.Verdict == suite.Pass && len(v.Margins) > 0 {
		return append(sentences, marginsSentence(v.Margins))
	}
	return append(sentences, view.Assumed(v.Assumptions))
}

// waivers gives each reason once, after the scenarios that it waives.
func (v testView) waivers() (waivers []string) {
	var reasons []string
	for _, r := range v.those(func(r *suite.Result) bool { return r.Waived != "" }) {
		if !slices.Contains(reasons, r.Waived) {
			reasons = append(reasons, r.Waived)
		}
	}
	for _, reason := range reasons {
		waived := v.those(func(r *suite.Result) bool { return r.Waived == reason })
		waivers = append(waivers, text.Some(names(waived), 3)+" ("+reason+")")
	}
	return waivers
}

func (v testView) nextStep() string {
	switch {
	case v.Verdict == suite.Fail && cmp.Or(v.ranked[0].Base, new(suite.Comparison)).AsBefore:
		return "Next: undo the change. To accept it, merge the new load, objectives, scenarios or waivers first."
	case v.Verdict == suite.Fail && v.Base != "":
		return "Next: undo the change, or run misim cure for another that passes."
	case v.Verdict == suite.Fail:
		return "Next: run misim cure for the smallest change that passes, or waive a scenario with a reason."
	case v.Partial:
		return "Next: run it again with a larger budget."
	case v.hasGaps():
		return "Next: correct the files, or check each point yourself and waive it by its name, with a reason."
	case len(v.Margins) > 0 && v.Margins[0].IsTight():
		return "Next: measure " + v.Margins[0].Path + ", and put it into the model."
	case v.Verdict == suite.Inconclusive:
		return "Next: send load to what was not tested, or waive those scenarios with a reason."
	}
	return ""
}
