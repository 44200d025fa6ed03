package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/sim/stream"
)

const flinkScope = "A verdict is about the protocol under this schedule. It says nothing of any build of Flink, Kafka or a connector."

// FlinkText writes the result of a Flink scenario for a terminal.
func FlinkText(w io.Writer, s *stream.Summary) error {
	const width, rows = 100, 10
	var b strings.Builder
	table := func(t text.Table) {
		if more := len(t.Rows) - rows; more > 0 {
			t.Rows = t.Rows[:rows]
			fmt.Fprintf(&b, "\n%sand %s more\n", t.Terminal(), text.Count(more))
		} else if len(t.Rows) > 0 {
			b.WriteString("\n" + t.Terminal())
		}
	}
	v := flinkView{&s.Outcome}
	fmt.Fprintf(&b, "%s: %s\n", text.Plain(s.Name), strings.Join(v.facts(), ", "))
	if len(s.Scenarios) > 0 {
		t := flinkSuiteTable(s.Scenarios)
		b.WriteString("\n" + t.Terminal())
	} else if v.Timeline != nil {
		b.WriteString("\n")
		for _, tile := range v.tiles() {
			fmt.Fprintf(&b, "%-12s %s, %s\n", tile.Label, tile.Value, text.Plain(tile.Detail))
		}
		table(v.failureTable())
		table(v.idTable())
		table(v.checkTable())
	}
	b.WriteString("\n")
	for _, step := range s.Unsupported {
		b.WriteString(text.Wrap("Not simulated: ", text.Plain(step), width))
	}
	for _, note := range s.Notes {
		b.WriteString(text.Wrap("Note: ", text.Plain(note), width))
	}
	if runs := v.runs(); runs != "" {
		b.WriteString(text.Wrap("", runs, width))
	}
	if s.Verdict != stream.Unsupported {
		b.WriteString(text.Wrap("", flinkScope, width))
	}
	b.WriteString("\n" + text.Wrap(strings.ToUpper(string(s.Verdict))+": ", text.Plain(v.grounds()), width))
	_, err := io.WriteString(w, b.String())
	return err
}

// A flinkView words the outcome of one scenario, or the total of several.
type flinkView struct{ *stream.Outcome }

func flinkTone(v stream.Verdict) text.Tone {
	switch v {
	case stream.Pass:
		return text.Good
	case stream.Fail:
		return text.Bad
	}
	return text.Warn
}

func (v flinkView) grounds() string {
	if v.Reason == "" {
		return v.Message
	}
	return v.Message + " (" + v.Reason + ")"
}

func (v flinkView) facts() []string {
	if v.Runs.Count == 0 {
		return []string{"not simulated"}
	}
	return []string{text.Seconds(v.Duration.Seconds()) + " simulated", fmt.Sprintf("seed %d", v.Seed)}
}

// runs returns nothing unless a scenario was tried with several timings.
func (v flinkView) runs() string {
	r := v.Runs
	if r.Count < 2 || v.Timeline == nil {
		return ""
	}
	sentence := fmt.Sprintf("Of %s, %s failed (%s)", text.Plural(r.Count, "timing"), text.Count(r.Failed), text.Percent(r.FailShare))
	if r.Inconclusive > 0 {
		sentence += fmt.Sprintf(" and %s were inconclusive", text.Count(r.Inconclusive))
	}
	if v.Verdict == stream.Pass {
		return sentence + ". The first is shown."
	}
	return fmt.Sprintf("%s. The one shown repeats with --seed %d --runs 1.", sentence, v.Seed)
}

func (v flinkView) failureTable() text.Table {
	t := text.Table{Head: []string{"At", "Noticed after", "Restarts", "Downtime", "Redone", "Failure"}}
	for _, f := range v.Failures {
		noticed, cause := text.Word(text.None), text.Word(f.Cause)
		if f.NoticedAfter != nil {
			noticed = text.Figure(f.NoticedAfter.Seconds(), text.Seconds)
		}
		if !f.Recovered {
			cause = text.Word(f.Cause + "; the job never ran again").Toned(text.Bad)
		}
		t.Add(text.Figure(f.Time.Seconds(), text.Seconds), noticed, text.Whole(f.Restarts), text.Figure(f.Downtime.Seconds(), text.Seconds), text.Whole(f.Redone), cause)
	}
	return t
}

func (v flinkView) idTable() text.Table {
	t := text.Table{Head: []string{"Fate", "First id", "Last id", "Ids", "Cause"}}
	add := func(fate text.Cell, ranges []stream.IDRange) {
		for _, r := range ranges {
			t.Add(fate, text.Whole(r.First), text.Whole(r.Last), text.Whole(r.Last-r.First+1), text.Word(r.Cause))
		}
	}
	add(text.Word("missing").Toned(text.Bad), v.Output.Lost)
	add(text.Word("doubled").Toned(text.Warn), v.Output.Doubled)
	return t
}

func (v flinkView) checkTable() text.Table {
	t := text.Table{Head: []string{"Validation", "At", "Result", "Found"}}
	for _, c := range v.Checks {
		result := text.Word("holds").Toned(text.Good)
		if !c.Passed {
			result = text.Word("fails").Toned(text.Bad)
		}
		if !c.Decides {
			result = text.Word(result.Text + ", only observed").Toned(text.Muted)
		}
		t.Add(text.Word(c.Type), text.Figure(c.Time.Seconds(), text.Seconds), result, text.Word(c.Message))
	}
	return t
}

func flinkSuiteTable(outcomes []*stream.Outcome) text.Table {
	t := text.Table{Head: []string{"Scenario", "Verdict", "Runs", "Failed", "Seed", "Records", "Missing", "Duplicates", "Failovers", "Reason"}}
	for i, o := range outcomes {
		reason := o.Reason
		if o.Verdict == stream.Unsupported {
			reason = o.Message
		}
		t.Add(text.Word(o.Name).Linked(flinkAnchor(i)), text.Word(string(o.Verdict)).Toned(flinkTone(o.Verdict)),
			text.Whole(o.Runs.Count), text.Whole(o.Runs.Failed), text.Word(fmt.Sprint(o.Seed)),
			text.Whole(o.Output.Records), text.Whole(o.Output.Missing), text.Whole(o.Output.Duplicates), text.Whole(o.Failovers), text.Word(reason))
	}
	t.DropBlank("Failed", "Reason")
	return t
}

func flinkAnchor(i int) string { return fmt.Sprintf("#scenario-%d", i+1) }
