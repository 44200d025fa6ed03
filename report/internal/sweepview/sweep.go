// Package sweepview presents a sweep, or repeated runs of one model.
package sweepview

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/sweep"
)

// New returns the view of a sweep.
func New(s *sweep.Summary) view.View { return sweepView{s, s.Loads()} }

type sweepView struct {
	*sweep.Summary
	loads []sweep.Load
}

func (v sweepView) Brief() *view.Brief {
	const mostRows = 40
	b := &view.Brief{Title: v.title(), Facts: v.facts(), Findings: v.leadingAxes(), Warnings: v.Warnings}
	b.Verdict, _ = v.verdict()
	if len(v.Axes) == 0 {
		b.Table(v.verdictTable(&v.Points[0]))
		b.Table(v.intervalTable(new(v.Whole(0)), v.mainMetrics()), v.timesNote())
	} else {
		b.Table(view.Top(v.cheapestTable(), mostRows, "loads"))
		b.Table(v.pointTable(v.firstPoints(mostRows)), view.LeftOut(len(v.Points), mostRows, "settings"), v.tableNote())
	}
	b.Say(v.gaps()...)
	b.Say(view.Assumed(v.Assumptions))
	return b
}

// timesNote says how to read the metrics of repeated runs.
func (v sweepView) timesNote() string {
	if v.recovery() == nil {
		return "Times are those of succeeded requests."
	}
	return "Response times are those of succeeded requests. " +
		"Recovery is the longest from any fault, and has no value in a run that did not come back."
}

// tableNote says how to read a table of settings.
func (v sweepView) tableNote() string {
	if v.Runs == 1 {
		return view.SurvivorsNote
	}
	return "± gives the 95 % confidence interval of a mean over runs. " + view.SurvivorsNote
}

func (v sweepView) title() string {
	if len(v.Axes) == 0 {
		return cmp.Or(v.Name, "Runs of one model")
	}
	return cmp.Or(v.Name, "Sweep")
}

func (v sweepView) facts() []string {
	runs, seeds := text.Plural(v.Runs, "run"), fmt.Sprintf("seeds %d to %d", v.Seed, v.Seed+int64(v.Runs)-1)
	if v.Runs == 1 {
		seeds = fmt.Sprintf("seed %d", v.Seed)
	}
	switch {
	case len(v.Axes) == 0:
		return []string{runs, seeds}
	case v.Sampled:
		return []string{text.Plural(len(v.Points), "sampled setting"), runs + " each", seeds}
	}
	return []string{text.Plural(len(v.Points), "setting"), runs + " each", seeds}
}

func (v sweepView) hasObjectives() bool { return len(v.Points[0].Objectives) > 0 }

// setting writes a point as it would be given to --set.
func (v sweepView) setting(p *sweep.Point) string {
	var words []string
	for a, axis := range v.Axes {
		for i, value := range axis.Levels[p.Steps[a]] {
			words = append(words, axis.Paths[i]+"="+string(value))
		}
	}
	return strings.Join(words, ", ")
}

func (v sweepView) countMet() (n int) {
	for i := range v.Points {
		if v.Points[i].Met && !v.Points[i].Inconclusive {
			n++
		}
	}
	return n
}

func (v sweepView) verdict() (string, text.Tone) {
	first := &v.Points[0]
	switch {
	case v.Inconclusive() && v.countMet() > 0:
		return "Inconclusive: every setting must meet the objectives, and at " +
			text.Count(len(v.Points)-v.countMet()) + " of them some of the chaos put nothing to the test.", text.Warn
	case v.Inconclusive():
		return "Inconclusive: the objectives are met only in runs in which " +
			"some of the chaos put nothing to the test.", text.Warn
	case !v.hasObjectives() && v.Passed():
		return "", ""
	case len(v.Axes) == 0 && first.Met:
		return "The objectives are met. " + passSentence(first), text.Good
	case len(v.Axes) == 0:
		return "The objectives are missed. " + passSentence(first), text.Bad
	case v.All && !v.Passed():
		worst := v.worst()
		return v.metSentence() + " All must. The worst is " + v.setting(worst) + ". " + passSentence(worst), text.Bad
	case len(v.Cheapest) == 0:
		best := slices.MaxFunc(v.Points, func(a, b sweep.Point) int {
			return cmp.Compare(*a.Passed.Mean, *b.Passed.Mean)
		})
		if *best.Passed.Mean == 0 {
			return "No setting meets the objectives, in any run.", text.Bad
		}
		return "No setting meets the objectives. The nearest is " + v.setting(&best) +
			". " + passSentence(&best), text.Bad
	}
	return v.metSentence() + v.cheapestSentence(), text.Good
}

