package report

import (
	"io"
	"slices"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/sim"
)

// proseWidth is the width of sentences in a terminal.
const proseWidth = 100

// Text writes the summary of a run for a terminal.
func Text(w io.Writer, result *sim.Result) error {
	const mostEntries, mostSteps, mostRows = 10, 12, 6
	r := newReview(result)
	verdict, _ := r.verdict()
	parts := []string{text.Wrap("", r.title()+": "+strings.Join(r.facts(), ", "), proseWidth), text.Wrap("", verdict, proseWidth)}
	for _, f := range r.Findings {
		parts[1] += text.Wrap("  - ", f.Text, proseWidth)
	}
	add := func(t text.Table, all, most int, what string) {
		if note := leftOut(all, most, what); note != "" {
			parts = append(parts, t.Terminal()+note+"\n")
		} else if len(t.Rows) > 0 {
			parts = append(parts, t.Terminal())
		}
	}
	add(objectiveTable(&r.Summary), 0, 0, "")
	add(r.entryTable(upTo(r.entries, mostEntries)), len(r.entries), mostEntries, "entries")
	add(r.serviceTable(upTo(r.services, mostRows)), len(r.services), mostRows, "services")
	for _, t := range []text.Table{r.queueTable(), r.cacheTable(), r.poolTable()} {
		all := len(t.Rows)
		t.Rows = upTo(t.Rows, mostRows)
		add(t, all, mostRows, "rows")
	}
	if len(r.Steps) > 0 {
		add(stepTable(r.worstSteps(mostSteps)), len(r.Steps), mostSteps, "steps, the worst")
	} else {
		add(faultTable(upTo(r.Faults, mostRows)), len(r.Faults), mostRows, "faults")
	}
	if unmodelled := r.unmodelled(); len(unmodelled) > 0 {
		list := "Not simulated:\n"
		for _, sentence := range unmodelled {
			list += text.Wrap("  - ", sentence, proseWidth)
		}
		parts = append(parts, list)
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// Markdown writes the summary of a run, short enough for a comment on a pull request.
func Markdown(w io.Writer, result *sim.Result) error {
	const mostEntries, mostObjectives, mostSteps, mostWarnings = 5, 20, 5, 5
	r := newReview(result)
	verdict, _ := r.verdict()
	parts := []string{"### " + text.Markdown(r.title()) + "\n", "**" + verdict + "**\n"}
	addTable := func(t text.Table, note string) {
		if len(t.Rows) > 0 {
			parts = append(parts, t.Markdown())
		}
		if note != "" {
			parts = append(parts, note+"\n")
		}
	}
	objectives := objectiveTable(&r.Summary)
	judged := len(objectives.Rows)
	if judged > mostObjectives { // the missed ones first
		slices.SortStableFunc(objectives.Rows, func(a, b []text.Cell) int { return strings.Compare(b[0].Text, a[0].Text) })
		objectives.Rows = objectives.Rows[:mostObjectives]
	}
	addTable(objectives, leftOut(judged, mostObjectives, "objectives"))
	var list strings.Builder
	for _, f := range r.Findings {
		list.WriteString("- " + text.Markdown(f.Text) + "\n")
	}
	for _, sentence := range upTo(r.unmodelled(), mostWarnings) {
		list.WriteString("- **Not simulated:** " + text.Markdown(sentence) + "\n")
	}
	for _, warning := range upTo(r.Warnings, mostWarnings) {
		list.WriteString("- **Warning:** " + text.Markdown(warning) + "\n")
	}
	if len(r.Warnings) > mostWarnings || len(r.unmodelled()) > mostWarnings {
		list.WriteString("- The report has more warnings.\n")
	}
	if list.Len() > 0 {
		parts = append(parts, list.String())
	}
	addTable(r.entryTable(upTo(r.entries, mostEntries)), leftOut(len(r.entries), mostEntries, "entries"))
	addTable(stepTable(r.worstSteps(mostSteps)), leftOut(len(r.Steps), mostSteps, "steps, the worst"))
	parts = append(parts, "<sub>misim "+text.Markdown(r.Version+" · "+strings.Join(r.facts(), " · "))+". Times are those of succeeded requests.</sub>\n")
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}
