package kernel_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/btree"

	"github.com/misim/misim/sim/internal/kernel"
)

type pending struct {
	at      time.Duration
	seq, id int
}

// A twin sets and cancels events at random, in a kernel and in a B-tree, and checks that they fire in the tree's order.
type twin struct {
	kernel.Kernel
	t            *testing.T
	random       *rand.Rand
	tree         *btree.BTreeG[pending]
	seq, fired   int
	each         int // of timers, tickets and appointments
	wait         func() time.Duration
	set          [3 * most]pending
	timers       [most]kernel.Timer
	tickets      [most]kernel.Ticket
	appointments [most]kernel.Appointment
	lane         *kernel.Lane[int]
	calendar     *kernel.Calendar
}

const (
	most     = 8000
	laneWait = 7
)

func (w *twin) fire(id int) {
	if want, _ := w.tree.DeleteMin(); want.id != id || want.at != w.Now() {
		w.t.Fatalf("event %d fired at %v, want %+v", id, w.Now(), want)
	}
	w.fired++
	for n := w.random.IntN(4); n > 0 || w.tree.Len() == 0; n-- {
		w.change(w.random.IntN(3*w.each), w.random.IntN(5) == 0)
	}
}

func (w *twin) change(id int, cancel bool) {
	w.tree.Delete(w.set[id])
	wait, i := w.wait(), id%w.each
	switch kind := id / w.each; {
	case kind == 0 && cancel:
		w.Stop(&w.timers[i])
	case kind == 0:
		w.timers[i].Handler = kernel.Func(func() { w.fire(id) })
		w.After(&w.timers[i], wait)
	case kind == 1 && cancel:
		w.tickets[i].Cancel()
	case kind == 1:
		wait = laneWait
		w.lane.Add(&w.tickets[i], id)
	default:
		if w.calendar.Cancel(w.appointments[i]); !cancel {
			w.appointments[i] = w.calendar.After(wait, func() { w.fire(id) })
		}
	}
	if w.seq++; !cancel {
		w.set[id] = pending{w.Later(wait), w.seq, id}
		w.tree.ReplaceOrInsert(w.set[id])
	}
}

func newTwin(t *testing.T, each int) *twin {
	w := &twin{t: t, each: each, random: rand.New(rand.NewPCG(1, 2))}
	w.tree = btree.NewG(8, func(a, b pending) bool { return a.at < b.at || a.at == b.at && a.seq < b.seq })
	w.lane, w.calendar = kernel.NewLane(&w.Kernel, laneWait, w.fire), kernel.NewCalendar(&w.Kernel)
	return w
}

func (w *twin) runFor(d time.Duration) {
	end := w.Now() + d
	if err := w.Run(w.t.Context(), end); err != nil {
		w.t.Fatal(err)
	}
	if next, _ := w.tree.Min(); next.at < end || w.Now() != end {
		w.t.Fatalf("at %v, %+v has not fired", w.Now(), next)
	}
}

func TestEventsFireInTheOrderOfTheReferenceQueue(t *testing.T) {
	w := newTwin(t, 40)
	w.wait = func() time.Duration { return time.Duration(w.random.IntN(12)) }
	w.change(0, false)
	for range 500 {
		w.runFor(100)
	}
	if w.fired < 100_000 {
		t.Errorf("only %d events fired", w.fired)
	}
}

// Thousands of events go onto the wheel. Their pace changes by leaps, and a few of them are far off or never come.
func TestABusyKernelKeepsTheOrderAtAnyPace(t *testing.T) {
	w := newTwin(t, most)
	var pace time.Duration
	w.wait = func() time.Duration {
		switch w.random.IntN(100) {
		case 0:
			return kernel.Never
		case 1:
			return 1000 * pace
		}
		return time.Duration(w.random.Int64N(int64(pace)))
	}
	announced := 0
	w.Soon = func(timers []*kernel.Timer) { announced += len(timers) }
	w.lane.Soon = func([]int) {}
	for _, pace = range []time.Duration{1000, 1e9, 3, 1e6, 1e12, 1e4} {
		for id := range 3 * most {
			w.change(id, false)
		}
		for before := w.fired; w.fired < before+60_000; {
			w.runFor(pace)
		}
		if !w.IsBusy() {
			t.Errorf("at the pace of %v, the wheel is not in use", pace)
		}
	}
	if announced < w.fired/5 {
		t.Errorf("%d of %d events were announced", announced, w.fired)
	}
}

func TestACancelledContextEndsARunThatNeverAdvances(t *testing.T) {
	var k kernel.Kernel
	var timer kernel.Timer
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	timer.Handler = kernel.Func(func() { cancel(); k.After(&timer, 0) })
	k.After(&timer, 0)
	if err := k.Run(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStreamsDifferBySeedAndByName(t *testing.T) {
	seen := map[uint64]bool{}
	for _, r := range []*rand.Rand{kernel.Random(1, "a", "b"), kernel.Random(2, "a", "b"), kernel.Random(1, "ab"), kernel.Random(1, "b", "a"), kernel.Random(1, "a", "b")} {
		seen[r.Uint64()] = true
	}
	if len(seen) != 4 {
		t.Errorf("%d different draws, want 4", len(seen))
	}
}