func (v sweepView) metSentence() string {
	meet := "meet"
	if v.countMet() == 1 {
		meet = "meets"
	}
	return fmt.Sprintf("%s of %s %s the objectives.", text.Count(v.countMet()),
		text.Plural(len(v.Points), "setting"), meet)
}

// varies reports whether a metric's mean differs between points.
func (v sweepView) varies(metric string) bool {
	first := text.Value(v.Points[0].Metrics[metric].Mean)
	return slices.ContainsFunc(v.Points, func(p sweep.Point) bool {
		return cmp.Compare(text.Value(p.Metrics[metric].Mean), first) != 0
	})
}

// keyMetrics returns the few metrics by which settings are compared.
func (v sweepView) keyMetrics() []string {
	metrics := []string{model.Availability}
	if v.exceeds("degraded", 0) {
		metrics = append(metrics, model.Success)
	}
	return slices.Concat(metrics, []string{model.Mean, "p99"}, v.attempts())
}

func (v sweepView) mainMetrics() []string {
	metrics := []string{"sent", model.Availability, model.Success, model.Mean, "p50", "p90", "p95", "p99", "max"}
	return slices.Concat(metrics, v.recovery(), v.attempts())
}

// recovery returns that metric if the system took time to come back in any run, or never did.
// It leaves it to an objective that shows it.
func (v sweepView) recovery() []string {
	p := v.Whole(0)
	i, recorded := p.Metrics[model.Recovery]
	isJudged := slices.ContainsFunc(p.Objectives, func(o sweep.Verdict) bool { return o.Metric == model.Recovery })
	if recorded && (text.Value(i.Mean) > 0 || i.Runs < p.Runs-p.Stopped) && !isJudged {
		return []string{model.Recovery}
	}
	return nil
}

// attempts returns that metric if anything was retried or hedged. Where such a policy is varied, it is news too that
// nothing was.
func (v sweepView) attempts() []string {
	_, recorded := v.Points[0].Metrics[sweep.Attempts]
	isVaried := slices.ContainsFunc(v.Axes, func(a sweep.Axis) bool { return retryPath().MatchString(a.Name()) })
	if recorded && isVaried || v.exceeds(sweep.Attempts, 1) {
		return []string{sweep.Attempts}
	}
	return nil
}

var retryPath = lazy.Regexp(`\.(retry|hedge)\b`)

// exceeds reports whether a metric's mean is above a value at any point.
func (v sweepView) exceeds(metric string, value float64) bool {
	return slices.ContainsFunc(v.Points, func(p sweep.Point) bool { return text.Value(p.Metrics[metric].Mean) > value })
}

// objectiveTitle names an objective, without its bounds if the settings change it.
func (v sweepView) objectiveTitle(i int) string {
	if v.objectiveVaries(i) {
		return fmt.Sprintf("%s (objective %d)", v.Points[0].Objectives[i].Metric, i+1)
	}
	return view.ObjectiveText(&v.Points[0].Objectives[i].Objective)
}

func (v sweepView) objectiveVaries(i int) bool {
	return slices.ContainsFunc(v.Points, func(p sweep.Point) bool {
		return !reflect.DeepEqual(p.Objectives[i].Objective, v.Points[0].Objectives[i].Objective)
	})
}

// gaps explains what the objectives' values do not: a probe that failed, and each objective that has no value in some
// runs.
func (v sweepView) gaps() (sentences []string) {
	if slices.ContainsFunc(v.Points, func(p sweep.Point) bool {
		return !p.Met && !slices.ContainsFunc(p.Objectives, func(o sweep.Verdict) bool { return !o.Met })
	}) {
		sentences = append(sentences, "A probe failed, which counts as a missed objective.")
	}
	conclusive := func(p sweep.Point) bool { return !p.Inconclusive }
	if n := len(slices.DeleteFunc(slices.Clone(v.Points), conclusive)); n > 0 && !v.Inconclusive() {
		sentences = append(sentences, "At "+text.Plural(n, "setting")+
			" some of the chaos put nothing to the test, which does not count as meeting the objectives.")
	}
	for i, o := range v.Points[0].Objectives {
		without, all := 0, 0
		for _, p := range v.Points {
			without, all = without+p.Runs-p.Stopped-p.Objectives[i].Value.Runs, all+p.Runs
		}
		cause := "there was nothing to measure"
		switch {
		case o.Metric == model.Recovery:
			cause = "success and response time had not come back and held for 10 s by the end"
		case o.Metric == model.Drain:
			cause = "the queue had not drained by the end, or had no messages"
		case o.IsOfTime():
			cause = "too many requests failed, were degraded or were late, and an objective ranks those as slowest"
		}
		if without > 0 {
			sentences = append(sentences, fmt.Sprintf("%s has no value in %s of %s: %s.", v.objectiveTitle(i),
				text.Count(without), text.Plural(all, "run"), cause))
		}
	}
	return sentences
}
