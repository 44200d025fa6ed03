package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/misim/misim/sim/internal/stats"
	"github.com/misim/misim/sim/record"
)

// What tracing may spend, in spans: at once, spread over the run, and each time that it has missed a new kind of
// failure.
const (
	traceBurst, traceSpread, traceHunt = 4000, 12_000, 1000
	mostHunts                          = 6
	mostSpans                          = 200 // in one trace
)

// A tracer records a bounded sample of requests. It only watches: it draws no random number and sets no timer.
type tracer struct {
	run      *run
	off      bool
	credit   int // beyond what the spread has earned
	hunts    int
	earnedAt time.Duration // before this, there is no credit
	// One succeeded request for each eighth of an octave of latency, the slowest, and one for each way of going wrong.
	byLatency map[int]*trace
	slowest   *trace
	byResult  map[result]*trace
}

type trace struct {
	record.Trace
	tracer *tracer
	root   span // stands for the user
	spans  int
	over   bool
}

type span struct {
	record.Span
	trace    *trace
	children []*span
	ended    *float64 // nil while its caller waits
}

// begin returns the root of a trace for a request that is being sent, or nil if it goes untraced.
func (t *tracer) begin(e *entry) *span {
	if t.off || t.run.Now() < t.earnedAt || e.probe != nil {
		return nil
	}
	return &t.newTrace(e, t.run.Now()).root
}

func (t *tracer) newTrace(e *entry, start time.Duration) *trace {
	tr := &trace{tracer: t, Trace: record.Trace{Entry: e.operation.fullName(), Start: record.Seconds(start)}}
	tr.root.trace, tr.root.Depth = tr, -1
	return tr
}

func (t *tracer) earn(spans int) {
	t.credit += spans
	t.earnedAt = max(t.run.warmup, time.Duration(min(-float64(t.credit)/traceSpread, 1)*float64(t.run.end)))
}

// child returns the span of a new attempt below s, or nil if the trace is over or full.
func (s *span) child(c *call) *span {
	tr, op := s.trace, c.target
	if tr.over || tr.spans == mostSpans {
		tr.Partial = tr.Partial || !tr.over
		return nil
	}
	tr.spans++
	tr.tracer.earn(-1)
	child := &span{trace: tr, Span: record.Span{
		Service: op.service.name, Operation: op.name, Depth: s.Depth + 1, Instance: -1, Attempt: 1,
		Fallback: c.route.isFallback, Start: record.Seconds(c.sent), Outcome: record.Unfinished,
	}}
	if e := c.attemptOf(); e != nil {
		child.Attempt, child.Hedge = e.attempts, e.copies > 1
	}
	s.children = append(s.children, child)
	return child
}

// stamp sets one of a span's times, the first time that it is asked to while the request lasts.
func (s *span) stamp(field **float64, now time.Duration) {
	if !s.trace.over && *field == nil {
		*field = new(record.Seconds(now))
	}
}

func (s *span) arrive(now time.Duration)  { s.stamp(&s.Arrived, now) }
func (s *span) work(now time.Duration)    { s.stamp(&s.Working, now) }
func (s *span) abandon(now time.Duration) { s.stamp(&s.ended, now) }

func (s *span) assign(now time.Duration, to *instance) {
	s.Instance = int(to.Number)
	s.stamp(&s.Departed, now)
}

// inject notes the delay that faults add to the call on its way or, once it has been answered, to the answer.
func (s *span) inject(delay time.Duration) {
	switch {
	case s.trace.over:
	case s.Answered == nil:
		s.InjectedOut = record.Seconds(delay)
	default:
		s.InjectedBack = record.Seconds(delay)
	}
}

func (s *span) answer(now time.Duration, c *call) {
	if !s.trace.over && s.Answered == nil {
		s.Answered = new(record.Seconds(now))
		s.Delay, s.Demand = record.Seconds(c.waits.delay), record.Seconds(c.spent.work)
	}
}

func (s *span) end(now time.Duration, how result) {
	if s.trace.over || s.ended != nil {
		return
	}
	s.ended, s.Outcome = new(record.Seconds(now)), how.status
	if how.status != succeeded {
		s.Cause = how.cause.name()
	} else if how.missed {
		s.Cause = record.CacheMiss
	}
}

// end takes a request that was traced or has gone wrong, and keeps it if it is the first or the best of its kind.
func (t *tracer) end(e *entry, root *call) {
	how, now := result{status: root.result.status, cause: root.result.cause, origin: root.result.origin}, t.run.Now()
	if t.off || e.probe != nil {
		return
	}
	kept := t.byResult[how]
	var tr *trace
	switch {
	case root.isTraced():
		tr = root.span.trace
	case kept != nil:
		return
	default: // all that is known of it is its end, so look more closely for a while
		tr = t.newTrace(e, root.sent)
		tr.root.child(&call{route: root.route, target: root.target, sent: root.sent}).end(now, how)
		tr.Partial = true
		t.hunts++
		if t.hunts <= mostHunts {
			t.earn(traceHunt)
		}
	}
	tr.over, tr.End, tr.Outcome = true, record.Seconds(now), how.status
	if how.status != succeeded {
		tr.Origin, tr.Cause = t.run.services[how.origin].name, how.cause.name()
		if kept == nil || kept.Partial && kept.spans == 1 {
			t.byResult[how] = tr
		}
		return
	}
	t.byLatency[stats.Bucket(now-root.sent)>>4] = tr
	if t.slowest == nil || tr.took() > t.slowest.took() {
		t.slowest = tr
	}
}

func (tr *trace) took() float64 { return tr.End - tr.Start }

// traces returns the sampled request nearest to the median, the slowest, and one for the commonest failure and
// degradation.
func (t *tracer) traces(total *tally) []record.Trace {
	var traces []record.Trace
	if t.slowest != nil {
		median := total.latency[succeeded].Quantile(0.5, 0)
		typical := t.byLatency[slices.MinFunc(slices.Sorted(maps.Keys(t.byLatency)), func(a, b int) int {
			return cmp.Compare(math.Abs(t.byLatency[a].took()-median), math.Abs(t.byLatency[b].took()-median))
		})]
		traces = append(traces, typical.flatten("typical"), t.slowest.flatten("slow"))
	}
	ways := slices.SortedFunc(maps.Keys(t.byResult), func(a, b result) int {
		byNumber := cmp.Compare(total.roots[b], total.roots[a])
		return cmp.Or(byNumber, cmp.Compare(a.origin, b.origin), cmp.Compare(a.cause, b.cause))
	})
	for _, wanted := range []record.Outcome{failed, degraded} {
		if i := slices.IndexFunc(ways, func(how result) bool { return how.status == wanted }); i >= 0 {
			traces = append(traces, t.byResult[ways[i]].flatten(wanted.String()))
		}
	}
	return traces
}

func (tr *trace) flatten(kind string) record.Trace {
	flat := tr.Trace
	flat.Kind = kind
	var walk func(*span)
	walk = func(parent *span) {
		for _, s := range parent.children {
			s.End = *cmp.Or(s.ended, &tr.End)
			flat.Spans = append(flat.Spans, s.Span)
			walk(s)
		}
	}
	walk(&tr.root)
	return flat
}
