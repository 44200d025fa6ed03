package engine

import (
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/record"
)

// A queue holds the messages for an operation. It outlives every instance.
type queue struct {
	run         *run
	route       *route
	config      model.Consumer
	concurrency int
	counts      record.Queue

	fresh   kernel.Ring[batch]
	again   kernel.Ring[redelivery]
	waiting int64 // in both
	timer   kernel.Timer
	// oldestOpen is the age of the oldest message that is being worked on, as of the last noteQueues.
	oldestOpen time.Duration
	free       kernel.Ring[*instance] // the consumers with room for a message, in the order of their turns

	peaks []*queuePeaks // the first is of the whole run
	waits waitWatch
	// usualWork is the longest that a consumer took before any fault, or 0 if none had finished.
	usualWork time.Duration
}

// A batch is messages published at nearly one time.
type batch struct {
	published time.Duration
	messages  int64
}

type redelivery struct {
	published, due time.Duration
	deliveries     int32
}

func (q *queue) hasRoom() bool {
	return q.config.Size == nil || q.counts.Backlog < int64(*q.config.Size)
}

func (q *queue) publish() {
	now := q.run.Now()
	// A message joins the last batch if that makes it older by a thousandth of the
	// oldest one's age at most, so a backlog's memory grows with the log of its age.
	if q.fresh.Len() > 0 && (now-q.fresh.Last().published) <= (now-q.fresh.First().published)/1000 {
		q.fresh.Last().messages++
	} else {
		q.fresh.Push(batch{now, 1})
	}
	q.counts.Published++
	q.counts.Backlog++
	q.addWaiting(1)
	q.note(0)
	q.wake()
}

// wake has the queue look for free consumers, at the top of an event of its own.
func (q *queue) wake() {
	if q.waiting > 0 {
		q.run.After(&q.timer, 0)
	}
}

func (q *queue) addWaiting(n int64) {
	q.waits.update(q.run.Now(), q.waiting > 0, q.waiting+n > 0)
	q.waiting += n
}

// Fire delivers messages while there are consumers for them, redeliveries first.
func (q *queue) Fire() {
	r := q.run
	q.note(0)
	for !r.Halted() {
		due := q.again.Len() > 0 && q.again.First().due <= r.Now()
		if !due && q.fresh.Len() == 0 {
			if q.again.Len() > 0 {
				r.At(&q.timer, q.again.First().due)
			}
			return
		}
		at := q.takeConsumer()
		if at == nil {
			return
		}
		c := r.newCall(nil, q.route, attemptRole)
		c.furnish()
		if due {
			c.sent, c.laps = q.again.First().published, q.again.First().deliveries+1
			q.again.Drop()
			q.counts.Redelivered++
		} else {
			c.sent, c.laps = q.fresh.First().published, 1
			q.fresh.First().messages--
			if q.fresh.First().messages == 0 {
				q.fresh.Drop()
			}
		}
		q.addWaiting(-1)
		c.target.attempts++
		c.flags |= isDispatched
		c.assign(at)
		r.depart(c)
	}
}

// takeConsumer gives a message to the consumer whose turn it is, if any has room.
func (q *queue) takeConsumer() *instance {
	for q.free.Len() > 0 {
		at := *q.free.First()
		q.free.Drop()
		if at.state != running {
			continue
		}
		*q.consuming(at)++
		if *q.consuming(at) < q.concurrency {
			q.free.Push(at)
		}
		return at
	}
	return nil
}

func (q *queue) consuming(at *instance) *int { return &at.operations[q.route.target.slot].consuming }

// regroup follows a change to the instances of the consuming service.
func (q *queue) regroup() {
	q.free.Clear()
	s := q.route.service
	consumers := s.instances // ready or not
	if s.fleet.hasPrimary {
		consumers = s.routable
	}
	for _, at := range consumers {
		if *q.consuming(at) < q.concurrency {
			q.free.Push(at)
		}
	}
	q.wake()
}

func (q *queue) ended(c *call) {
	if *q.consuming(c.instance) == q.concurrency {
		q.free.Push(c.instance)
	}
	*q.consuming(c.instance)--
	q.note(q.run.Now() - c.sent)
	switch limit := q.config.Deliveries; {
	case c.result.status != failed:
		q.counts.Consumed++
		q.counts.Backlog--
	case limit != nil && int(c.laps) >= *limit:
		q.counts.Dead++
		q.counts.Backlog--
		for _, p := range q.peaks {
			if p.covers(q.run.Now()) {
				p.Dead++
			}
		}
	default:
		q.again.Push(redelivery{c.sent, q.run.Later(q.config.Redelivery.Std()), c.laps})
		q.addWaiting(1)
	}
	q.wake()
}
