package kernel

import (
	"math/bits"
	"time"
)

const (
	// fewestForWheel is the number of pending events from which a wheel is quicker than the heap alone.
	fewestForWheel = 2048
	// eventsPerSpoke is how many a spoke is meant to hold.
	eventsPerSpoke = 32
)

// A wheel keeps the heap small in a large model. Events from its horizon on wait in no order, on a spoke for each short
// stretch of time, and enter the heap a spoke at a time. So their order is the heap's, however the wheel is tuned.
//
// An event whose timer is stopped or set again stays on its spoke, and is dropped when that comes round.
type wheel struct {
	spokes  [][]event // their number is a power of two, or 0 while the wheel is not in use
	shift   int       // a spoke spans 2^shift nanoseconds
	horizon time.Duration
	parked  int
	soon    []*Timer
	// When it was last tuned, and how many events had fired by then.
	tuned      time.Duration
	firedSince uint64
}

// mark is negative, and is that of no other moment.
func (m moment) mark() int64 { return int64(m.seq | ordinary) }

// IsBusy reports whether thousands of events are pending, whose memory is then unlikely to be in the cache.
func (k *Kernel) IsBusy() bool { return len(k.wheel.spokes) > 0 }

func (w *wheel) takes(m moment) bool { return len(w.spokes) > 0 && m.at >= w.horizon }

func (w *wheel) spokeOf(at time.Duration) *[]event {
	return &w.spokes[int(at>>(w.shift&63))&(len(w.spokes)-1)]
}

func (k *Kernel) park(e event) {
	k.Stop(e.timer)
	spoke := k.wheel.spokeOf(e.at)
	*spoke, e.timer.slot = append(*spoke, e), e.mark()
	k.wheel.parked++
}

// turn fills the empty heap from the next spoke that has events. If a whole turn finds none, the wheel is given up.
func (k *Kernel) turn() {
	w := &k.wheel
	for range w.spokes {
		spoke := w.spokeOf(w.horizon)
		w.horizon += min(1<<w.shift, Never-w.horizon)
		k.unpark(spoke, w.horizon)
		if len(k.heap) > 0 {
			k.announce()
			return
		}
	}
	k.stopWheel()
}

// unpark moves the events before a time from a spoke into the heap. The others are due in a later turn.
func (k *Kernel) unpark(spoke *[]event, before time.Duration) {
	// A loop that does little else has the processor wait for all the timers at once.
	live := 0
	for _, e := range *spoke {
		(*spoke)[live] = e
		if e.timer.slot == e.mark() {
			live++
		}
	}
	later := (*spoke)[:0]
	for _, e := range (*spoke)[:live] {
		switch {
		case e.at >= before && before != Never:
			later = append(later, e)
		case e.timer.slot < 0: // a calendar or a lane may have set it twice for one moment
			k.heap = append(k.heap, e)
			k.rise(len(k.heap)-1, e)
		}
	}
	k.wheel.parked -= len(*spoke) - len(later)
	*spoke = later
}

func (k *Kernel) announce() {
	if w := &k.wheel; k.Soon != nil {
		w.soon = w.soon[:0]
		for i := range k.heap[:min(len(k.heap), 2*eventsPerSpoke)] {
			w.soon = append(w.soon, k.heap[i].timer)
		}
		k.Soon(w.soon)
	}
}

func (k *Kernel) stopWheel() {
	for i := range k.wheel.spokes {
		k.unpark(&k.wheel.spokes[i], Never)
	}
	k.wheel.spokes = nil
}

// tune fits the wheel to the number and the pace of events, from time to time. It is called between events.
func (k *Kernel) tune() {
	w := &k.wheel
	pending, fired := len(k.heap)+w.parked, k.fired-w.firedSince
	if fired < 2*uint64(pending) {
		return
	}
	shift := bits.Len64(uint64(k.now-w.tuned) / fired * eventsPerSpoke / 2)
	spokes := 1 << bits.Len(uint(4*pending/eventsPerSpoke))
	w.tuned, w.firedSince = k.now, k.fired
	fits := len(w.spokes) >= spokes/2 && len(w.spokes) <= 4*spokes && max(shift-w.shift, w.shift-shift) <= 1
	if fits {
		return
	}
	k.stopWheel()
	if len(k.heap) < fewestForWheel {
		return
	}
	w.spokes, w.shift, w.horizon = make([][]event, spokes), shift, k.now>>shift<<shift
	for len(k.heap) > 0 {
		k.park(k.heap[len(k.heap)-1])
	}
}
