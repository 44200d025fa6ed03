// Package compareview presents a comparison of runs.
package compareview

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/sweepview"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/compare"
	"github.com/misim/misim/sim/sweep"
)

// New returns the view of a comparison.
func New(c *compare.Comparison) view.View { return compareView{c} }

type compareView struct{ *compare.Comparison }

func (c compareView) title() string {
	if len(c.Runs) == 2 {
		return c.Runs[1] + " against " + c.Runs[0]
	}
	return text.Plural(len(c.Runs)-1, "run") + " against " + c.Runs[0]
}

// worst returns the index of the least successful run after the baseline.
func (c compareView) worst() int {
	worst := 1
	for i := 2; i < len(c.Compared); i++ {
		if cmp.Less(c.Compared[i].Value(model.Success, ""), c.Compared[worst].Value(model.Success, "")) {
			worst = i
		}
	}
	return worst
}

func (c compareView) verdict() (string, text.Tone) {
	exceeded := len(slices.DeleteFunc(slices.Clone(c.Regressions), func(r compare.Regression) bool {
		return !r.Exceeded || r.Unpaired
	}))
	base := &c.Compared[0]
	worst := &c.Compared[c.worst()]
	move := func(what, from, to string) string {
		if from == to {
			return what + " stayed at " + to
		}
		return what + " went from " + from + " to " + to
	}
	sentence := move("Success", text.Percent(base.Value(model.Success, "")),
		text.Percent(worst.Value(model.Success, "")))
	if from, to := base.Value("p99", ""), worst.Value("p99", ""); !math.IsNaN(from + to) {
		sentence += ", and " + move("p99 of succeeded requests", text.Seconds(from), text.Seconds(to))
	}
	if len(c.Compared) > 2 {
		sentence += " in " + worst.Label + ", the least successful"
	}
	objectives, tone := c.objectiveOutcome()
	sentence = objectives + sentence + c.outages()
	switch {
	case c.Inconclusive != "":
		return "Inconclusive: " + c.Inconclusive + ". " + sentence + ".", text.Warn
	case exceeded > 0:
		return fmt.Sprintf("%s went beyond the limit. %s.", text.Plural(exceeded, "regression"), sentence), text.Bad
	case len(c.Regressions) > 0:
		return "No regression went beyond its limit. " + sentence + ".", text.Good
	}
	return sentence + ".", tone
}

// outages returns sentences to append that name the entries that were down, in the later runs and then in the baseline.
func (c compareView) outages() string {
	const mostRuns = 3
	var sentences []string
	for _, run := range slices.Concat(c.Compared[1:], c.Compared[:1]) {
		if run.Summary == nil {
			continue
		}
		if down := view.Down(run.Summary); down != "" {
			sentences = append(sentences, ". In "+run.Label+", "+down)
		}
	}
	if more := len(sentences) - mostRuns; more > 0 {
		sentences = append(sentences[:mostRuns], ". An entry was down in "+text.Plural(more, "more run"))
	}
	return strings.Join(sentences, "")
}

// newTable has a column for each run and, from the second on, one for its change.
func (c compareView) newTable(head string) text.Table {
	t := text.Table{Head: []string{head, c.Runs[0]}, Keys: 1}
	for _, label := range c.Runs[1:] {
		t.Head = append(t.Head, label, "Change")
	}
	return t
}

func changeRow(title string, m *compare.Metric, readings []compare.Reading) []text.Cell {
	row := []text.Cell{text.Word(title), readingCell(m, readings[0])}
	for _, r := range readings[1:] {
		row = append(row, readingCell(m, r), changeCell(m, readings[0], r))
	}
	return row
}

// metricTable has the figures of an entry operation or a class, or of all for "".
func (c compareView) metricTable(entry string) text.Table {
	t := c.newTable("Figure")
	for _, m := range compare.Metrics() {
		if m.Title == "" || !m.OfEntry && entry != "" {
			continue
		}
		readings, unrecorded := c.Readings(m, entry)
		notZero := func(r compare.Reading) bool { return r.Value != 0 }
		if unrecorded != nil || !m.HigherIsBetter && !slices.ContainsFunc(readings, notZero) {
			continue
		}
		t.Add(changeRow(m.Title, m, readings)...)
	}
	return t
}

