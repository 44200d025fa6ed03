package model

import (
	"cmp"
	"fmt"
	"slices"
)

// maxWindows bounds the memory of an objective with a window.
const maxWindows = 100_000

func checkExperiment(root spot, e *Experiment, n *names) {
	if e.Meta.Warmup > 0 && e.Meta.Warmup >= e.Meta.Duration {
		root.key("simulation_meta_data/warmup").refuse("the warm-up must be shorter than the duration")
	}
	if len(e.Generators) == 0 {
		root.key("request_generators").warn("there are no request generators, so nothing will be sent")
	}
	entries := map[Target]bool{}
	for i := range e.Generators {
		g := &e.Generators[i]
		n.checkGenerator(root.item("request_generators", i), g)
		entries[g.Target()] = entries[g.Target()] || !g.Probe
	}
	checkRequestKinds(root, e, n)
	n.gatherFaults(root, e)
	for i := range e.Objectives {
		n.checkObjective(root.item("objectives", i), &e.Objectives[i], entries)
		checkClass(root.item("objectives", i), &e.Objectives[i], e)
		checkPatience(root.item("objectives", i), &e.Objectives[i], &e.Meta)
	}
}

func (n *names) checkGenerator(at spot, g *Generator) {
	target := n.resolve(at, "microservice", g.Target())
	g.Service, g.Operation = target.Service, target.Operation
	checkDistribution(at, "think", &g.Think)
	n.checkPolicy(at, &g.Policy)
	paced := g.Interval != nil || g.RPS != nil || len(g.Profile) > 0
	switch ways := count(paced, g.Interval != nil && g.RPS != nil, g.Schedule != nil, g.Users != nil); {
	case ways == 0:
		at.refuse(`a generator needs one of "interval", "rps", "profile", "schedule", "loadFile" and "users"`)
	case ways > 1:
		at.refuse(`a generator takes only one of "interval", "rps", "schedule", "loadFile" and "users"`)
	case !paced && (g.Arrivals == Poisson || g.Burst != nil):
		at.refuse(`"arrivals" and "burst" go with "interval", "rps" or "profile"`)
	case g.Users == nil && !g.Think.IsZero():
		at.key("think").refuse(`"think" goes with "users"`)
	case g.Schedule == nil && g.Repeat != nil:
		at.key("repeat").refuse(`"repeat" goes with "schedule" or "loadFile"`)
	}
	if g.Stop != nil && *g.Stop <= g.Start {
		at.key("stop").warn(fmt.Sprintf("a generator for %s stops before it starts", target.Name()))
	}
	if !slices.IsSortedFunc(g.Profile, func(a, b RatePoint) int { return int(a.Time - b.Time) }) {
		at.key("profile").refuse("the points must be in order of time")
	}
	if !slices.IsSortedFunc(g.Schedule, func(a, b Burst) int { return int(a.Time - b.Time) }) {
		at.key("schedule").refuse("the bursts must be in order of time")
	}
	if last := len(g.Schedule) - 1; g.Repeat != nil && last >= 0 && g.Schedule[last].Time+g.Repeat.Gap == 0 {
		at.key("repeat").refuse(`a schedule that ends at time 0 needs a "gap" to repeat`)
	}
}

func (n *names) checkObjective(at spot, o *Objective, entries map[Target]bool) {
	if o.Min == nil && o.Max == nil {
		at.refuse(`an objective needs a "min" or a "max"`)
	} else if o.Min != nil && o.Max != nil && *o.Min > *o.Max {
		at.refuse(`"min" is above "max"`)
	}
	isShare := o.Metric == Availability || o.Metric == Success || o.Metric == Wrong
	if isShare && max(valueOr(o.Min, 0), valueOr(o.Max, 0)) > 1 {
		at.refuse(fmt.Sprintf(`%s is a share: write 0 to 1, or a percentage such as "99.9%%"`, o.Metric))
	}
	if o.IsOfTime() {
		n.checkUnits(at, "min", "max")
	}
	checkDirection(at, o)
	if o.From != nil && o.To != nil && *o.From >= *o.To {
		at.key("to").refuse(`"to" must come after "from"`)
	}
	if o.Window != nil && *o.Window > 0 && n.duration / *o.Window > maxWindows {
		at.key("window").refuse(fmt.Sprintf("the run holds more than the limit of %d such windows", maxWindows))
	}
	if o.Window != nil && (o.Metric == Recovery || o.IsOfQueues()) {
		at.key("window").refuse(o.Metric + " is not measured in windows")
	}
	if (o.From != nil || o.To != nil) && o.IsCountedFromFaults() {
		at.refuse(o.Metric + ` is counted from each fault and takes no "from" or "to"`)
	}
	if o.Operation == "" {
		return
	}
	target := n.resolve(at, "", Target{Operation: o.Operation})
	switch {
	case n.operations[target] == nil:
		return
	case o.IsOfQueues() && !n.queues[target]:
		at.key("operation").refuse(fmt.Sprintf("no async dependency sends to %s, so it has no queue", target.Name()))
	case !o.IsOfQueues() && !entries[target]:
		at.key("operation").warn(fmt.Sprintf("no generator sends to %s, so its objective has nothing to judge",
			target.Name()))
	}
	o.Operation = target.Name()
}

// checkPatience warns of a bound on response time that the users' patience is stricter than.
func checkPatience(at spot, o *Objective, meta *Meta) {
	patience, most := cmp.Or(o.Within, meta.Patience()).Seconds(), float64(valueOr(o.Max, 0))
	if o.IsOfTime() && most > patience && most <= meta.Duration.Seconds() {
		at.key("max").warn(fmt.Sprintf(
			`an answer after %g s is late, and misses this whatever its bound; set "within" if users wait longer`,
			patience))
	}
}

// checkDirection warns of an objective whose only bound is on the side on which the system does well.
func checkDirection(at spot, o *Objective) {
	switch moreIsBetter := o.Metric == Availability || o.Metric == Success; {
	case moreIsBetter && o.Min == nil && o.Max != nil:
		at.key("max").warn(fmt.Sprintf(
			`the worse the %s, the surer this objective is met; did you mean "min"?`, o.Metric))
	case !moreIsBetter && o.Metric != "" && o.Max == nil && o.Min != nil:
		at.key("min").warn(fmt.Sprintf(
			`the worse the %s, the surer this objective is met; did you mean "max"?`, o.Metric))
	}
}
