package sim

import (
	"math"
	"time"

	"github.com/misim/misim/sim/internal/kernel"
)

// Success has recovered once it stays within recoveryMargin of its earlier level for recoveryHold.
const (
	recoveryMargin = 0.05
	recoveryHold   = 10 * time.Second
)

// A recovery tells how long success took to come back after any moment.
type recovery struct {
	timeline *timeline
	// next holds, for each slot, the first at or after it from which success holds, or -1.
	next []int32
}

// newRecovery judges a closed timeline against its level before the first fault, or against full success without one.
// Every request that did not succeed counts against, an unfinished one too: a hang is no recovery.
func newRecovery(t *timeline, firstFault time.Duration) *recovery {
	level := 1.0
	if before := t.sum(0, int(min(firstFault, t.end)/t.step)); before.sent > 0 {
		level = float64(before.succeeded) / float64(before.sent)
	}
	hold, second := max(int(recoveryHold/t.step), 1), max(int(time.Second/t.step), 1)
	holds := func(from int) bool {
		if all := t.sum(from, from+hold); all.sent == 0 || float64(all.succeeded) < (level-recoveryMargin-1e-9)*float64(all.sent) {
			return false
		}
		// The average must not hide a bad second, but a second may be as unlucky as seconds were before.
		for i := from; i < from+hold; i += second {
			s := t.sum(i, i+second)
			n := float64(s.sent)
			if float64(s.succeeded) < (level-recoveryMargin-1e-9)*n-3*math.Sqrt(n*level*(1-level)) {
				return false
			}
		}
		return true
	}
	r := &recovery{t, make([]int32, len(t.slots)+1)}
	r.next[len(t.slots)] = -1
	for i := len(t.slots) - 1; i >= 0; i-- {
		if r.next[i] = r.next[i+1]; i+hold <= len(t.slots) && holds(i) {
			r.next[i] = int32(i)
		}
	}
	return r
}

// after returns the seconds from a moment until success held, or NaN if it never did.
func (r *recovery) after(moment time.Duration) float64 {
	first := r.timeline.index(moment)
	switch i := int(r.next[first]); i {
	case -1:
		return nan
	case first:
		return 0
	default:
		return seconds(time.Duration(i)*r.timeline.step - moment)
	}
}

// disturbances returns when the first fault that hit anything began, and the last moment
// from which recovery is counted. Without such a fault, first is Never.
func (r *run) disturbances() (first, last time.Duration) {
	first = kernel.Never
	for _, f := range r.faults {
		if f.touched {
			first, last = min(first, f.Time.Std()), max(last, f.settled())
		}
	}
	return first, last
}