// entries returns the entry operations and the classes of all runs, in order.
func (c compareView) entries() (names []string) {
	for _, run := range c.Compared {
		names = append(names, run.Entries()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// classTable has the success of each class, which that of all requests can hide.
func (c compareView) classTable() text.Table {
	t, success := c.newTable("Success of"), compare.MetricNamed(model.Success)
	for _, name := range c.entries() {
		readings, unrecorded := c.Readings(success, name)
		if strings.HasPrefix(name, model.ClassName("")) && unrecorded == nil {
			t.Add(changeRow(name, success, readings)...)
		}
	}
	return t
}

func (c compareView) differenceTable(most, widest int) text.Table {
	t := text.Table{Head: append([]string{"Input"}, c.Runs...), Keys: 1}
	for _, d := range view.UpTo(c.Differences, most) {
		row := []text.Cell{text.Word(d.Path)}
		for _, value := range d.Values {
			cell := text.Word(text.Shorten(value, widest))
			if value == compare.Absent {
				cell = text.Word("not set").Toned(text.Muted)
			}
			row = append(row, cell)
		}
		t.Add(row...)
	}
	return t
}

// differenceNote says what a differenceTable of the given length does not.
func (c compareView) differenceNote(most int) string {
	switch {
	case c.Differences == nil:
		return "The inputs were not compared: a run lacks them."
	case len(c.Differences) == 0:
		return "The inputs are the same."
	}
	return view.LeftOut(len(c.Differences), most, "differences")
}

func (c compareView) regressionTable() text.Table {
	t := text.Table{Head: []string{"Verdict", "Limit", "Run", "Finding"}}
	for _, r := range c.Regressions {
		verdict := text.Word("✓ within").Toned(text.Good)
		if r.Exceeded {
			verdict = text.Word("✗ beyond").Toned(text.Bad)
		}
		if r.Inconclusive != "" {
			verdict = text.Word("? not settled").Toned(text.Warn)
		}
		if r.Unpaired {
			verdict = text.Word("? seeds differ").Toned(text.Warn)
		}
		t.Add(verdict, text.Word(r.Limit), text.Word(r.Run), text.Word(r.Text))
	}
	return t
}

// objectiveTable has a row for each objective that any run has.
func (c compareView) objectiveTable() text.Table {
	t := text.Table{Head: append([]string{"Objective"}, c.Runs...), Keys: 1}
	rows := map[string][]text.Cell{}
	for i, run := range c.Compared {
		seen := map[string]int{}
		for _, v := range run.Verdicts() {
			name := view.ObjectiveText(&v.Objective)
			seen[name]++
			if seen[name] > 1 { // it differs in something that the words leave out
				name += fmt.Sprintf(" (%d)", seen[name])
			}
			if rows[name] == nil {
				rows[name] = append([]text.Cell{text.Word(name)},
					slices.Repeat([]text.Cell{text.Word(text.None)}, len(c.Compared))...)
				t.Add(rows[name]...)
			}
			cell := view.VerdictCell(v.Met)
			if v.Value != nil {
				cell.Text += ": " + view.MetricFormat(v.Metric)(*v.Value)
			}
			rows[name][i+1] = cell
		}
	}
	return t
}

// caveats says how the figures could mislead.
func (c compareView) caveats() (sentences []string) {
	if slices.ContainsFunc(c.Compared, func(run compare.Run) bool { return run.Value(model.Success, "") < 1 }) {
		sentences = append(sentences, view.SurvivorsNote)
	}
	isUnpaired := func(run compare.Run) bool { return run.IsUnpairedWith(&c.Compared[0]) }
	if c.Inconclusive == "" && slices.ContainsFunc(c.Compared, isUnpaired) {
		sentences = append(sentences, "Single runs on different seeds also differ by chance: "+
			"give them one --seed, or repeat each with --runs.")
	}
	for _, run := range c.Compared {
		if run.Repeats == nil {
			continue
		}
		sentence := fmt.Sprintf("%s is the mean of %s, ± its 95 %% confidence interval.", run.Label,
			text.Plural(run.Repeats.Points[0].Runs, "run"))
		if share := run.Stopped(); share > 0 {
			sentence += " It leaves out the " + text.Percent(share) + " of them that hit a limit."
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}

func (c compareView) JSON(w io.Writer) error { return text.JSON(w, c.Comparison) }

func (c compareView) Brief() *view.Brief {
	const mostDifferences, widest, mostClasses = 12, 60, 10
	b := &view.Brief{Title: c.title()}
	b.Verdict, _ = c.verdict()
	b.Table(c.regressionTable())
	b.Table(c.differenceTable(mostDifferences, widest))
	b.Say(c.differenceNote(mostDifferences))
	b.Table(c.metricTable(""), c.caveats()...)
	b.Table(view.Top(c.classTable(), mostClasses, "classes"))
	b.Table(c.objectiveTable())
	b.Say(view.Assumed(c.Assumptions))
	return b
}

// readingCell writes a reading, with its interval if it has one.
func readingCell(m *compare.Metric, r compare.Reading) text.Cell {
	return sweepview.MeanCell(sweep.Interval{Mean: &r.Value, Low: &r.Low, High: &r.High}, 0, m.Format)
}

// changeCell says how a reading differs from the baseline's, in colour if that is more than noise.
func changeCell(m *compare.Metric, from, to compare.Reading) text.Cell {
	const notable = 0.02 // percentiles are within 1 % each
	change := m.Change(from.Value, to.Value)
	cell := text.Figure(change.Relative, text.Change)
	cell.Text = change.Text
	switch {
	case math.IsNaN(from.Value) || math.IsNaN(to.Value) || from.Value == to.Value || from.Overlaps(to):
		cell.Tone = text.Muted
	case m.Unit != compare.Share && math.Abs(change.Relative) < notable:
		cell.Tone = ""
	case change.Better:
		cell.Tone = text.Good
	default:
		cell.Tone = text.Bad
	}
	return cell
}
