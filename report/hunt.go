package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/hunt"
)

// A huntView words a hunt's summary, for the terminal and for the page.
type huntView struct{ *hunt.Summary }

// HuntText writes a hunt's summary for a terminal.
func HuntText(w io.Writer, s *hunt.Summary) error {
	const mostFindings, columns = 5, 100
	v := huntView{s}
	verdict, _ := v.verdict()
	var out strings.Builder
	out.WriteString(text.Plain(v.title()+": "+strings.Join(v.facts(), ", ")) + "\n\n" + text.Wrap("", verdict, columns))
	if !s.Baseline.Met {
		out.WriteString("\n" + new(v.baselineTable()).Terminal())
	}
	shown := min(v.leaders(), mostFindings)
	for i := range s.Findings[:shown] {
		f := &s.Findings[i]
		out.WriteString("\n" + text.Wrap(fmt.Sprintf("%d. ", i+1), HuntFaults(f.Faults), columns))
		for _, sentence := range huntSentences(f) {
			out.WriteString(text.Wrap("   ", sentence, columns))
		}
	}
	if more := len(s.Findings) - shown; more > 0 {
		out.WriteString("\nThe report has " + text.Plural(more, "more finding") + ".\n")
	}
	if s.Baseline.Met {
		out.WriteString("\n" + text.Wrap("", strings.Join(v.coverageSentences(), " "), columns))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// HuntFaults writes a finding's faults in words: "pause of db for 2.5 s".
func HuntFaults(faults []model.Fault) string {
	words := make([]string, len(faults))
	for i := range faults {
		words[i] = huntFault(&faults[i]) + " for " + text.Seconds(faults[i].Duration.Seconds())
	}
	return strings.Join(words, " + ")
}

func huntFault(f *model.Fault) string {
	switch {
	case f.Kind == model.LatencyFault:
		return text.Seconds(f.Delay.Expected()) + " latency on " + f.Service
	case f.Kind == model.ErrorsFault:
		return text.Percent(float64(*f.Rate)) + " errors on " + f.Service
	case f.Kind == model.CPUFault:
		return text.Percent(float64(*f.Share)) + " CPU hog on " + f.Service
	case f.Kind == model.LoadFault:
		return text.Digits(*f.Factor, 6) + "-fold load"
	case f.Zone != "":
		return "loss of zone " + f.Zone
	case f.Instances != nil:
		return f.Kind + " of " + text.Plural(*f.Instances, "instance") + " of " + f.Service
	}
	return f.Kind + " of " + f.Service
}

func (v huntView) title() string { return cmp.Or(v.Name, "Hunt") }

func (v huntView) facts() []string {
	return []string{
		fmt.Sprintf("faults from %s for up to %s", text.Moment(v.Start), text.Seconds(v.Duration)),
		"seed " + strconv.FormatInt(v.Seed, 10), text.Plural(v.Runs, "run"),
	}
}

// leaders counts the findings that differ in their targets. They come first.
func (v huntView) leaders() int {
	if i := slices.IndexFunc(v.Findings, func(f hunt.Finding) bool { return f.Variant }); i >= 0 {
		return i
	}
	return len(v.Findings)
}

func (v huntView) verdict() (string, text.Tone) {
	switch {
	case !v.Baseline.Met:
		return fmt.Sprintf("The system misses its objectives without any fault, on %d of %d seeds, so there is nothing to hunt for. Mend that first.",
			v.Baseline.Missed, v.Baseline.Runs), text.Bad
	case len(v.Findings) == 0 && v.Covered() == 1:
		return "Nothing found: no set of up to " + text.Plural(len(v.Coverage), "fault") + " of these kinds and sizes breaks an objective.", text.Good
	case len(v.Findings) == 0:
		return "Nothing found in the " + text.Percent(v.Covered()) + " of the sets that were tried, the likeliest first.", text.Warn
	}
	verdict, stuck := "Found "+text.Plural(len(v.Findings), "way")+" to break the objectives.", 0
	them := "them"
	if n := len(v.Unrefined); n > 0 {
		them = "those that were shrunk"
		verdict = fmt.Sprintf("Found %s to break the objectives. The budget was enough to shrink the %s most harmful, and left %s more unshrunk.",
			text.Plural(len(v.Findings)+n, "way"), text.Count(len(v.Findings)), text.Count(n))
	}
	for _, f := range v.Findings {
		if !f.Recovers {
			stuck++
		}
	}
	switch {
	case stuck == 0:
		return verdict, text.Bad
	case len(v.Findings)+len(v.Unrefined) == 1:
		return verdict + " The system does not recover from it.", text.Bad
	}
	return verdict + " The system does not recover from " + text.Count(stuck) + " of " + them + ".", text.Bad
}

func (v huntView) baselineTable() text.Table {
	return objectiveTable(&sim.Summary{Objectives: v.Baseline.Objectives})
}

func huntMissed(f *hunt.Finding) string {
	var words []string
	for i := range f.Missed {
		v := &f.Missed[i]
		if words = append(words, objectiveText(&v.Objective)); v.Value == nil {
			continue
		}
		// At a threshold, the rounded value may read the same as the bound.
		if value := metricFormat(v.Metric)(*v.Value); strings.Contains(words[i]+" ", " "+value+" ") {
			words[i] += " (narrowly)"
		} else {
			words[i] += " (" + value + ")"
		}
	}
	return cmp.Or(text.List(words), "a probe")
}

func huntSeeds(f *hunt.Finding) string {
	return fmt.Sprintf("%.0f of %d", math.Round(f.Share*float64(f.Runs)), f.Runs)
}

func huntSentences(f *hunt.Finding) []string {
	sentences := []string{fmt.Sprintf("Breaks %s. It does so on %s fresh seeds.", huntMissed(f), huntSeeds(f))}
	c := f.Collapse
	if c == nil {
		return sentences
	}
	after := "the faults' end"
	if faults := HuntFaults(c.Faults); faults != HuntFaults(f.Faults) {
		after = "the end of a " + faults
	}
	safe := "No lower load helps."
	if c.Load != nil {
		safe = fmt.Sprintf("It recovers at up to %s of this load (--set load=%s).", text.Percent(*c.LoadShare), text.Digits(*c.Load, 9))
	}
	return append(sentences, fmt.Sprintf("The system does not recover: it is still broken %s after %s. %s", text.Seconds(c.Watched), after, safe))
}

func huntSize(faults int) string {
	if names := []string{"single faults", "pairs", "triples"}; faults <= len(names) {
		return names[faults-1]
	}
	return "sets of " + strconv.Itoa(faults)
}

func huntCount(n float64) string {
	if n < 1e15 {
		return text.Count(int64(n))
	}
	return text.Number(n)
}

func (v huntView) coverageSentences() []string {
	var parts []string
	for _, c := range v.Coverage {
		part := fmt.Sprintf("%s of %s %s", text.Count(c.Tried), huntCount(c.Sets), huntSize(c.Faults))
		if c.Skipped > 0 {
			part += " (" + huntCount(c.Skipped) + " more include a smaller set that breaks)"
		}
		parts = append(parts, part)
	}
	sentences := []string{fmt.Sprintf("Covered %s of the space: tried %s.", text.Percent(v.Covered()), text.List(parts))}
	if n := len(v.Unrefined); n > 0 {
		sentences = append(sentences, "The report lists "+text.Plural(n, "unshrunk set")+" at full size.")
	}
	if v.Covered() < 1 || len(v.Unrefined) > 0 {
		sentences = append(sentences, "A larger --max-runs or --max-time goes further.")
	}
	if n := len(v.LeftOut); n > 3 {
		sentences = append(sentences, text.Count(n)+" entry services were left out; --services names them.")
	} else if n > 0 {
		sentences = append(sentences, "Left out as an entry: "+text.List(v.LeftOut)+".")
	}
	return sentences
}
