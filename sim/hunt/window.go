package hunt

import (
	"cmp"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/verdict"
)

const (
	second = model.Duration(time.Second)
	minute = model.Duration(time.Minute)
	// A window holds this much time before the faults and after their end, and is a minute long at least.
	beforeFaults, afterFaults = 10 * second, 40 * second
	// recoveryHold is how long a system must be well before it counts as recovered.
	recoveryHold = model.Duration(verdict.Hold)
)

// judgedBy returns the time that an objective judges, as it is written.
func judgedBy(o *model.Objective, e *model.Experiment) span {
	judged := span{e.Meta.Warmup, e.Meta.Duration}
	if o.From != nil {
		judged.from = max(judged.from, *o.From)
	}
	if o.To != nil {
		judged.to = min(judged.to, *o.To)
	}
	return judged
}

// isDiluted reports whether an objective weighs a fault the less, the longer the run is.
func isDiluted(o model.Objective) bool {
	return o.Window == nil && o.Metric != model.Recovery && !o.IsOfQueues()
}

func (h *hunter) narrowest() model.Duration { return max(beforeFaults+h.Duration+afterFaults, minute) }

// windowAround returns a window for faults from a start. At an edge of the judged time it is moved, not cut, so that a
// fault weighs the same wherever it is.
func windowAround(start, width model.Duration, judged span) span {
	from := max(min(start-beforeFaults, judged.to-width), judged.from)
	return span{from, min(from+width, judged.to)}
}

// canJudge reports whether an objective has anything to judge during faults from a start, or soon after them.
func (h *hunter) canJudge(o *model.Objective, start model.Duration) bool {
	if h.calm.Meta.Duration <= h.narrowest() {
		return true
	}
	affected := span{start, start + h.Duration + afterFaults}.within(judgedBy(o, h.calm))
	if o.IsOfQueues() {
		return affected.from < affected.to
	}
	return h.traffic.requestsOf(o).during(affected) > 0
}

// A view is one of the experiment's objectives, by its index, with the width of its window.
type view struct {
	objective int
	width     model.Duration
	entry     string // if set, the only one that it judges
}

func (v view) wider() view {
	v.width *= 2
	return v
}

// experimentAround returns the experiment that judges faults from a start, and runs no longer than that takes.
func (h *hunter) experimentAround(start model.Duration, views []view) *model.Experiment {
	var duration model.Duration
	for _, v := range views {
		duration = max(duration, h.timeNeeded(start, v))
	}
	e := h.calm.Lasting(duration)
	e.Objectives = nil
	for _, v := range views {
		o := h.calm.Objectives[v.objective]
		o.Operation = cmp.Or(v.entry, o.Operation)
		judged := judgedBy(&o, h.calm)
		switch window := windowAround(start, v.width, judged); {
		case isDiluted(o) && window != judged:
			o.From, o.To = &window.from, &window.to
		case duration > h.calm.Meta.Duration && !o.IsCountedFromFaults():
			o.To = &judged.to
		}
		e.Objectives = append(e.Objectives, o)
	}
	return e
}

// timeNeeded returns how long a run must be for an objective to show all that faults from a start do to it.
func (h *hunter) timeNeeded(start model.Duration, v view) model.Duration {
	const margin = 10 * second
	o, whole, end := &h.calm.Objectives[v.objective], h.calm.Meta.Duration, start+h.Duration
	judged := judgedBy(o, h.calm)
	least := max(windowAround(start, v.width, span{0, whole}).to, windowAround(start, v.width, judged).to)
	switch {
	case o.IsCountedFromFaults():
		bound := whole.Seconds()
		if o.Max != nil {
			bound = min(bound, float64(*o.Max))
		}
		// Faults that the hunt itself has moved towards the end keep the time to recover that they would have had.
		most := whole
		if h.Start == nil {
			most = min(whole+max(start-h.usualStart, 0), model.MaxDuration)
		}
		return max(least, min(end+model.Seconds(bound)+recoveryHold+margin, most))
	case o.IsOfQueues(): // a backlog can go on growing, and messages ageing and dying, long after the faults
		return max(least, judged.to)
	case o.Window != nil:
		return max(least, min(max(end, judged.from)+*o.Window, judged.to))
	}
	return least
}
