package patterns

import (
	"time"

	"github.com/misim/misim/model"
)

// timeBuckets is how many parts a time window has. It moves on by one part at a time, as Hystrix's does.
const timeBuckets = 10

type outcomes struct{ calls, failed, slow int32 }

func (o *outcomes) add(p outcomes) {
	*o = outcomes{o.calls + p.calls, o.failed + p.failed, o.slow + p.slow}
}

func (o *outcomes) remove(p outcomes) { o.add(outcomes{-p.calls, -p.failed, -p.slow}) }

// A window sums the outcomes of the last stretch of time, or of the last calls.
// Both are a ring of buckets: one for each part of the time, or for each call.
type window struct {
	total, newest outcomes
	until         time.Duration // when the newest bucket ends
	width         time.Duration // 0 in a count window
	older         []outcomes
	oldest, room  int // older grows until it holds room buckets
}

func newWindow(config *model.Breaker) window {
	if config.WindowSize != nil {
		return window{room: *config.WindowSize - 1}
	}
	return window{room: timeBuckets - 1, width: max(config.RollingWindow.Std()/timeBuckets, 1)}
}

func (w *window) add(now time.Duration, o outcomes) {
	switch {
	case now < w.until:
	case w.width == 0:
		w.shift()
	default:
		passed := (now-w.until)/w.width + 1
		for range min(passed, timeBuckets) {
			w.shift()
		}
		w.until += passed * w.width
	}
	w.newest.add(o)
	w.total.add(o)
}

// shift begins a new bucket and forgets the oldest.
func (w *window) shift() {
	forgotten := w.newest
	switch {
	case len(w.older) < w.room:
		forgotten, w.older = outcomes{}, append(w.older, w.newest)
	case w.room > 0:
		forgotten, w.older[w.oldest] = w.older[w.oldest], w.newest
		w.oldest = (w.oldest + 1) % len(w.older)
	}
	w.total.remove(forgotten)
	w.newest = outcomes{}
}

func (w *window) clear() {
	clear(w.older)
	w.total, w.newest = outcomes{}, outcomes{}
}
