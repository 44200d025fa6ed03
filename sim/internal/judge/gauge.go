package judge

import (
	"math"
	"time"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/record"
	"github.com/misim/misim/sim/verdict"
)

// A gauge measures an objective on requests. It cuts the time in which they were sent into slices, and judges each
// window as soon as all its requests have ended or are late, so its memory does not grow with the run. Without a
// window there is one slice.
type gauge struct {
	objective *model.Objective
	patience  time.Duration
	isOfTime  bool
	grid

	slices []*slice // from the oldest that a window to come includes
	first  int      // the number of slices[0]
	closed int      // the number of the first slice that may still change
	spare  []*slice
	// Each of the first slices, as many as are folded, holds the sum of itself and the folded ones after it, and recent
	// that of the closed slices after those. So a window is the sum of two samples, however many slices it has.
	folded int
	recent sample

	all     verdict.Counts
	found   bool
	worst   float64
	worstAt time.Duration
	untimed int64 // the requests of the worst window that do not count with their own time
}

type slice struct {
	sample
	open int64
}

func newGauge(o *model.Objective, over record.Stretch, patience time.Duration) *gauge {
	return &gauge{objective: o, patience: patience, isOfTime: o.IsOfTime(), grid: newGrid(over, o.Window)}
}

func (g *gauge) noteSent(at, horizon time.Duration) {
	if g.covers(at) {
		g.reach(g.number(at), at, horizon).open++
	}
}

func (g *gauge) forget(sent time.Duration) {
	if g.covers(sent) && g.number(sent) >= g.closed {
		g.reach(g.number(sent), 0, 0).open--
	}
}

// reach returns slice n, which must not be closed.
func (g *gauge) reach(n int, now, horizon time.Duration) *slice {
	if n-g.first >= len(g.slices) {
		g.extend(n, now, horizon)
	}
	return g.slices[n-g.first]
}

// extend adds slices up to n. On the way it closes those that can change no more: all of whose requests have ended or
// are late by now, and that end before the horizon.
func (g *gauge) extend(n int, now, horizon time.Duration) {
	for g.first+len(g.slices) <= n {
		for g.closed < g.first+len(g.slices) {
			end := g.start(g.closed + 1)
			if end > horizon || g.slices[g.closed-g.first].open > 0 && now-end < g.patience {
				break
			}
			g.close()
		}
		if len(g.spare) == 0 {
			g.spare = append(g.spare, new(slice))
		}
		last := len(g.spare) - 1
		g.slices, g.spare = append(g.slices, g.spare[last]), g.spare[:last]
	}
}

// note takes n requests alike. One whose slice is closed has been counted as late.
func (g *gauge) note(r *record.Request, n int64, sent bool) {
	if !g.covers(r.Sent) || g.number(r.Sent) < g.closed {
		return
	}
	s, f := g.reach(g.number(r.Sent), 0, 0), fateOf(r, g.patience)
	if sent {
		s.open--
	}
	count(&s.Counts, f, n)
	if g.isOfTime && (f == good || f == degraded && g.objective.AllowDegraded) {
		s.times.AddMany(r.Took, n)
	}
	if sent && r.Outcome <= record.Degraded && (f != late || !r.Followed) {
		s.answers++
		if r.Wrong {
			s.wrong++
		}
	}
}

// close judges the window that the oldest open slice ends.
func (g *gauge) close() {
	s := g.slices[g.closed-g.first]
	s.Late += s.open
	g.all = g.all.Plus(s.Counts)
	g.closed++
	if g.closed-g.first < g.width {
		return
	}
	oldest := g.slices[0]
	if g.folded == 0 {
		g.fold()
	} else {
		g.recent.merge(&s.sample)
		oldest.merge(&g.recent)
	}
	g.judge(&oldest.sample)
	oldest.clear()
	oldest.open = 0
	g.spare, g.slices = append(g.spare, oldest), g.slices[1:]
	g.first++
	g.folded--
}

// fold makes each slice of the first window the sum of itself and the rest of that window.
func (g *gauge) fold() {
	for i := g.width - 1; i > 0; i-- {
		g.slices[i-1].merge(&g.slices[i].sample)
	}
	g.folded = g.width
	g.recent.clear()
}

// judge takes the window that begins with the first slice.
func (g *gauge) judge(window *sample) {
	value := window.measure(g.objective.Metric, g.patience)
	if window.Requests() > 0 && (!g.found || excess(g.objective, value) > excess(g.objective, g.worst)) {
		g.found, g.worst, g.worstAt = true, value, g.start(g.first)
		g.untimed = window.Requests() - window.times.Count()
	}
}

func (g *gauge) verdict() verdict.Verdict {
	if g.To > g.From {
		g.reach(g.number(g.To-1), kernel.Never, kernel.Never)
	}
	for g.closed < g.first+len(g.slices) {
		g.close()
	}
	v := verdict.Verdict{Objective: *g.objective}
	if !g.found {
		v.Reason = verdict.NoRequests
		return v
	}
	v.Value, v.Degraded, v.Reason = record.Known(g.worst), float64(g.all.Degraded)/float64(g.all.Requests()), g.reason()
	if g.objective.Window != nil {
		v.Worst = new(record.Seconds(g.worstAt))
	}
	return v
}

func (g *gauge) reason() string {
	switch metric, none := g.objective.Metric, math.IsNaN(g.worst); {
	case none && metric == model.Wrong:
		return mostWereLost
	case none && metric == model.Mean:
		return "over 1 % of requests failed, were degraded or were late"
	case none:
		return "the percentile falls among requests that failed, were degraded or were late"
	case metric == model.Mean && g.untimed > 0:
		return "counts " + text.Plural(g.untimed, "hurt request") + " as " + text.Seconds(g.patience.Seconds())
	}
	return ""
}

const mostWereLost = "most requests failed or were late, so the figure says nothing"
