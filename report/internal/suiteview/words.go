package suiteview

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/suite"
	"github.com/misim/misim/sim/verdict"
)

// objectiveText leaves out the stretch that an objective judges, which differs from scenario to scenario.
func objectiveText(o *model.Objective) string {
	plain := *o
	plain.From, plain.To, plain.AllowDegraded = nil, nil, false
	return view.ObjectiveText(&plain)
}

func valueText(o *verdict.Verdict) string {
	switch {
	case o.Value != nil:
		return view.MetricFormat(o.Metric)(*o.Value)
	case o.IsCountedFromFaults():
		return "never"
	}
	return "no value"
}

// valueNote gives an objective's value in brackets, with that on the base.
func valueNote(r *suite.Result, o *verdict.Verdict) string {
	before := cmp.Or(r.Base, new(suite.Comparison)).Objectives
	i := slices.IndexFunc(before, func(b verdict.Verdict) bool {
		return objectiveText(&b.Objective) == objectiveText(&o.Objective)
	})
	if i < 0 || valueText(o) == valueText(&before[i]) {
		return " (" + valueText(o) + ")"
	}
	return " (" + valueText(o) + ", was " + valueText(&before[i]) + ")"
}

func placeText(c *model.Change) string {
	if c.Line == 0 {
		return c.File
	}
	return fmt.Sprintf("%s:%d", c.File, c.Line)
}

func changeText(c *model.Change) string {
	const longest = 60
	from, to := string(c.From), string(c.To)
	if !strings.Contains(c.Path, "demand") { // there a bare number is work, not seconds
		from, to = inSecondsBeside(from, to), inSecondsBeside(to, from)
	}
	change := fmt.Sprintf("%s from %s to %s", c.Path, text.Shorten(from, longest), text.Shorten(to, longest))
	if c.File == "" {
		return change
	}
	return change + " (" + placeText(c) + ")"
}

// inSecondsBeside gives a bare number its unit if the other value is a time: "from 5 to 200ms" reads as a rise.
func inSecondsBeside(value, other string) string {
	_, notNumber := strconv.ParseFloat(value, 64)
	if _, notTime := time.ParseDuration(other); notNumber != nil || notTime != nil || other == "0" {
		return value
	}
	return value + "s"
}

// marginText is a clause that can follow "while".
func marginText(m *suite.Margin) string {
	for key, clause := range map[string]string{
		".nodeLoss.detection": "the loss of a node of %s is noticed within %s",
		".nodeLoss.eviction":  "%s is evicted from a lost node within %s",
		".startup":            "%s starts within %s",
	} {
		if service, ok := strings.CutSuffix(m.Path, key); ok {
			return fmt.Sprintf(clause, service, text.Seconds(m.Limit)) + assumedNote(m)
		}
	}
	if service, ok := strings.CutSuffix(m.Path, ".detection"); ok {
		return fmt.Sprintf("callers notice the end of an instance of %s within %s", service, text.Seconds(m.Limit)) +
			assumedNote(m)
	}
	return fmt.Sprintf("%s is at most %s times worse than assumed", m.Path, text.Number(m.Factor))
}

func assumedNote(m *suite.Margin) string { return " (" + text.Seconds(m.Assumed) + " is assumed)" }

// marginsSentence is for the margins of a pass, of which the tightest comes first.
func marginsSentence(margins []suite.Margin) string {
	const most = 2
	var clauses []string
	for i := range view.UpTo(margins, most) {
		clauses = append(clauses, marginText(&margins[i]))
	}
	sentence := "It passes while " + text.List(clauses) + "."
	if len(margins) > most {
		sentence += fmt.Sprintf(" %s may be off by a factor of %s.",
			text.Plural(len(margins)-most, "other assumed value"), text.Number(margins[most].Factor))
	}
	return sentence
}
