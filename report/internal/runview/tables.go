package runview

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
)

// This file holds the tables that the page and the brief share.

// troubleCell returns a count that stands out unless it is zero.
func troubleCell(n int64, tone text.Tone) text.Cell {
	if n == 0 {
		tone = text.Muted
	}
	return text.Whole(n).Toned(tone)
}

// LoadCell returns a utilisation with a bar.
func LoadCell(share float64) text.Cell {
	cell := text.Figure(share, text.Load)
	cell.Bar = share
	if share >= saturatedCPU {
		cell.Tone = text.Bad
	}
	return cell
}

// latencyOf returns the response times of succeeded requests, which are NaN if there were none.
func latencyOf(e *sim.Entry) record.Latency {
	if e.Latency == nil {
		none := math.NaN()
		return record.Latency{Mean: none, P50: none, P90: none, P95: none, P99: none, P999: none, Max: none}
	}
	return *e.Latency
}

// requestTable has a row for each of some entry operations or classes, and one for the total unless that is nil.
func requestTable(head string, names []string, requests map[string]sim.Entry, total *sim.Entry) text.Table {
	t := text.Table{Head: []string{
		head, "Sent", "Succeeded", "Degraded", "Failed", "Unfinished", "Late", "Wrong", "Mean", "p50", "p95", "p99",
	}}
	add := func(name string, e sim.Entry) {
		l := latencyOf(&e)
		t.Add(text.Word(name), text.Whole(e.Sent), text.Whole(e.Succeeded), troubleCell(e.Degraded, text.Warn),
			troubleCell(e.Failed, text.Bad), troubleCell(e.Unfinished, ""), troubleCell(e.Late, text.Bad),
			troubleCell(e.Wrong, text.Bad), text.Figure(l.Mean, text.Seconds), text.Figure(l.P50, text.Seconds),
			text.Figure(l.P95, text.Seconds), text.Figure(l.P99, text.Seconds))
	}
	for _, name := range names {
		add(name, requests[name])
	}
	if total != nil {
		add("All", *total)
	}
	t.DropBlank("Degraded", "Unfinished", "Late", "Wrong")
	return t
}

// entryTable has a row for each of the given entry operations, and one for all if there are several.
func (r *review) entryTable(names []string) text.Table {
	if len(r.entries) > 1 {
		return requestTable("Entry", names, r.Entries, &r.Total)
	}
	return requestTable("Entry", names, r.Entries, nil)
}

// classTable has the classes with the most hurt requests, and a note if there are more.
func (r *review) classTable(most int) (t text.Table, leftOut string) {
	names := mostHurtFirst(r.Classes)
	return requestTable("Class", view.UpTo(names, most), r.Classes, nil), view.LeftOut(len(names), most, "classes")
}

func (r *review) serviceTable(services []*reviewedService) text.Table {
	t := text.Table{Head: []string{
		"Service", "Health", "CPU", "Peak", "Offered", "Throttled", "Instances", "Restarts", "Calls", "Failures",
	}}
	for _, s := range services {
		name := text.Word(s.config.Name)
		if s.detailed {
			name = s.cell()
		}
		offered := text.Figure(s.Offered, text.Load)
		if s.Offered > 1 {
			offered.Tone = text.Bad
		}
		instances := text.Figure(s.Instances, text.Number)
		instances.Text = s.instanceRange()
		failures := troubleCell(allFailures(s.Failures), "")
		failures.Hint = causesText(s.Failures)
		health := text.Word(s.state).Toned(s.tone)
		if s.tone == text.Good { // so that the others stand out
			health.Tone = text.Muted
		}
		throttled := text.Figure(s.Throttled, text.Load)
		if s.isThrottled() {
			throttled.Tone = text.Warn
		}
		t.Add(name, health, LoadCell(s.Utilization), text.Figure(s.PeakUtilization, text.Load), offered, throttled,
			instances, troubleCell(s.Restarts, text.Warn), text.Whole(s.Attempts), failures)
	}
	t.DropBlank("Throttled", "Restarts", "Failures")
	return t
}

// instanceRange writes how many instances ran: "3" or "1–3".
func (s *reviewedService) instanceRange() string {
	if s.MinInstances < s.MaxInstances {
		return text.Count(s.MinInstances) + "–" + text.Count(s.MaxInstances)
	}
	return text.Count(s.MaxInstances)
}

// queueNames returns the names of the queues, the longest first.
func (r *review) queueNames() []string {
	names := slices.Sorted(maps.Keys(r.Queues))
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(r.Queues[b].MaxBacklog, r.Queues[a].MaxBacklog)
	})
	return names
}

func (r *review) queueTable() text.Table {
	t := text.Table{Head: []string{
		"Queue", "Published", "Consumed", "Redelivered", "Dead", "Refused", "Left", "Peak", "Oldest", "Drained in",
	}}
	for _, name := range r.queueNames() {
		q := r.Queues[name]
		t.Add(text.Word(name).Linked("#"+r.owners[name].id), text.Whole(q.Published), text.Whole(q.Consumed),
			troubleCell(q.Redelivered, ""), troubleCell(q.Dead, text.Bad), troubleCell(q.Refused, text.Bad),
			text.Whole(q.Backlog), text.Whole(q.MaxBacklog), text.Figure(q.MaxAge, text.Seconds), waitCell(q.Drain))
	}
	t.DropBlank("Redelivered", "Dead", "Refused", "Drained in")
	return t
}

