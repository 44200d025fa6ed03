package explain

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/finding"
	"github.com/misim/misim/sim/record"
	"github.com/misim/misim/sim/verdict"
)

// recoveries tells of the longest ones from faults that did harm.
func (q *inquiry) recoveries() {
	var starts []time.Duration
	for i := range q.Faults {
		starts = append(starts, q.Faults[i].Start)
	}
	slices.Sort(starts)
	var harmful []int
	for i := range q.Faults {
		f, seconds := &q.Faults[i], q.judged.Recoveries[i].Seconds
		if f.Idle != record.Acted || seconds == nil || f.End == nil && *seconds == 0 {
			continue
		}
		back := f.Settled() + time.Duration(*seconds*1e9)
		// A recovery that another fault interrupts is that one's story.
		next, _ := slices.BinarySearch(starts, max(f.Settled(), f.Start+1))
		interrupted := next < len(starts) && starts[next] < back
		if !interrupted && q.showsHarm(f.Start, max(min(endOf(f), q.End), f.Start+q.judged.Timeline.Step, back)) {
			harmful = append(harmful, i)
		}
	}
	slices.SortStableFunc(harmful, func(a, b int) int {
		longer := cmp.Compare(*q.judged.Recoveries[b].Seconds, *q.judged.Recoveries[a].Seconds)
		return cmp.Or(longer, cmp.Compare(q.Faults[a].Settled(), q.Faults[b].Settled()))
	})
	harmful = slices.CompactFunc(harmful, func(a, b int) bool { return q.Faults[a].Settled() == q.Faults[b].Settled() })
	for _, i := range harmful[:min(len(harmful), mostAlike)] {
		q.recovered(i)
	}
}

// showsHarm reports whether requests of a stretch were hurt, or more of them slow than chance would make.
func (q *inquiry) showsHarm(from, to time.Duration) bool {
	s := q.judged.Timeline.Between(from, to)
	return s.Hurt() > 0 || 20*s.Slow > s.Good
}

func (q *inquiry) recovered(fault int) {
	f, settling, seconds := &q.Faults[fault], q.settling(fault), *q.judged.Recoveries[fault].Seconds
	calm := q.judged.Timeline.UnhurtSince(f.Settled())
	if seconds == 0 && calm > f.Start && f.Settled()-calm >= verdict.Hold {
		relief := finding.Relief{Fault: fault, After: record.Seconds(calm - f.Start), Until: settling.At}
		q.addAt(record.Seconds(calm), f.Service, relief)
		return
	}
	q.addAt(settling.At+seconds, f.Service, finding.Recovery{Settling: settling, Seconds: seconds})
}

func (q *inquiry) settling(fault int) finding.Settling {
	f := &q.Faults[fault]
	s := finding.Settling{
		Fault: fault, At: record.Seconds(f.Settled()), Ended: f.Settled() > f.Start, Lingers: f.Lingers,
	}
	for i := range q.Faults {
		if other := &q.Faults[i]; other.Idle == record.Acted && other.Settled() == f.Settled() {
			s.Together++
		}
	}
	return s
}

