package cli

import (
	"strings"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/libc"
)

// ioFaults is what the --io flags ask for.
type ioFaults struct {
	faults   []model.Fault
	warnings model.Problems
}

func parseIO(flags []string) (ioFaults, error) {
	var parsed ioFaults
	for _, text := range flags {
		head, _, _ := strings.Cut(text, "=") // both a name and a path may hold a colon
		colon := strings.LastIndex(head, ":")
		if colon <= 0 {
			return parsed,
				usageError("--io takes a service and libc-chaos's variables, as in db:'ERROR_RATE=20 PREAD_ERROR=io'")
		}
		fault, warnings, err := libc.Fault(text[:colon], text[colon+1:])
		if err != nil {
			return parsed, model.Problems{{Path: "--io " + text[:colon], Message: err.Error()}}
		}
		parsed.faults = append(parsed.faults, fault)
		for _, warning := range warnings {
			parsed.warnings = append(parsed.warnings, model.Problem{Path: "--io " + fault.Service, Message: warning})
		}
	}
	return parsed, nil
}

// addTo adds the faults to a model's experiment.
func (io ioFaults) addTo(m *model.Model) error {
	switch {
	case len(io.faults) == 0:
		return nil
	case m.Experiment == nil:
		return usageError("--io needs an experiment for the load: -e FILE")
	}
	m.Experiment.AddFaults(io.faults...)
	m.Warnings = append(m.Warnings, io.warnings...)
	resolved, err := m.Resolved()
	if err == nil {
		m.Warnings = resolved.Warnings
	}
	return err
}
