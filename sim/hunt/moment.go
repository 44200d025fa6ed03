package hunt

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
)

// A moment is a time at which faults begin, with the experiment that judges them.
type moment struct {
	start      model.Duration
	length     model.Duration // of the longest fault that it leaves time for
	views      []view         // one for each objective of the experiment below
	experiment *model.Experiment
	baseline   *sim.Summary // of that experiment, on the search's seed
	// long leaves the time to tell a collapse from a slow recovery. It is nil unless a hit needs it and the load lasts.
	long *model.Experiment
	// lasting holds the entry operations that get requests until its end.
	lasting []string
	// longer holds the moments with the same start for faults that outlast the others, the shortest first.
	longer []*moment
}

func (m *moment) meets(peaks []*peak) bool {
	return slices.ContainsFunc(peaks, func(p *peak) bool { return p.met(m.start) > 0 })
}

// place finds the moments of the hunt. There are none if no objective can be judged at any.
func (h *hunter) place(ctx context.Context, s *Summary) (err error) {
	h.traffic, err = h.survey(ctx, h.calm)
	if err != nil {
		return err
	}
	h.targets = h.findTargets()
	for _, start := range h.chooseStarts() {
		m, err := h.newMoment(ctx, start, s)
		if err != nil {
			return err
		}
		if len(m.views) > 0 {
			h.moments = append(h.moments, m)
			s.Moments = append(s.Moments, Moment{start.Seconds(), m.baseline.Duration, m.baseline.Objectives})
			s.Start = s.Moments[0].Time
		}
	}
	return nil
}

// newMoment returns one without views if no objective can be judged at it.
func (h *hunter) newMoment(ctx context.Context, start model.Duration, s *Summary) (*moment, error) {
	m := &moment{start: start, length: h.Duration}
	for i := range h.calm.Objectives {
		if h.canJudge(&h.calm.Objectives[i], start) {
			m.views = append(m.views, view{objective: i, width: h.narrowest()})
		}
	}
	return m, h.calibrate(ctx, m, s)
}

// calibrate makes a moment's experiment one that the system passes unharmed, or else every fault would be a finding.
// It doubles the window of each objective that is missed, and gives up one that is missed even as it is written.
func (h *hunter) calibrate(ctx context.Context, m *moment, s *Summary) error {
	for len(m.views) > 0 {
		m.experiment = h.experimentAround(m.start, m.views)
		changed, err := h.avoidSilence(ctx, m, s)
		if err != nil {
			return err
		}
		if changed {
			continue
		}
		missed, err := h.runUnharmed(ctx, m)
		if err != nil {
			return err
		}
		if !slices.Contains(missed, true) {
			s.Warnings = append(s.Warnings, h.dilutions(m)...)
			return nil
		}
		var kept []view
		for i, v := range m.views {
			switch {
			case !missed[i]:
				kept = append(kept, v)
			case v.width < h.calm.Meta.Duration:
				kept = append(kept, v.wider())
			default:
				h.givenUp = append(h.givenUp, v.objective)
				s.Warnings = append(s.Warnings, fmt.Sprintf(
					"%s is not judged for faults at %s: even a harmless one misses it",
					objectiveName(&h.calm.Objectives[v.objective]), text.Moment(m.start.Seconds())))
			}
		}
		m.views = kept
	}
	return nil
}

// runUnharmed sets a moment's baseline, and reports for each of its objectives whether it is missed without harm.
func (h *hunter) runUnharmed(ctx context.Context, m *moment) ([]bool, error) {
	e, missed := m.experiment, make([]bool, len(m.views))
	var faults []model.Fault
	if slices.ContainsFunc(e.Objectives, func(o model.Objective) bool { return o.IsCountedFromFaults() }) {
		faults = []model.Fault{negligible(m.start, h.Duration)}
	}
	isAsWritten := h.calm.Meta.Duration <= h.narrowest() && len(e.Objectives) == len(h.calm.Objectives)
	if faults == nil && isAsWritten && h.baseline != nil {
		m.baseline = h.baseline
		return missed, nil
	}
	runs, err := h.simulateEach(ctx, e, faults, h.passingSeeds)
	if err != nil {
		return nil, err
	}
	m.baseline = runs[0]
	for i, o := range e.Objectives {
		misses := func(run *sim.Summary) bool { return run == nil || !run.Objectives[i].Met }
		n := len(slices.DeleteFunc(slices.Clone(runs), func(run *sim.Summary) bool { return !misses(run) }))
		// A wider window mends bad luck in a share of requests, but not in a recovery.
		missed[i] = misses(runs[0]) || n > len(runs)/2 || n > 0 && !o.IsCountedFromFaults()
	}
	if !slices.Contains(missed, true) && !m.baseline.Passed() { // a probe, which has no window of its own
		missed = slices.Repeat([]bool{true}, len(missed))
	}
	return missed, nil
}

// negligible returns a fault that harms nothing, and yet is one from which recovery is counted.
func negligible(start, length model.Duration) model.Fault {
	return model.Fault{Kind: model.CPUFault, Share: new(model.Share(1e-9)), Time: start, Duration: &length}
}

// dilutions returns a warning for each objective whose window had to be widened.
func (h *hunter) dilutions(m *moment) (warnings []string) {
	for i, v := range m.views {
		o := &m.experiment.Objectives[i]
		if v.width == h.narrowest() || !isDiluted(*o) {
			continue
		}
		judged := judgedBy(o, m.experiment)
		how := "over " + text.Seconds((judged.to - judged.from).Seconds())
		if judged == judgedBy(&h.calm.Objectives[v.objective], h.calm) {
			how = "as it is written, " + how
		}
		warnings = append(warnings, fmt.Sprintf(
			"without any fault, some seeds miss %s in the %s around %s, so it is judged %s, where a fault weighs less",
			objectiveName(o), text.Seconds(h.narrowest().Seconds()), text.Moment(m.start.Seconds()), how))
	}
	return warnings
}

func objectiveName(o *model.Objective) string {
	name := "the objective " + cmp.Or(o.Name, o.Metric)
	if o.Name == "" && o.Scope() != "" {
		name += " of " + o.Scope()
	}
	return name
}
