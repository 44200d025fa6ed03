package words

import (
	"fmt"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/sim/finding"
)

func (t teller) recovery(e *finding.Recovery) string {
	delay := "right after"
	if e.Seconds > 0 {
		delay = moment(e.Seconds) + " after"
	} else if e.Ended {
		delay = "as soon as"
	}
	return "Success and response time were back at their earlier levels " + delay + " " + t.settling(&e.Settling)
}

func (t teller) settling(s *finding.Settling) string {
	what, event := t.run.Faults[s.Fault].Text, when(s.Lingers, " began")
	if s.Together > 1 {
		what = text.Plural(s.Together, "fault")
	}
	if s.Ended {
		event = " ended"
	}
	return "the " + what + event + " at " + moment(s.At)
}

// aftermath gives the response time where more requests were slow than hurt, and otherwise the success.
func (t teller) aftermath(e *finding.Aftermath) string {
	requests := "requests"
	if len(t.run.Entries) > 1 {
		requests = "the requests to " + e.Entry
	}
	state := fmt.Sprintf("%s of %s succeeded in time", text.Percent(e.After.Success()), requests)
	usual := text.Percent(e.Calm.Success)
	if e.After.Slow > e.After.Hurt() {
		state = fmt.Sprintf("%s took %s on average", requests, text.Seconds(e.After.Mean()))
		usual = text.Seconds(e.Calm.Mean)
	}
	if e.Lasting != nil {
		state = "with the " + t.run.Faults[*e.Lasting].Text + " still in force, " + state
	}
	return state + when(e.Calm.Requests > 0, ", against "+usual+" without faults")
}
