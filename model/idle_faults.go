package model

import (
	"fmt"
	"slices"
	"strings"
)

// IdleFaults returns a warning for each fault of a checked model that can be told to have no effect
// without simulating. They are not among a Model's Warnings, since a run finds these faults itself, and others.
func IdleFaults(a *Architecture, e *Experiment) Problems {
	var idle Problems
	for i := range e.Faults {
		f := &e.Faults[i]
		if reason := f.Futility(a, e.Meta.Duration); reason != "" {
			what := strings.TrimSuffix(f.Kind+" fault on "+f.Service, " on ")
			idle = append(idle, Problem{Path: fmt.Sprintf("faults[%d]", i), Message: fmt.Sprintf("the %s at %g s will have no effect: %s", what, f.Time.Seconds(), reason)})
		}
	}
	return idle
}

// Futility says why a fault can have no effect in a run that lasts until end, as far as the model tells, or returns "".
func (f *Fault) Futility(a *Architecture, end Duration) string {
	inTarget := func(test func(*Service) bool) bool {
		for i := range a.Services {
			if s := &a.Services[i]; (f.Service == "" || f.Service == s.Name) && test(s) {
				return true
			}
		}
		return false
	}
	switch {
	case f.Time >= end:
		return fmt.Sprintf("the run ends at %g s", end.Seconds())
	case valueOr(f.Rate, 1) == 0:
		return "its rate is 0"
	case f.Kind == MemoryFault && !inTarget(func(s *Service) bool { return s.Memory != nil }):
		return `its target declares no "memory"`
	case f.Kind == IOFault && !inTarget(func(s *Service) bool { return slices.ContainsFunc(s.Operations, f.meetsIO) }):
		return `its target declares no "io" calls that it acts on`
	}
	return ""
}

// meetsIO reports whether an operation makes an I/O call on which the io fault acts.
func (f *Fault) meetsIO(o Operation) bool {
	if f.Operation != "" && f.Operation != o.Name {
		return false
	}
	for kind, word := range f.IOEffects() {
		if o.IO.All()[kind] > 0 && (word != "" || !f.Delay.IsZero()) {
			return true
		}
	}
	return false
}
