package compare

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
)

// Limit says how much worse than in the baseline a metric may be.
type Limit struct {
	text, entry string
	metric      *Metric
	// amount is a share of the baseline's value if relative, and otherwise in the metric's unit.
	amount   float64
	relative bool
}

// Regression is the verdict on one run by one limit.
type Regression struct {
	// The label of the run.
	Run string `json:"run"`
	// The limit as it was written.
	Limit string `json:"limit"`
	// The figure in the baseline. It is null if it does not exist, or never came.
	Baseline *float64 `json:"baseline"`
	// The figure in this run, or null.
	Value *float64 `json:"value"`
	// Whether the run is worse than the limit allows.
	Exceeded bool `json:"exceeded"`
	// Unpaired says that these are single runs on different seeds, so that Exceeded may be chance, either way.
	Unpaired bool `json:"unpaired,omitempty"`
	// Inconclusive says why the run is neither within the limit nor beyond it, if so. Exceeded is then false.
	Inconclusive string `json:"inconclusive,omitempty"`
	// Text is the reason in words.
	Text string `json:"text"`
}

// ParseLimit reads a limit such as "p99=10%", "recovery=5", "failed=0", "shop.buy:p95=20ms" or
// "class checkout:success=0".
func ParseLimit(s string) (Limit, error) {
	limit := Limit{text: strings.TrimSpace(s)}
	sign := strings.LastIndexByte(s, '=')
	if sign < 0 {
		return limit, errors.New("write METRIC=AMOUNT, such as p99=10%")
	}
	colon := strings.LastIndexByte(s[:sign], ':')
	name, amount := strings.ToLower(strings.TrimSpace(s[colon+1:sign])), strings.TrimSpace(s[sign+1:])
	limit.entry = strings.TrimSpace(s[:max(colon, 0)])

	limit.metric = MetricNamed(name)
	if limit.metric == nil {
		var names []string
		for _, m := range Metrics() {
			names = append(names, m.Name)
		}
		return limit, fmt.Errorf("unknown metric %q; the metrics are %s", name, text.List(names))
	}
	if limit.entry != "" && !limit.metric.OfEntry {
		return limit, fmt.Errorf("%s is a figure of the whole run, not of an entry operation", name)
	}
	err := limit.parseAmount(amount)
	return limit, err
}

