package suite

import (
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/verdict"
)

// This file is how long a scenario runs, and which of its requests are judged.

// A standard scenario judges the requests from lead before its fault until aftermath after it, and a minute at least.
// So a fault weighs the same however long the experiment is.
const (
	lead, aftermath = 10 * second, 30 * second
	shortestWindow  = 60 * second
	// usualRecovery is how long a recovery may take, unless an objective says.
	usualRecovery = 60
)

// rideThrough adds a scenario in which all objectives must hold. The fault is felt for its duration, or for longer.
func (p *planner) rideThrough(name string, f model.Fault, felt model.Duration) *Test {
	if f.Duration != nil {
		felt = max(felt, *f.Duration)
	}
	from := p.start - lead
	to := max(p.start+felt+aftermath, from+shortestWindow)
	var objectives []model.Objective
	for _, o := range p.calm.Objectives {
		if !o.IsCountedFromFaults() {
			o.From, o.To = &from, nil
		}
		objectives = append(objectives, o)
	}
	return p.add(name, f, to, objectives)
}

// recoverFrom adds a scenario in which users may be hurt, but not for long.
func (p *planner) recoverFrom(name string, f model.Fault) {
	objectives := slices.DeleteFunc(slices.Clone(p.calm.Objectives), func(o model.Objective) bool {
		return !o.IsCountedFromFaults()
	})
	if !slices.ContainsFunc(objectives, func(o model.Objective) bool { return o.Metric == model.Recovery }) {
		objectives = append(objectives,
			model.Objective{Metric: model.Recovery, Max: new(model.Bound(usualRecovery)), Share: new(model.Share(1))})
	}
	p.add(name, f, p.start+*f.Duration, objectives)
}

func (p *planner) add(name string, f model.Fault, end model.Duration, objectives []model.Objective) *Test {
	e := p.calm.Lasting(end)
	f.Time = p.start
	e.Faults, e.Objectives = []model.Fault{f}, objectives
	settled := end - aftermath // of one that ends by itself
	if f.Duration != nil {
		settled = p.start + *f.Duration
	}
	t := &Test{
		Name: name, Architecture: p.Architecture, Experiment: lengthened(e, p.calm, settled), Target: f.Service,
		written: p.written, isStandard: true,
	}
	p.tests = append(p.tests, t)
	return t
}

// withTimeToRecover returns an experiment that goes on long enough after its faults.
func withTimeToRecover(e *model.Experiment) *model.Experiment {
	var last model.Duration
	for i := range e.Faults {
		f := &e.Faults[i]
		if f.Time >= e.Meta.Duration {
			continue
		}
		last = max(last, f.Time)
		if f.Duration != nil && f.Time+*f.Duration <= e.Meta.Duration {
			last = max(last, f.Time+*f.Duration)
		}
	}
	return lengthened(e, e, last)
}

// lengthened returns an experiment in which the slowest allowed recovery from a moment can show, under the load of
// another. Its other objectives judge no more than they did.
func lengthened(e, load *model.Experiment, settled model.Duration) *model.Experiment {
	const margin, longest = 5 * second, 3600
	end := e.Meta.Duration
	for i := range e.Objectives {
		if o := &e.Objectives[i]; o.IsCountedFromFaults() && o.Max != nil && len(e.Faults) > 0 {
			end = max(end, settled+model.Seconds(min(float64(*o.Max), longest))+model.Duration(verdict.Hold)+margin)
		}
	}
	if end == e.Meta.Duration {
		return e
	}
	longer := load.Lasting(end)
	longer.Faults, longer.Objectives = e.Faults, slices.Clone(e.Objectives)
	for i := range longer.Objectives {
		if o := &longer.Objectives[i]; !o.IsCountedFromFaults() && o.To == nil {
			o.To = new(e.Meta.Duration)
		}
	}
	return longer
}
