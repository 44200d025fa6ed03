package sweep

import "github.com/misim/misim/sim/internal/trials"

// A Budget bounds the runs that are made at one go. Its Spend takes a function that calls [Plan.Execute].
type Budget = trials.Budget

// ErrBudget says that a Budget left runs to be made.
var ErrBudget = trials.ErrBudget
