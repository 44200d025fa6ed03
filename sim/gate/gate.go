// Package gate reduces each kind of result to what a pipeline needs to know: pass, missed or inconclusive.
//
// A result without objectives or probes passes even if its faults tested nothing, unless it is judged strictly.
package gate

import (
	"github.com/misim/misim/model/check"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/compare"
	"github.com/misim/misim/sim/cure"
	"github.com/misim/misim/sim/hunt"
	"github.com/misim/misim/sim/size"
	"github.com/misim/misim/sim/stream"
	"github.com/misim/misim/sim/suite"
	"github.com/misim/misim/sim/sweep"
)

// A Verdict is the answer of a gate.
type Verdict uint8

// The verdicts. A result that is both missed and inconclusive is Missed.
const (
	Pass Verdict = iota
	Missed
	Inconclusive
)

func of(passed, conclusive bool) Verdict {
	switch {
	case !passed:
		return Missed
	case !conclusive:
		return Inconclusive
	}
	return Pass
}

// Check judges a model that was not simulated, and so cannot have missed anything.
func Check(r *check.Result, strict bool) Verdict {
	return of(true, r.Conclusive || !strict && !r.Model.Experiment.IsGate())
}

// Run judges a single run. One that was cut short has no verdict, since the rest could have changed any.
func Run(s *sim.Summary, strict bool) Verdict {
	if s.Partial {
		return Inconclusive
	}
	return of(s.Passed(), s.Conclusive() || !strict && !s.IsGate())
}

// Sweep passes a sweep if any of its points meets the objectives.
func Sweep(s *sweep.Summary, strict bool) Verdict {
	return of(s.Passed(), !s.Inconclusive() && (s.Conclusive || !strict))
}

// Hunt passes a hunt that found nothing.
func Hunt(s *hunt.Summary) Verdict { return of(s.Passed(), s.Conclusive()) }

// Comparison passes runs that kept their limits.
func Comparison(c *compare.Comparison) Verdict { return of(c.Passed(), c.Inconclusive == "") }

// Stream judges a Flink scenario. One that is not supported is inconclusive.
func Stream(s *stream.Summary) Verdict { return of(s.Verdict != stream.Fail, s.Verdict == stream.Pass) }

// Suite judges a test. One that was cut short can have failed, but not passed.
func Suite(s *suite.Summary) Verdict { return of(s.Verdict != suite.Fail, s.Verdict == suite.Pass) }

// Cure passes a search that found one. One that was cut short says nothing of whether there is any.
func Cure(s *cure.Summary) Verdict {
	return of(s.Cured || s.Partial || len(suite.Failed(s.Failing)) == 0, s.Cured && len(s.Gaps) == 0)
}

// Size passes a search that found a fleet, and was not cut short.
func Size(s *size.Summary) Verdict {
	return of(s.Instances != nil || s.Partial, !s.Partial && len(s.Gaps) == 0)
}
