package trials_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/misim/misim/sim/internal/trials"
)

func TestABudgetIsSpentOnlyIfItKeepsARunFromBeingMade(t *testing.T) {
	for _, c := range []struct{ runs, made, allowed int }{{0, 99, 5}, {10, 5, 5}, {10, 7, 3}, {10, 12, 0}} {
		err := trials.Budget{Runs: c.runs}.Spend(t.Context(), c.made, 5, func(_ context.Context, allowed int) error {
			if allowed != c.allowed {
				t.Errorf("%+v allows %d", c, allowed)
			}
			return nil
		})
		if errors.Is(err, trials.ErrBudget) != (c.allowed < 5) {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestTheEndOfABudgetsTimeIsToldFromThatOfItsCallers(t *testing.T) {
	wait := func(ctx context.Context, _ int) error {
		<-ctx.Done()
		return ctx.Err()
	}
	budget := trials.Budget{Time: time.Millisecond, Began: time.Now()}
	if err := budget.Spend(t.Context(), 0, 1, wait); !errors.Is(err, trials.ErrBudget) {
		t.Errorf("its own gives %v", err)
	}
	ended, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if err := budget.Spend(ended, 0, 1, wait); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("its caller's gives %v", err)
	}
}
