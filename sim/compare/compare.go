// Package compare sets finished runs side by side, and judges them by limits on regressions.
package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
)

// Comparison sets runs side by side. The first is the baseline, and every list of values has one for each run.
type Comparison struct {
	// Format is the version of this layout in JSON.
	Format int `json:"format"`
	// The labels of the runs.
	Runs []string `json:"runs"`
	// Differences is null if the inputs of a run are unknown.
	Differences []Difference `json:"differences"`
	// Metrics holds the figures over all entries. One that does not exist, or never came, is null.
	Metrics map[string][]*float64 `json:"metrics"`
	// Regressions has a verdict for each limit and each run but the first.
	Regressions []Regression `json:"regressions"`
	// Inconclusive says why the limits settle nothing, if they do not.
	Inconclusive string `json:"inconclusive,omitempty"`
	// Assumptions are those of any of the runs.
	Assumptions []record.Assumption `json:"assumptions"`

	// Compared holds the runs themselves.
	Compared []Run `json:"-"`
}

// New compares two runs or more, and judges the later ones by the limits.
func New(runs []Run, limits []Limit) (*Comparison, error) {
	c := &Comparison{
		Format: 1, Compared: runs, Metrics: map[string][]*float64{}, Regressions: []Regression{},
		Assumptions: assumptionsOf(runs),
	}
	for _, run := range runs {
		c.Runs = append(c.Runs, run.Label)
		for _, m := range Metrics() {
			figure, _ := run.read(m, "")
			c.Metrics[m.Name] = append(c.Metrics[m.Name], finiteOrNil(figure.Value))
		}
	}
	for _, limit := range limits {
		readings, unrecorded := c.Readings(limit.metric, limit.entry)
		switch {
		case unrecorded != nil:
			message := "repeated runs do not record the figure of the limit " + limit.text
			return nil, model.Problems{{File: unrecorded.Label, Message: message}}
		case limit.entry != "" && !slices.Contains(runs[0].Entries(), limit.entry):
			message := "the limit " + limit.text + " names an entry operation or a class that this run lacks"
			return nil, model.Problems{{File: runs[0].Label, Message: message}}
		}
		for i := 1; i < len(runs); i++ {
			c.Regressions = append(c.Regressions, limit.judge(&runs[0], &runs[i], readings[0], readings[i]))
		}
	}
	if len(limits) > 0 {
		c.Inconclusive = c.whyInconclusive()
	}
	var err error
	c.Differences, err = inputDifferences(runs)
	return c, err
}

func finiteOrNil(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

// Passed reports whether no run went beyond a limit, except where that may be chance.
func (c *Comparison) Passed() bool {
	return !slices.ContainsFunc(c.Regressions, func(r Regression) bool { return r.Exceeded && !r.Unpaired })
}

// whyInconclusive returns "" if a limit is exceeded for certain, or if all are kept by runs that can show it.
func (c *Comparison) whyInconclusive() string {
	if !c.Passed() {
		return ""
	}
	base := &c.Compared[0]
	for i := range c.Compared[1:] {
		switch run := &c.Compared[i+1]; {
		case run.IsUnpairedWith(base):
			return fmt.Sprintf(
				"%s and %s are single runs on different seeds (%d and %d), so any difference may be chance. "+
					"Give both one --seed, or repeat each with --runs", base.Label, run.Label, base.seed(), run.seed())
		case !run.isConclusive():
			return "some of the chaos in " + run.Label + " put nothing to the test"
		}
	}
	for _, r := range c.Regressions {
		if r.Inconclusive != "" {
			return r.Inconclusive
		}
	}
	return ""
}

func assumptionsOf(runs []Run) []record.Assumption {
	var lists [][]record.Assumption
	for _, run := range runs {
		if run.Repeats != nil {
			lists = append(lists, run.Repeats.Assumptions)
		} else {
			lists = append(lists, run.Summary.Assumptions)
		}
	}
	return record.JoinAssumptions(lists...)
}

// Readings returns a metric of an entry operation, or of all for "", in every run, or else the first run that does not
// record it.
func (c *Comparison) Readings(m *Metric, entry string) (readings []Reading, unrecorded *Run) {
	for i := range c.Compared {
		r, recorded := c.Compared[i].read(m, entry)
		if !recorded {
			return nil, &c.Compared[i]
		}
		readings = append(readings, r)
	}
	return readings, nil
}
