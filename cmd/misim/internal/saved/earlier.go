package saved

import (
	"cmp"
	"fmt"

	"github.com/misim/misim/internal/version"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/compare"
	"github.com/misim/misim/sim/verdict"
)

// isEarlier reports whether a run is from before summaries listed their assumptions. Its version does not tell, since
// many builds are "devel".
func isEarlier(run compare.Run) bool {
	if run.Repeats != nil {
		return run.Repeats.Assumptions == nil
	}
	return run.Summary.Assumptions == nil
}

// maker names the program that made a run.
func maker(run compare.Run) string {
	if run.Repeats != nil {
		return version.Maker(run.Repeats.Version, isEarlier(run))
	}
	return version.Maker(run.Summary.Version, isEarlier(run))
}

// warnOfMakers warns of each run that another program made than the first.
func warnOfMakers(runs []compare.Run, warn func(string)) {
	for _, run := range runs {
		if base := runs[0]; maker(run) != maker(base) {
			warn(fmt.Sprintf("%s was made by %s, and %s by %s. Defaults and rules change between releases, so the "+
				"same inputs may give other figures", base.Label, maker(base), run.Label, maker(run)))
		}
	}
}

// addZeros completes the inputs of an earlier run, which left out these times where they were 0. Today's defaults are
// not what it ran with.
func addZeros(a *model.Architecture) {
	for i := range a.Services {
		s := &a.Services[i]
		s.Startup, s.Detection = cmp.Or(s.Startup, new(model.Duration)), cmp.Or(s.Detection, new(model.Duration))
	}
}

// addJudgement completes a stored summary that lacks the judged requests, as well as its counts allow.
func addJudgement(s *sim.Summary) {
	complete := func(e *sim.Entry) {
		e.Late = e.Overdue
		e.Judged.Counts = verdict.Counts{Good: e.Succeeded, Degraded: e.Degraded, Failed: e.Failed, Late: e.Overdue}
	}
	s.Within = model.DefaultWithin.Seconds()
	complete(&s.Total)
	for name, e := range s.Entries {
		complete(&e)
		s.Entries[name] = e
	}
	for _, step := range s.Steps {
		if step.Unmodelled != "" {
			s.Untested = append(s.Untested, verdict.Untested{Name: step.Name, Reason: step.Unmodelled})
		}
	}
	for i, f := range s.Faults {
		if f.NoEffect != "" {
			s.Untested = append(s.Untested, verdict.Untested{Name: f.Name, Fault: &i, Reason: f.NoEffect})
		}
	}
}
