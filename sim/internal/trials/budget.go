package trials

import (
	"context"
	"errors"
	"math"
	"time"
)

// ErrBudget says that a search has had all its runs or all its time.
var ErrBudget = errors.New("the budget is spent")

// A Budget bounds a search. The zero value allows everything.
type Budget struct {
	// Runs is the most that it may make, unless it is 0.
	Runs int
	// Time is how long it may go on after it Began, unless it is 0.
	Time  time.Duration
	Began time.Time
}

func (b Budget) runsLeft(made int) int {
	if b.Runs <= 0 {
		return math.MaxInt32
	}
	return b.Runs - made
}

// Left returns how many more runs there can be at the pace of those that were made. It is negative if overspent.
func (b Budget) Left(made int) int {
	if b.Time <= 0 {
		return b.runsLeft(made)
	}
	spent := time.Since(b.Began)
	return int(min(float64(b.runsLeft(made)), float64(made)*float64(b.Time-spent)/float64(spent+1)))
}

// Spend has as many of the wanted runs made as are allowed, under a context that ends when the time is up.
// It returns ErrBudget if the budget kept any from being made.
func (b Budget) Spend(ctx context.Context, made, wanted int, run func(ctx context.Context, allowed int) error) error {
	timed := ctx
	if b.Time > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithDeadline(ctx, b.Began.Add(b.Time))
		defer cancel()
	}
	allowed := min(wanted, max(b.runsLeft(made), 0))
	err := run(timed, allowed)
	if ctx.Err() == nil && (errors.Is(err, context.DeadlineExceeded) || err == nil && allowed < wanted) {
		return ErrBudget
	}
	return err
}
