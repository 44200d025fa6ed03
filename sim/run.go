// Package sim runs a model. It does no I/O and knows no file format.
package sim

import (
	"context"
	"errors"

	"github.com/misim/misim/model"
)

// LimitError says that a run stopped because it outgrew one of the stated limits.
type LimitError struct {
	// Time is the simulated second at which it stopped.
	Time float64
	// Service is the one at fault, if one is.
	Service string
	Message string
}

func (e *LimitError) Error() string { return e.Message }

// Run simulates a checked model, which it does not change: any number of runs may share one.
// It fails with the context's error, or with a *LimitError.
func Run(_ context.Context, _ *model.Architecture, _ *model.Experiment, _ Options) (*Result, error) {
	return nil, errors.ErrUnsupported
}
