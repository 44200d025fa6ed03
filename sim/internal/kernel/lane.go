package kernel

import "time"

// A Ticket stands for one place in a Lane. The zero Ticket holds no place.
type Ticket struct{ seq uint64 }

// Cancel gives up the ticket's place, if it has one.
func (t *Ticket) Cancel() { t.seq = 0 }

// A Lane holds events that all wait equally long. They expire in the order in
// which they were added, so a ring serves where the heap would cost log n, and
// cancelling one, the fate of nearly every timeout, is a single store.
type Lane[T comparable] struct {
	kernel *Kernel
	wait   time.Duration
	expire func(T)
	timer  Timer
	places Ring[place[T]]
	// Soon may be set, and is to a lane's values what Kernel.Soon is to timers.
	Soon func([]T)
	soon []T // what it was last shown, less one for each that has expired since
}

type place[T comparable] struct {
	moment
	ticket *Ticket
	value  T
}

// NewLane returns a lane that calls expire with each value, wait after it was added.
func NewLane[T comparable](k *Kernel, wait time.Duration, expire func(T)) *Lane[T] {
	l := &Lane[T]{kernel: k, wait: wait, expire: expire}
	l.timer.Handler = l
	return l
}

// Add puts value in the lane, cancelling the ticket's earlier place.
func (l *Lane[T]) Add(ticket *Ticket, value T) {
	m := l.kernel.reserve(l.wait)
	ticket.seq = m.seq
	if l.places.IsFull() {
		l.dropCancelled()
	}
	l.places.Push(place[T]{m, ticket, value})
	if !l.timer.IsSet() {
		l.kernel.set(&l.timer, m)
	}
}

func (l *Lane[T]) dropCancelled() {
	for l.places.Len() > 0 {
		if p := l.places.First(); p.ticket.seq == p.seq {
			return
		}
		l.places.Drop()
	}
}

// Fire expires the first place if it is due. The timer may have been set for a
// place that has since been cancelled.
func (l *Lane[T]) Fire() {
	l.dropCancelled()
	if l.places.Len() == 0 {
		return
	}
	first := *l.places.First()
	if first.moment != l.kernel.heap[0].moment {
		l.kernel.set(&l.timer, first.moment)
		return
	}
	if l.kernel.IsBusy() && l.Soon != nil {
		l.announce()
	}
	first.ticket.Cancel()
	l.places.Drop()
	if l.places.Len() > 0 {
		l.kernel.set(&l.timer, l.places.First().moment)
	}
	l.expire(first.value)
}

func (l *Lane[T]) announce() {
	if len(l.soon) == 0 {
		for i := range min(l.places.Len(), eventsPerSpoke) {
			if p := l.places.At(i); p.ticket.seq == p.seq {
				l.soon = append(l.soon, p.value)
			}
		}
		l.Soon(l.soon)
	}
	l.soon = l.soon[:len(l.soon)-1]
}