// waitCell returns the time until something came, which is absent if it never did.
func waitCell(seconds *float64) text.Cell {
	if seconds == nil {
		return text.Cell{
			Text: "never", IsFigure: true, Value: math.Inf(1), Tone: text.Bad, Hint: "Not before the run ended",
		}
	}
	return text.Figure(*seconds, text.Seconds)
}

func (r *review) cacheTable() text.Table {
	t := text.Table{Head: []string{"Cache", "Look-ups", "Misses", "Hit rate", "When warm"}}
	for _, s := range r.services {
		for _, config := range s.config.Operations {
			if config.Cache != nil {
				name := s.operation(config.Name)
				op := r.Operations[name]
				t.Add(text.Word(name).Linked("#"+s.id), text.Whole(op.Completed), text.Whole(op.Misses),
					text.Figure(1-ratio(op.Misses, op.Completed), text.Percent),
					text.Figure(float64(config.Cache.HitRate), text.Percent))
			}
		}
	}
	return t
}

// poolTable has a row for each service to which callers hold pools, since that is where their failures are counted.
func (r *review) poolTable() text.Table {
	callers := map[string][]string{}
	for _, s := range r.services {
		for _, pool := range s.config.Pools {
			callers[pool.Service] = append(callers[pool.Service], s.config.Name+": "+text.Count(pool.Size))
		}
	}
	t := text.Table{Head: []string{"Pools to", "Calls", "Gave up waiting", "Connections per instance"}}
	for _, s := range r.services {
		if pools := callers[s.config.Name]; pools != nil {
			t.Add(s.cell(), text.Whole(s.Calls), troubleCell(s.Failures[record.Pool], text.Bad),
				text.Word(strings.Join(pools, ", ")))
		}
	}
	return t
}

func faultTable(faults []sim.Fault) text.Table {
	t := text.Table{Head: []string{"Fault", "Name", "Start", "Length", "Instances", "Recovery", "Note"}}
	for i := range faults {
		f := &faults[i]
		length := text.Cell{Text: "to the end", IsFigure: true, Value: math.Inf(1)}
		if f.Duration != nil {
			length = text.Figure(*f.Duration, text.Seconds)
		}
		recovery, note := waitCell(f.Recovery), text.Word("")
		if f.NoEffect != "" {
			recovery, note = text.Figure(math.NaN(), text.Seconds), text.Word("no effect: "+f.NoEffect).Toned(text.Warn)
		}
		instances := text.Whole(f.Instances)
		if f.Kind == model.LoadFault { // it acts on generators
			instances = text.Figure(math.NaN(), text.Number)
		}
		t.Add(text.Word(f.Text), text.Word(f.Name), text.Figure(f.Time, text.Moment), length, instances, recovery, note)
	}
	t.DropBlank("Name", "Instances", "Note")
	return t
}

// StepTable has a row for each workflow step, with the fate of the requests sent while it lasted.
func StepTable(steps []sim.Step) text.Table {
	t := text.Table{Head: []string{
		"Step", "Fault", "Target", "Start", "Length", "Sent", "Good", "Degraded", "Failed", "Late", "Mean", "Note",
	}}
	for i := range steps {
		s := &steps[i]
		succeeded, note := text.Figure(s.Judged.Success(), text.Percent), text.Word("")
		if s.Unmodelled != "" {
			note = text.Cell{Text: "not simulated", Tone: text.Warn, Hint: s.Unmodelled}
		}
		t.Add(text.Word(s.Name), text.Word(s.Fault), text.Word(s.Selector), text.Figure(s.Time.Seconds(), text.Moment),
			text.Figure(s.Duration.Seconds(), text.Seconds), text.Whole(s.Sent), succeeded,
			troubleCell(s.Judged.Degraded, text.Warn), troubleCell(s.Judged.Failed, text.Bad),
			troubleCell(s.Judged.Late, text.Bad), text.Figure(text.Value(s.Mean), text.Seconds), note)
	}
	t.DropBlank("Fault", "Target", "Degraded", "Late", "Note")
	return t
}

// worstSteps returns the n steps during which the fewest requests succeeded, in the workflow's order.
func (r *review) worstSteps(n int) []sim.Step {
	order := make([]int, len(r.Steps))
	for i := range order {
		order[i] = i
	}
	harm := func(i int) float64 { return ratio(r.Steps[i].Judged.Hurt(), max(r.Steps[i].Judged.Requests(), 1)) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(harm(b), harm(a)) })
	var steps []sim.Step
	for _, i := range slices.Sorted(slices.Values(view.UpTo(order, n))) {
		steps = append(steps, r.Steps[i])
	}
	return steps
}

// unfinishedNote explains why more requests may be hurt than the table of entries counts as failed or degraded.
func (r *review) unfinishedNote() string {
	if r.Total.Unfinished == 0 || r.Impact.Hurt == r.Total.Failed+r.Total.Degraded {
		return ""
	}
	return "Unfinished requests were followed past the end, and are judged by how they ended."
}
