package suiteview

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/page"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/suite"
)

func (v testView) Page() *page.Page {
	p := &page.Page{Kind: "Test", Title: v.title(), Facts: v.facts()}
	p.Verdict, p.Tone = v.verdict()
	summary := []page.Block{v.tiles()}
	if sentences := v.sentences(); sentences != nil {
		summary = append(summary, page.Lead{sentences})
	}
	for _, sentence := range v.reservations() {
		if sentence != "" {
			summary = append(summary, page.Note(sentence))
		}
	}
	p.Add("summary", "Summary", append(summary, view.Caveats(nil, v.Warnings, false)...)...)
	p.Add("scenarios", "Scenarios", page.Table{Table: scenarioTable(v.ranked, v.reports)},
		page.Note("Each value is the worst on any seed, and a dash says that the scenario is not held to "+
			"the objective. A name leads to the run on the seed that did worst."))
	if len(v.Changes) > 0 {
		p.Add("changes", "Changes", page.Table{Title: "Since " + v.Base, Table: v.changeTable()})
	}
	if len(v.Margins) > 0 {
		p.Add("margins", "Assumed values", page.Table{Table: v.marginTable()},
			page.Note("Each was tried up to four times worse than assumed. Under twice, a pass is inconclusive."))
	}
	return p
}

func (v testView) tiles() page.Tiles {
	gaps := len(v.those(func(r *suite.Result) bool { return r.IsGap }))
	all := "of " + text.Plural(len(v.Scenarios)-gaps, "scenario")
	if gaps > 0 {
		all += " and " + text.Plural(gaps, "gap")
	}
	tile := func(label string, n int, tone text.Tone) page.Tile {
		t := page.Tile{Label: label, Value: text.Count(n), Detail: all}
		if n > 0 {
			t.Tone = tone
		}
		return t
	}
	known := len(v.those(isKnown))
	tiles := page.Tiles{
		tile("Failed", len(v.counting(suite.Fail)), text.Bad),
		tile("Passed", len(v.counting(suite.Pass))-known, text.Good),
		tile("Inconclusive", len(v.counting(suite.Inconclusive)), text.Warn),
		tile("Waived", len(v.those(func(r *suite.Result) bool { return r.Waived != "" })), ""),
	}
	if v.Base != "" {
		tiles = append(tiles, tile("Known weaknesses", known, text.Warn))
	}
	return tiles
}

func (v testView) sentences() (sentences page.Sentences) {
	const most = 5
	open := slices.Concat(v.counting(suite.Fail), v.counting(suite.Inconclusive))
	for _, r := range view.UpTo(open, most) {
		cell := verdictCell(r)
		sentences = append(sentences, page.Sentence{
			Tag: map[string]string{suite.Fail: "Failed", suite.Inconclusive: "Not sure"}[r.Verdict], Tone: cell.Tone,
			Text: r.Name + ": " + outcomeText(r) + ".", Link: v.reports[r.Name], LinkText: "Report",
		})
	}
	if len(open) > most {
		sentences = append(sentences, page.Sentence{
			Tag: "Also", Text: text.Some(names(open[most:]), 3) + ".", Link: "#scenarios", LinkText: "All scenarios",
		})
	}
	for _, sentence := range v.cause() {
		sentences = append(sentences, page.Sentence{Tag: "Cause", Tone: text.Warn, Text: sentence})
	}
	if next := v.nextStep(); next != "" {
		step := strings.TrimPrefix(next, "Next: ")
		sentences = append(sentences, page.Sentence{Tag: "Next", Text: strings.ToUpper(step[:1]) + step[1:]})
	}
	return sentences
}

func verdictCell(r *suite.Result) text.Cell {
	switch {
	case r.Waived != "":
		return text.Word("waived (" + r.Verdict + ")").Toned(text.Muted)
	case isKnown(r):
		return text.Word("no worse").Toned(text.Warn)
	case r.Verdict == suite.Fail:
		return text.Word("✗ fail").Toned(text.Bad)
	case r.Verdict == suite.Pass:
		return text.Word("✓ pass").Toned(text.Good)
	}
	return text.Word(r.Verdict).Toned(text.Warn)
}

// scenarioTable sets scenarios against objectives.
func scenarioTable(results []*suite.Result, reports map[string]string) text.Table {
	const fixed = 2
	t := text.Table{Head: []string{"Scenario", "Verdict"}}
	for _, r := range results {
		for i := range r.Objectives {
			if head := objectiveText(&r.Objectives[i].Objective); !slices.Contains(t.Head[fixed:], head) {
				t.Head = append(t.Head, head)
			}
		}
	}
	for _, r := range results {
		row := slices.Repeat([]text.Cell{text.Figure(math.NaN(), text.Number)}, len(t.Head))
		row[0], row[1] = text.Word(r.Name).Linked(reports[r.Name]), verdictCell(r)
		for i := range r.Objectives {
			o := &r.Objectives[i]
			cell := text.Figure(text.Value(o.Value), view.MetricFormat(o.Metric))
			cell.Text, cell.Hint = valueText(o), o.Reason
			if o.Value == nil && !o.Met && o.Max != nil { // "never" sorts beyond any time
				cell.Value = math.Inf(1)
			}
			if !o.Met {
				cell.Text, cell.Tone = "✗ "+cell.Text, text.Bad
			}
			column := fixed + slices.Index(t.Head[fixed:], objectiveText(&o.Objective))
			if row[column].Tone != text.Bad {
				row[column] = cell
			}
		}
		note := text.Word(cmp.Or(r.Waived, r.Reason)).Toned(text.Muted)
		hurt := r.Hurt
		if r.IsGap {
			hurt = math.NaN()
		}
		t.Add(append(row, text.Figure(hurt, text.Percent), note)...)
	}
	t.Head = append(t.Head, "Hurt", "Note")
	t.DropBlank("Note")
	return t
}

func (v testView) changeTable() text.Table {
	t := text.Table{Head: []string{"Path", "Was", "Is", "Where", "Made worse"}}
	for i := range v.Changes {
		c := &v.Changes[i]
		worse := v.those(func(r *suite.Result) bool { return r.Base != nil && slices.Contains(r.Base.Causes, *c) })
		t.Add(append(changeCells(c), text.Word(text.Some(names(worse), 3)).Toned(text.Bad))...)
	}
	t.DropBlank("Made worse")
	return t
}

func changeCells(c *model.Change) []text.Cell {
	const longest = 120
	return []text.Cell{
		text.Word(c.Path), text.Word(text.Shorten(string(c.From), longest)),
		text.Word(text.Shorten(string(c.To), longest)), text.Word(placeText(c)),
	}
}

func (v testView) marginTable() text.Table {
	t := text.Table{Head: []string{"Value", "Assumed", "Passes up to", "Factor", "Beyond that, fails"}}
	for i := range v.Margins {
		m := &v.Margins[i]
		factor := text.Figure(m.Factor, text.Number)
		if m.IsTight() {
			factor.Tone = text.Warn
		}
		t.Add(text.Word(m.Path), text.Figure(m.Assumed, text.Number), text.Figure(m.Limit, text.Number), factor,
			text.Word(m.Scenario).Linked(v.reports[m.Scenario]))
	}
	t.DropBlank("Beyond that, fails")
	return t
}
