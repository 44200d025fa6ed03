package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// An inquiry turns what a run measured into findings. A sentence says what came
// before what, and never that one caused the other: the run does not measure that.
type inquiry struct {
	*run
	summary *Summary
	found   []Finding
}

func (r *run) findings(s *Summary) []Finding {
	q := inquiry{run: r, summary: s, found: []Finding{}}
	q.impact()
	q.overload()
	q.slowdown()
	q.backlogs()
	// Busy CPUs, retries and open breakers are findings only in a run in which something came of them.
	if len(q.found) == 0 && s.Passed() {
		return q.found
	}
	q.saturation()
	q.roots()
	q.pools()
	q.amplification()
	q.openBreakers()
	q.coldCaches()
	q.recoveries()
	order := []string{"impact", "wrong", "collapse", "overload", "saturation", "root", "latency", "pool", "cache", "amplification", "breaker", "backlog", "recovery"}
	slices.SortStableFunc(q.found, func(a, b Finding) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return q.found
}

// add records a finding. at is NaN if it concerns no time.
func (q *inquiry) add(kind, service string, at float64, text string) {
	q.found = append(q.found, Finding{kind, text + ".", service, known(at)})
}

func (q *inquiry) impact() {
	total, impact := &q.summary.Total, &q.summary.Impact
	if total.Wrong > 0 {
		q.add("wrong", "", nan, fmt.Sprintf("%s of %s got a wrong answer and no error", count(total.Wrong), plural(total.Sent, "request")))
	}
	if impact.Hurt == 0 {
		return
	}
	var parts []string
	for i, n := range []int64{total.Failed, total.Degraded, total.Overdue} {
		if n > 0 {
			parts = append(parts, count(n)+[]string{" failed", " degraded", " still unanswered after 10 s"}[i])
		}
	}
	from, to := impact.Periods[0].From, impact.Periods[len(impact.Periods)-1].To
	when := fmt.Sprintf("between %s and %s", moment(from), moment(to))
	if len(impact.Periods) > 1 {
		when = fmt.Sprintf("in %d periods %s, %s in all", len(impact.Periods), when, duration(impact.Seconds))
	}
	verb := "were"
	if impact.Hurt == 1 {
		verb = "was"
	}
	q.add("impact", "", from, fmt.Sprintf("%s of %s (%s) %s hurt, %s: %s",
		count(impact.Hurt), plural(total.Sent, "request"), percent(impact.Share), verb, when, list(parts)))
}

func (q *inquiry) overload() {
	const shown = 3
	offered := func(s *service) float64 { return q.summary.Services[s.name].Offered }
	overloaded := slices.DeleteFunc(slices.Clone(q.services), func(s *service) bool {
		return offered(s) <= 1 || s.config.Autoscaler != nil || s.config.Instances == 0
	})
	slices.SortStableFunc(overloaded, func(a, b *service) int { return cmp.Compare(offered(b), offered(a)) })
	for i, s := range overloaded[:min(len(overloaded), shown)] {
		text := fmt.Sprintf("%s is overloaded before any fault: the load asks %.0f %% of its CPU", s.name, 100*offered(s))
		if len(q.faults) == 0 {
			text = strings.Replace(text, " before any fault", "", 1)
		}
		if more := len(overloaded) - shown; i == shown-1 && more > 0 {
			text += ". The same goes for " + plural(int64(more), "more service")
		}
		q.add("overload", s.name, nan, text)
	}
}

func (q *inquiry) saturation() {
	saturated := slices.DeleteFunc(slices.Clone(q.services), func(s *service) bool { return s.history.saturated == 0 })
	if len(saturated) == 0 {
		return
	}
	slices.SortStableFunc(saturated, func(a, b *service) int {
		return cmp.Or(cmp.Compare(a.history.first.from, b.history.first.from), cmp.Compare(b.history.saturated, a.history.saturated))
	})
	s, first := saturated[0], ""
	if len(saturated) > 1 {
		first = " first"
	}
	from := s.history.first.from
	text := fmt.Sprintf("%s saturated%s, at %s%s: its CPU was at 95 %% or more for %s of the run",
		s.name, first, moment(seconds(from)), q.precedent(from, q.historyStep()), duration(seconds(s.history.saturated)))
	var others []string
	for _, o := range saturated[1:min(len(saturated), 4)] {
		others = append(others, o.name+" at "+moment(seconds(o.history.first.from)))
	}
	if more := len(saturated) - 1 - len(others); more > 0 {
		others = append(others, count(int64(more))+" more")
	}
	q.add("saturation", s.name, seconds(from), text+suffix(". So did ", list(others)))
}

// precedent names the last fault that began before a moment, which is known to within a slack.
func (q *inquiry) precedent(at, slack time.Duration) string {
	last := -1
	for i, f := range q.faults {
		if f.touched && f.Time.Std() < at+max(slack, 1) && (last < 0 || f.Time >= q.faults[last].Time) {
			last = i
		}
	}
	if last < 0 {
		return ""
	}
	f := &q.summary.Faults[last]
	if gap := seconds(at) - f.Time; gap >= 0.05 {
		return fmt.Sprintf(", %s after the %s began", moment(gap), f.Text)
	}
	return ", as the " + f.Text + " began"
}

// rootWords says what became of requests at a service, for each cause.
var rootWords = map[Cause]string{
	Killed: "were open on an instance of %s when it was killed", Unavailable: "found no instance of %s",
	Rejected: "were rejected by %s", RateLimited: "were refused by the rate limiter of %s", Shed: "waited too long in a queue of %s",
	Timeout: "timed out waiting for %s", Cancelled: "were dropped by %s as too late", BreakerOpen: "were refused by an open breaker for %s",
	Bulkhead: "were refused by a full bulkhead for %s", Pool: "got no connection to %s", Error: "got an error from %s",
	IO: "met an I/O error in %s", Network: "lost their connection to %s", CacheMiss: "missed the cache of %s",
}

func (q *inquiry) roots() {
	total := &q.summary.Total
	for i, root := range total.Roots[:min(len(total.Roots), 2)] {
		n := root.Failed + root.Degraded
		if share := float64(n) / float64(total.Failed+total.Degraded); i == 0 || share >= 0.1 {
			q.add("root", root.Service, nan, fmt.Sprintf("%s of the failed and degraded requests (%s) "+rootWords[root.Cause], percent(share), count(n), root.Service))
		}
	}
}

// slowdown finds the fault during which answers were slowest, if they took at least twice as long as before any.
func (q *inquiry) slowdown() {
	const enough = 20
	first, _ := q.disturbances()
	before := q.timeline.between(0, first)
	worst, slowest := -1, 2*before.mean()
	for i, f := range q.faults {
		during := q.timeline.between(f.Time.Std(), f.ended)
		if f.touched && before.succeeded >= enough && during.succeeded >= enough && during.mean() > slowest {
			worst, slowest = i, during.mean()
		}
	}
	if worst >= 0 {
		f, when := &q.summary.Faults[worst], "during"
		if f.Duration == nil {
			when = "after"
		}
		q.add("latency", f.Service, f.Time, fmt.Sprintf("The mean response time was %s %s the %s, against %s before any fault",
			duration(slowest), when, f.Text, duration(before.mean())))
	}
}

func (q *inquiry) recoveries() {
	const shown = 3
	var harmful []*Fault
	for i, f := range q.faults {
		if during := q.timeline.between(f.Time.Std(), min(f.ended, q.end)+q.timeline.step); f.touched && (during.hurt() > 0 || q.summary.Faults[i].Recovery != nil && *q.summary.Faults[i].Recovery > 0) {
			harmful = append(harmful, &q.summary.Faults[i])
		}
	}
	if len(harmful) == 0 {
		return
	}
	q.collapse()
	harmful = slices.DeleteFunc(harmful, func(f *Fault) bool { return f.Recovery == nil || f.Duration == nil && *f.Recovery == 0 })
	slices.SortStableFunc(harmful, func(a, b *Fault) int { return cmp.Compare(*b.Recovery, *a.Recovery) })
	for _, f := range harmful[:min(len(harmful), shown)] {
		at, event := f.Time, "began"
		if f.Duration != nil && f.Time+*f.Duration < q.summary.Duration {
			at, event = f.Time+*f.Duration, "ended"
		}
		when := moment(*f.Recovery) + " after"
		if *f.Recovery == 0 {
			when = "as soon as"
		}
		q.add("recovery", f.Service, at+*f.Recovery, fmt.Sprintf("Success was back at its earlier level %s the %s %s at %s", when, f.Text, event, moment(at)))
	}
}

// collapse says so if the system stayed down after the last fault, in a run that went on long enough to tell.
func (q *inquiry) collapse() {
	first, last := q.disturbances()
	i := slices.IndexFunc(q.faults, func(f *fault) bool { return f.touched && f.settled() == last })
	after := q.timeline.between(last, q.end)
	if f := &q.summary.Faults[i]; f.Recovery == nil && q.end-last >= recoveryHold && after.sent > 0 {
		event := "began"
		if q.faults[i].ended == last {
			event = "ended"
		}
		text := fmt.Sprintf("The system did not recover: after the %s %s at %s, %s of requests succeeded",
			f.Text, event, moment(seconds(last)), percent(float64(after.succeeded)/float64(after.sent)))
		if before := q.timeline.between(0, first); before.sent > 0 {
			text += ", against " + percent(float64(before.succeeded)/float64(before.sent)) + " before any fault"
		}
		q.add("collapse", f.Service, seconds(last), text)
	}
}

// list joins words as in "a, b and c".
func list(words []string) string {
	if n := len(words); n > 1 {
		return strings.Join(words[:n-1], ", ") + " and " + words[n-1]
	}
	return strings.Join(words, "")
}
