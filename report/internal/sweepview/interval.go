package sweepview

import (
	"fmt"
	"math"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/sweep"
)

func formatOf(metric string) func(float64) string {
	switch kind, _, _ := strings.Cut(metric, "."); kind {
	case "sent", "succeeded", "degraded", "failed", "unfinished", sweep.Late,
		sweep.Instances, sweep.Cores, sweep.Attempts:
		return text.Number
	case "utilization":
		return text.Percent
	default:
		return view.MetricFormat(kind)
	}
}

// differenceFormat writes a difference of shares in points, since "+15 %" would read as a relative change.
func differenceFormat(metric string) func(float64) string {
	if metric == model.Availability || metric == model.Success {
		return func(x float64) string {
			if math.IsNaN(x) {
				return text.None
			}
			return text.Number(100*x) + " points"
		}
	}
	return formatOf(metric)
}

// rangeText is empty if there is no interval, or if both of its ends read the same.
func rangeText(i sweep.Interval, format func(float64) string) string {
	if i.Low == nil || format(*i.Low) == format(*i.High) {
		return ""
	}
	return format(*i.Low) + " to " + format(*i.High)
}

// MeanCell writes a mean with the longer arm of its interval, unless both ends of that read the same.
func MeanCell(i sweep.Interval, runs int, format func(float64) string) text.Cell {
	cell := text.Figure(text.Value(i.Mean), format)
	if interval := rangeText(i, format); interval != "" && *i.Low < *i.High {
		arm := max(*i.High-*i.Mean, *i.Mean-*i.Low)
		cell.Text += " ± " + format(math.Round(arm/secondPlace(arm))*secondPlace(arm))
		cell.Hint = "95 % interval: " + interval
	}
	if i.Runs > 0 && i.Runs < runs {
		cell.Text += " (" + text.Plural(i.Runs, "run") + ")"
	}
	return cell
}

// secondPlace returns the place value of a number's second digit.
func secondPlace(x float64) float64 { return math.Pow(10, math.Floor(math.Log10(x))-1) }

func hits(share sweep.Interval) string {
	return fmt.Sprintf("%s of %s", text.Count(int(math.Round(*share.Mean*float64(share.Runs)))), text.Count(share.Runs))
}

func hitsCell(share sweep.Interval) text.Cell {
	return text.Cell{Text: hits(share), IsFigure: true, Value: *share.Mean}
}

func passSentence(p *sweep.Point) string {
	if interval := rangeText(p.Passed, text.Percent); interval != "" {
		return fmt.Sprintf("%s runs pass; of all seeds, expect %s to pass.", hits(p.Passed), interval)
	}
	return hits(p.Passed) + " runs pass."
}
