package compare

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
	"github.com/misim/misim/sim/sweep"
	"github.com/misim/misim/sim/verdict"
)

// Run is a finished run to compare, or repeated runs of one model.
type Run struct {
	// Label tells it from the others.
	Label string
	// It has either a Summary or Repeats, which is a sweep of one point.
	Summary *sim.Summary
	Repeats *sweep.Summary
	// Series goes with a Summary, and needs only Time and Total. It may be nil, and so may Model.
	Series *record.Series
	Model  *model.Model
}

// read returns a metric of an entry operation, or of all for "".
// It reports false for one that repeated runs do not record.
func (r *Run) read(m *Metric, entry string) (Reading, bool) {
	if r.Repeats == nil {
		return exactly(m.of(r.Summary, r.Summary.Requests(entry))), true
	}
	point, name := &r.Repeats.Points[0], m.Name
	if name == model.Backlog {
		return r.worstBacklog(), true
	}
	if entry != "" {
		name += "." + entry
	}
	i, recorded := point.Metrics[name]
	if late := meanOf(point.Metrics[sweep.Late]); recorded && name == "failed" && late.Value > 0 {
		return meanOf(i).plus(late), true
	}
	if recorded && name == model.Recovery && i.Runs < point.Runs-point.Stopped {
		return exactly(math.Inf(1)), true
	}
	return meanOf(i), recorded
}

// worstBacklog returns the backlog of the queue that has the highest over repeated runs.
func (r *Run) worstBacklog() Reading {
	point := &r.Repeats.Points[0]
	worst := Reading{runs: point.Runs - point.Stopped}
	for _, queue := range slices.Sorted(maps.Keys(r.means(model.Backlog))) {
		if backlog := meanOf(point.Metrics[model.Backlog+"."+queue]); backlog.Value > worst.Value {
			worst = backlog
		}
	}
	return worst
}

// success returns the share of good requests to an entry operation, or to all for "". It is NaN if none was judged.
func (r *Run) success(entry string) Reading {
	found, _ := r.read(MetricNamed(model.Success), entry)
	return found
}

// Value returns a metric of an entry operation, or of all for "". It is NaN for one that the run does not record.
func (r *Run) Value(name, entry string) float64 {
	m := MetricNamed(name)
	if m == nil {
		return math.NaN()
	}
	found, _ := r.read(m, entry)
	return found.Value
}

// judgedTime returns a metric of response time as objectives measure it. It is infinite where too many requests were
// hurt for there to be one, and NaN if the run does not record it.
func (r *Run) judgedTime(metric, entry string) Reading {
	if r.Repeats != nil {
		point := &r.Repeats.Points[0]
		i, recorded := point.Metrics[strings.TrimSuffix(sweep.Judged+metric+"."+entry, ".")]
		if recorded && i.Runs < point.Runs-point.Stopped {
			return exactly(math.Inf(1))
		}
		return meanOf(i)
	}
	time, recorded := r.Summary.Requests(entry).Judged.Times[metric]
	if recorded && time == nil {
		return exactly(math.Inf(1))
	}
	return exactly(text.Value(time))
}

func (r *Run) count() int {
	if r.Repeats != nil {
		return r.Repeats.Runs
	}
	return 1
}

func (r *Run) isSingle() bool { return r.count() == 1 }

func (r *Run) seed() int64 {
	if r.Repeats != nil {
		return r.Repeats.Seed
	}
	return r.Summary.Seed
}

// hasSeedsOf reports whether both ran on just the same seeds, so that chance favours neither.
func (r *Run) hasSeedsOf(other *Run) bool {
	return r.seed() == other.seed() && r.count() == other.count()
}

// IsUnpairedWith reports whether both are single runs on different seeds, which differ by chance.
func (r *Run) IsUnpairedWith(other *Run) bool {
	return r.isSingle() && other.isSingle() && r.seed() != other.seed()
}

func (r *Run) isConclusive() bool {
	if r.Repeats != nil {
		return r.Repeats.Conclusive
	}
	return r.Summary.Conclusive()
}

// means returns the means of repeated runs' metrics "KIND.NAME", by name.
func (r *Run) means(kind string) map[string]float64 {
	means := map[string]float64{}
	for key, i := range r.Repeats.Points[0].Metrics {
		if name, ok := strings.CutPrefix(key, kind+"."); ok {
			means[name] = text.Value(i.Mean)
		}
	}
	return means
}

// Entries returns the names of the entry operations, and the [model.ClassName] of each class, which is measured as
// an entry is. Repeated runs name the operations only where there are several.
func (r *Run) Entries() []string {
	if r.Repeats != nil {
		return slices.Collect(maps.Keys(r.means(model.Success)))
	}
	names := slices.Collect(maps.Keys(r.Summary.Entries))
	for class := range r.Summary.Classes {
		names = append(names, model.ClassName(class))
	}
	return names
}

// Utilizations returns the CPU of each service.
func (r *Run) Utilizations() map[string]float64 {
	if r.Repeats != nil {
		return r.means("utilization")
	}
	shares := map[string]float64{}
	for name, s := range r.Summary.Services {
		shares[name] = s.Utilization
	}
	return shares
}

// Verdicts returns those on the objectives. Of repeated runs, each has the mean as its value.
func (r *Run) Verdicts() []verdict.Verdict {
	if r.Repeats == nil {
		return r.Summary.Objectives
	}
	var verdicts []verdict.Verdict
	for _, v := range r.Repeats.Points[0].Objectives {
		verdicts = append(verdicts, verdict.Verdict{Objective: v.Objective, Value: v.Value.Mean, Met: v.Met})
	}
	return verdicts
}

// Stopped returns the share of repeated runs that hit a limit, and so are in none of the means.
func (r *Run) Stopped() float64 {
	if r.Repeats == nil {
		return 0
	}
	return float64(r.Repeats.Points[0].Stopped) / float64(r.Repeats.Points[0].Runs)
}