// collapse tells of the last fault from which an entry had not come back by the end. Only a run that went on long
// enough, and in which nothing was on the mend, shows that the system does not recover.
func (q *inquiry) collapse() {
	const longEnough = 3 * verdict.Hold
	last := -1
	for i := range q.Faults {
		if q.judged.Recoveries[i].Seconds == nil && (last < 0 || q.Faults[i].Settled() > q.Faults[last].Settled()) {
			last = i
		}
	}
	if last < 0 {
		return
	}
	blamed, lasting := q.blame(last)
	f, entry := &q.Faults[blamed], q.judged.Entry(q.judged.Recoveries[last].Entry)
	t, settled := entry.Timeline, f.Settled()
	aftermath := finding.Aftermath{
		Settling: q.settling(blamed), Entry: entry.Name, Seconds: record.Seconds(q.End - settled),
		After: t.Between(settled, q.End), Calm: entry.Calm, Lasting: lasting,
	}
	// The end was good if more requests in a row were than luck would give.
	calm := t.UnhurtSince(q.End)
	tail, before := t.Between(calm, q.End), t.Between(settled, calm).Success()
	switch {
	case aftermath.After.Usual() == aftermath.After.Requests():
	case tail.Slow == 0 && math.Pow(before, float64(tail.Good)) < 0.001:
		q.addAt(record.Seconds(calm), f.Service, finding.BriefCalm{Settling: aftermath.Settling})
	case q.End-settled < longEnough || q.isMending(t, &q.Faults[last]):
		q.addAt(aftermath.At, f.Service, finding.Unrecovered{Aftermath: aftermath})
	default:
		q.addAt(aftermath.At, f.Service, finding.Collapse{Aftermath: aftermath})
	}
}

// blame returns the fault that explains why an entry did not come back after the last one. If that has ended, the cause
// may be one that has not. It is blamed if things had been as bad under it alone, and left out if they had been well.
// Otherwise the run cannot tell the two apart, and it is returned as lasting.
func (q *inquiry) blame(last int) (blamed int, lasting *int) {
	const margin = 0.05
	if q.Faults[last].End == nil {
		return last, nil
	}
	entry := q.judged.Entry(q.judged.Recoveries[last].Entry)
	after := entry.Timeline.Between(q.Faults[last].Settled(), q.End)
	for i := range q.Faults {
		f := &q.Faults[i]
		lasts := f.End == nil && f.Idle == record.Acted && f.Kind != model.StartFault
		if !lasts || q.judged.Recoveries[i].Seconds != nil {
			continue
		}
		alone := entry.Timeline.Between(f.Start, q.aloneUntil(f))
		chance := 3 * math.Sqrt(0.25/float64(alone.Requests())+0.25/float64(after.Requests()))
		switch {
		case alone.Requests() == 0:
			lasting = &i
		case usualShare(alone) >= entry.Calm.Success-margin:
		case usualShare(after) >= usualShare(alone)-min(chance, 2*margin):
			return i, nil
		default:
			lasting = &i
		}
	}
	return last, lasting
}

// aloneUntil returns when a fault without an end was first joined by one that has an end.
func (q *inquiry) aloneUntil(f *record.Disturbance) time.Duration {
	until := q.End
	for i := range q.Faults {
		if other := &q.Faults[i]; other.Idle == record.Acted && other.End != nil && *other.End >= f.Start {
			until = min(until, max(other.Start, f.Start))
		}
	}
	return until
}

func usualShare(s verdict.Slot) float64 { return float64(s.Usual()) / float64(s.Requests()) }

// isMending reports whether things were getting better as the run ended: instances were on their way, the open calls
// were becoming fewer, or clearly more requests were good in the last third of the time since a fault than before.
func (q *inquiry) isMending(t *verdict.Timeline, f *record.Disturbance) bool {
	since := f.Settled()
	third := (q.End - since) / 3
	middle, last := t.Between(since+third, since+2*third), t.Between(since+2*third, q.End)
	chance := 3 * math.Sqrt(0.25/float64(middle.Requests())+0.25/float64(last.Requests()))
	first, second, end := q.openAt(since+third), q.openAt(since+2*third), q.openAt(q.End)
	isOver := f.End != nil || !f.Lingers
	drains := isOver && end < second && second < first && end < first-3*math.Sqrt(first)
	return q.Starting || drains || last.Success() > middle.Success()+chance
}

// openAt returns the open calls at the first look from a time on.
func (q *inquiry) openAt(at time.Duration) float64 {
	if len(q.OpenCalls) == 0 {
		return 0
	}
	i := sort.Search(len(q.OpenCalls), func(i int) bool { return q.OpenCalls[i].At >= at })
	return float64(q.OpenCalls[min(i, len(q.OpenCalls)-1)].N)
}
