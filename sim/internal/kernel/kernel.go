// Package kernel orders events in simulated time. It knows no model.
//
// Events fire in (time, sequence) order, where the sequence is the order in
// which they were set. Timers are embedded in the objects that they wake, so
// setting one allocates nothing.
package kernel

import (
	"context"
	"math"
	"math/bits"
	"time"
)

// Never is later than any event.
const Never = time.Duration(math.MaxInt64)

// A Handler is woken by a timer.
type Handler interface{ Fire() }

// Func is a Handler for events too rare to deserve a type.
type Func func()

// Fire calls f.
func (f Func) Fire() { f() }

// A Timer wakes its Handler once each time it is set. It must not be copied while set.
type Timer struct {
	Handler Handler
	// slot is 1 + its position in the heap, its moment's mark while it is on the wheel, and 0 while it is not set.
	slot int64
}

// IsSet reports whether the timer has yet to fire.
func (t *Timer) IsSet() bool { return t.slot != 0 }

// A moment is a place in the order of events.
type moment struct {
	at  time.Duration
	seq uint64
}

// ordinary is set in the sequence of all but the events that come first at their instant.
const ordinary = 1 << 63

// precedes is 1 if m comes before o, and 0 otherwise. Subtracting the two as
// 128-bit numbers needs no branch, and heap comparisons are unpredictable.
func (m moment) precedes(o moment) int {
	_, borrow := bits.Sub64(m.seq, o.seq, 0)
	_, borrow = bits.Sub64(uint64(m.at), uint64(o.at), borrow)
	return int(borrow)
}

type event struct {
	moment
	timer *Timer
}

// A Kernel is a clock and its pending events. The zero value is ready, at time 0.
type Kernel struct {
	now   time.Duration
	seq   uint64
	fired uint64
	heap  []event
	// vacant says that heap[0] has fired. Nearly every handler sets a timer, and
	// putting that one in the hole costs one sift where a pop and a push cost two.
	vacant bool
	halted bool
	wheel  wheel
	// Soon may be set. While the kernel IsBusy, it is shown the timers of the next few, to fetch their memory.
	Soon func([]*Timer)
}

// Now returns the simulated time.
func (k *Kernel) Now() time.Duration { return k.now }

// Later returns the time d from now, or Never if that is beyond the clock's range.
func (k *Kernel) Later(d time.Duration) time.Duration {
	return time.Duration(min(uint64(k.now)+uint64(d), uint64(Never)))
}

// After sets t to fire d from now, replacing its earlier setting. d must not be negative.
func (k *Kernel) After(t *Timer, d time.Duration) { k.set(t, k.reserve(d)) }

// At sets t to fire at the given time, or now if that has passed.
func (k *Kernel) At(t *Timer, at time.Duration) { k.After(t, max(at-k.now, 0)) }

func (k *Kernel) reserve(d time.Duration) moment {
	k.seq++
	return moment{k.Later(d), ordinary | k.seq}
}

func (k *Kernel) set(t *Timer, m moment) {
	e := event{m, t}
	switch {
	case k.wheel.takes(m):
		k.park(e)
	case t.slot > 0:
		k.replace(int(t.slot-1), e)
	case k.vacant:
		k.vacant = false
		k.sink(0, e)
	default:
		k.heap = append(k.heap, e)
		k.rise(len(k.heap)-1, e)
	}
}

// Stop unsets t, if it is set.
func (k *Kernel) Stop(t *Timer) {
	if t.slot > 0 {
		k.remove(int(t.slot - 1))
	}
	t.slot = 0
}

// Halt makes Run return once the current event is over.
func (k *Kernel) Halt() { k.halted = true }

// Halted reports whether Halt has been called.
func (k *Kernel) Halted() bool { return k.halted }

// Run fires every event before end, then moves the clock to end. It returns
// early after Halt, and with the context's error if that is cancelled.
func (k *Kernel) Run(ctx context.Context, end time.Duration) error {
	const eventsPerCheck = 1 << 7
	for !k.halted {
		if len(k.heap) == 0 && k.IsBusy() {
			k.turn()
			continue
		}
		if len(k.heap) == 0 || k.heap[0].at >= end {
			k.now = max(k.now, end)
			break
		}
		t := k.heap[0].timer
		k.now, k.vacant, t.slot = k.heap[0].at, true, 0
		t.Handler.Fire()
		if k.vacant {
			k.vacant = false
			k.remove(0)
		}
		k.fired++
		if k.fired%eventsPerCheck == 0 {
			if ctx.Err() != nil {
				break
			}
			k.tune()
		}
	}
	return ctx.Err()
}

func (k *Kernel) remove(i int) {
	last := len(k.heap) - 1
	e := k.heap[last]
	k.heap = k.heap[:last]
	if i != last {
		k.replace(i, e)
	}
}

// replace puts e where the event at i was. A vacant root holds the present
// moment, which precedes every pending event, so nothing rises into it.
func (k *Kernel) replace(i int, e event) {
	if i > 0 && e.precedes(k.heap[(i-1)/2].moment) == 1 {
		k.rise(i, e)
	} else {
		k.sink(i, e)
	}
}

func (k *Kernel) rise(i int, e event) {
	h := k.heap
	for i > 0 {
		parent := (i - 1) / 2
		if e.precedes(h[parent].moment) == 0 {
			break
		}
		h[i] = h[parent]
		h[i].timer.slot = int64(i + 1)
		i = parent
	}
	h[i] = e
	e.timer.slot = int64(i + 1)
}

func (k *Kernel) sink(i int, e event) {
	h := k.heap
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) {
			child += h[child+1].precedes(h[child].moment)
		}
		if h[child].precedes(e.moment) == 0 {
			break
		}
		h[i] = h[child]
		h[i].timer.slot = int64(i + 1)
		i = child
	}
	h[i] = e
	e.timer.slot = int64(i + 1)
}