func (l *Limit) parseAmount(amount string) error {
	digits, relative := strings.CutSuffix(amount, "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	isNumber := err == nil && number >= 0 && !math.IsInf(number, 0)
	var time model.Duration
	isTime := time.UnmarshalText([]byte(amount)) == nil
	switch {
	case isNumber && relative:
		l.amount, l.relative = number/100, true
	case isNumber && (number == 0 || l.metric.Unit == Count):
		l.amount = number
	case isNumber && l.metric.Unit == Seconds:
		l.amount = number
		l.text += "s" // whoever meant a percentage sees it in the verdict
	case err != nil && l.metric.Unit == Seconds && isTime && time >= 0:
		l.amount = time.Seconds()
	default: // of a share, a bare 0.1 could be meant as 10 % or as 0.1 %
		example := map[Unit]string{Share: "0.1%", Seconds: "10% or 50ms", Count: "10% or 100"}[l.metric.Unit]
		return fmt.Errorf("%q is no amount of %s; write one such as %s", amount, l.metric.Name, example)
	}
	return nil
}

// judge gives the verdict on a run, whose metric went from one reading to another.
func (l *Limit) judge(baseline, run *Run, from, to Reading) Regression {
	m, base, value := l.metric, from.Value, to.Value
	r := Regression{Run: run.Label, Limit: l.text, Baseline: finiteOrNil(base), Value: finiteOrNil(value),
		Text: fmt.Sprintf("%s went from %s to %s (%s)", m.Name, m.Format(base), m.Format(value),
			m.Change(base, value).Text)}
	if value == base {
		r.Text = m.Name + " stayed at " + m.Format(value)
	}
	r.Unpaired = run.IsUnpairedWith(baseline)
	paired := run.hasSeedsOf(baseline)
	found := l.excessOf(from, to, paired)
	switch {
	case math.IsNaN(value):
		found, r.Text = beyond, "the run has no "+m.Name+" to judge"
	case math.IsNaN(run.success(l.entry).Value):
		found, r.Text = beyond, "the run has no requests to judge"
	case found == beyond:
	case run.Stopped() > baseline.Stopped():
		found = beyond
		r.Text = text.Percent(run.Stopped()) + " of the runs hit a limit, which " + m.Name + " does not show"
	case math.IsNaN(baseline.success(l.entry).Value):
		r.Inconclusive = baseline.Label + " has no requests to judge, so it is no baseline for " + l.text
	case m.tail > 0:
		if hidden, how := l.hiddenByHurt(baseline, run, paired); hidden > found {
			found, r.Text = hidden, how
		}
	}
	r.Exceeded = found == beyond
	if found == byChance && r.Inconclusive == "" {
		r.Inconclusive = fmt.Sprintf("%s and %s ran on different seeds, and the excess over %s is within the 95 %% "+
			"interval of their difference, so it may be chance. Give both one --seed and the same --runs, or more runs",
			baseline.Label, run.Label, l.text)
	}
	return r
}

// An excess says how surely a limit is exceeded.
type excess uint8

const (
	within   excess = iota
	byChance        // exceeded, but by no more than other seeds may explain
	beyond
)

// excessOf is always within if the baseline has no finite value.
func (l *Limit) excessOf(from, to Reading, paired bool) excess {
	worse := 1.0
	if l.metric.HigherIsBetter {
		worse = -1
	}
	if l.relative {
		return excessOver(from.times(max(1+worse*l.amount, 0)), to, worse, 0, paired)
	}
	return excessOver(from, to, worse, l.amount, paired)
}

// excessOver says how surely a reading is more than an amount worse than a bound. worse is the sign of a worsening.
func excessOver(bound, r Reading, worse, amount float64, paired bool) excess {
	over := worse*(r.Value-bound.Value) - amount
	switch {
	case math.IsNaN(over) || over <= 1e-12*math.Abs(bound.Value):
		return within
	case !paired && over <= margin(bound, r):
		return byChance
	}
	return beyond
}

// hiddenByHurt holds a limit on the response time of succeeded requests against the same figure as an objective
// measures it, in which hurt requests and waiting users count. It says how surely that is exceeded, and how.
func (l *Limit) hiddenByHurt(baseline, run *Run, paired bool) (found excess, how string) {
	m := l.metric
	from, to := baseline.judgedTime(m.Name, l.entry), run.judgedTime(m.Name, l.entry)
	before, after := baseline.success(l.entry), run.success(l.entry)
	fell := fmt.Sprintf("success fell from %s to %s, which %s does not show", text.Percent(before.Value),
		text.Percent(after.Value), m.Name)
	fellBy := func(amount float64) excess { return excessOver(before, after, -1, amount, paired) }
	found = l.excessOf(from, to, paired)
	switch {
	case found != within && math.IsInf(to.Value, 1) && paired:
		return beyond, fell
	case found != within && math.IsInf(to.Value, 1): // one unlucky run is enough to leave a mean without a value
		return max(fellBy(0), byChance), fell
	case found != within:
		return found, fmt.Sprintf("counting hurt requests and waiting users, %s went from %s to %s", m.Name,
			m.Format(from.Value), m.Format(to.Value))
	case !math.IsNaN(from.Value+to.Value) && !math.IsInf(from.Value, 1):
		return within, ""
	case 1-before.Value <= m.tail && 1-after.Value > m.tail: // from here on, the baseline has no such figure to go by
		return fellBy(0), fell
	case l.relative:
		return min(fellBy(m.tail), excessOver(before.times(max(1-l.amount, 0)), after, -1, 0, paired)), fell
	}
	return fellBy(m.tail), fell
}
