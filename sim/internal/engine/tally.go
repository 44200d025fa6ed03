package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/misim/misim/sim/internal/stats"
	"github.com/misim/misim/sim/record"
)

// A tally sums up requests.
type tally struct {
	sent, wrong                           int64
	latency                               [3]stats.Histogram // by status
	work, queued, delay, network, backoff float64            // of succeeded requests
	roots                                 map[result]int64
}

func (t *tally) note(took time.Duration, root *call) {
	how := root.result
	t.latency[how.status].Add(took)
	if how.wrong {
		t.wrong++
	}
	if how.status != succeeded {
		t.addRoot(result{status: how.status, cause: how.cause, origin: how.origin}, 1)
		return
	}
	t.work += float64(root.spent.work)
	t.queued += float64(root.spent.queued)
	if root.has(hasWaited) {
		t.delay += float64(root.waits.delay)
		t.network += float64(root.waits.network)
		t.backoff += float64(root.waits.backoff)
	}
}

func (t *tally) addRoot(how result, n int64) {
	if t.roots == nil {
		t.roots = map[result]int64{}
	}
	t.roots[how] += n
}

func (t *tally) merge(o *tally) {
	t.sent, t.wrong = t.sent+o.sent, t.wrong+o.wrong
	t.work, t.queued, t.delay = t.work+o.work, t.queued+o.queued, t.delay+o.delay
	t.network, t.backoff = t.network+o.network, t.backoff+o.backoff
	for i := range t.latency {
		t.latency[i].Merge(&o.latency[i])
	}
	for how, n := range o.roots {
		t.addRoot(how, n)
	}
}

func (t *tally) outcomes() record.Outcomes {
	o := record.Outcomes{
		Sent: t.sent, Succeeded: t.latency[succeeded].Count(),
		Degraded: t.latency[degraded].Count(), Failed: t.latency[failed].Count(),
	}
	o.Unfinished = o.Sent - o.Succeeded - o.Degraded - o.Failed
	return o
}

func (t *tally) record(services []*service) record.Requests {
	e := record.Endings{
		Wrong: t.wrong, Failures: map[record.Cause]int64{}, Roots: t.recordRoots(services),
		Latency:         latencyOf(&t.latency[succeeded]),
		DegradedLatency: latencyOf(&t.latency[degraded]),
		FailedLatency:   latencyOf(&t.latency[failed]),
	}
	for _, root := range e.Roots {
		if root.Failed > 0 {
			e.Failures[root.Cause] += root.Failed
		}
	}
	if e.Latency != nil {
		mean := func(sum float64) float64 { return record.Rounded(sum / float64(t.latency[succeeded].Count()) / 1e9) }
		e.Time = &record.Breakdown{
			CPU: mean(t.work), Queue: mean(t.queued), Delay: mean(t.delay),
			Network: mean(t.network), Backoff: mean(t.backoff),
			Dependencies: max(record.Rounded(e.Latency.Mean-mean(t.work+t.queued+t.delay+t.network+t.backoff)), 0),
		}
	}
	return record.Requests{Outcomes: t.outcomes(), Endings: e}
}

func (t *tally) recordRoots(services []*service) []record.Root {
	roots := []record.Root{}
	for how := range t.roots {
		asFailed, asDegraded := how, how
		asFailed.status, asDegraded.status = failed, degraded
		if how.status == failed || t.roots[asFailed] == 0 {
			roots = append(roots, record.Root{
				Service: services[how.origin].name, Cause: how.cause.name(),
				Failed: t.roots[asFailed], Degraded: t.roots[asDegraded],
			})
		}
	}
	slices.SortFunc(roots, func(a, b record.Root) int {
		byNumber := cmp.Compare(b.Failed+b.Degraded, a.Failed+a.Degraded)
		return cmp.Or(byNumber, cmp.Compare(a.Service, b.Service), cmp.Compare(a.Cause, b.Cause))
	})
	return roots
}

func latencyOf(h *stats.Histogram) *record.Latency {
	if h.Count() == 0 {
		return nil
	}
	at := func(rank float64) float64 { return h.Quantile(rank, 0) }
	return &record.Latency{
		Mean: record.Rounded(h.Mean()), Max: h.Max(),
		P50: at(0.5), P90: at(0.9), P95: at(0.95), P99: at(0.99), P999: at(0.999),
	}
}
