package finding

import "github.com/misim/misim/sim/verdict"

// Settling is the moment from which a fault's recovery is counted.
type Settling struct {
	Fault int
	// Together counts the faults that share the moment.
	Together int
	At       float64
	// Ended says that the moment is the fault's end. If not it is its start, and Lingers says that it went on.
	Ended, Lingers bool
}

// Recovery says that success and response time came back, some seconds after a fault.
type Recovery struct {
	Settling
	Seconds float64
}

// Relief says that no request was hurt from some seconds After a fault began Until it ended.
type Relief struct {
	Fault        int
	After, Until float64
}

// BriefCalm says that no request was hurt from the finding's time on, which is too short for a recovery.
type BriefCalm struct{ Settling }

// Aftermath is how an entry did in the Seconds from a fault to the end.
type Aftermath struct {
	Settling
	Entry   string
	Seconds float64
	After   verdict.Slot
	Calm    verdict.Calm
	// Lasting is another fault, if one was still in force and may share the blame.
	Lasting *int
}

// Collapse says that the system did not recover, though it had the time and nothing was on the mend.
type Collapse struct{ Aftermath }

// Unrecovered says that the run ended too soon to tell.
type Unrecovered struct{ Aftermath }

func (Recovery) kind() string    { return "recovery" }
func (Relief) kind() string      { return "recovery" }
func (BriefCalm) kind() string   { return "recovery" }
func (Collapse) kind() string    { return "collapse" }
func (Unrecovered) kind() string { return "unrecovered" }
