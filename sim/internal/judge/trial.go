package judge

import (
	"math"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
	"github.com/misim/misim/sim/verdict"
)

// A Trial is the judging of a run that is over.
type Trial struct {
	*Judge
	run      *record.Record
	all      *account
	timeline *verdict.Timeline
	// The aftermath for all entries, for each queue, and for each objective on recovery or drain.
	recovery aftermath
	drains   []aftermath
	waits    map[*model.Objective]aftermath
	cleared  map[time.Duration]bool
}

// Close begins the trial, once every request has Ended. The record's queues have the peaks of QueueStretches.
func (j *Judge) Close(run *record.Record) *Trial {
	j.flush()
	t := &Trial{
		Judge: j, run: run, all: newAccount(j.patience, nil),
		waits: map[*model.Objective]aftermath{}, cleared: map[time.Duration]bool{},
	}
	for _, e := range j.entries {
		t.all.merge(e.accounts[0])
	}
	for _, e := range j.groups {
		for _, a := range e.accounts {
			a.timeline.close()
		}
	}
	if j.total != nil {
		t.timeline = j.total.close()
	} else {
		t.timeline = sumOf(j.entries)
	}
	t.measureWaits()
	return t
}

func (t *Trial) measureWaits() {
	t.recovery, t.drains = t.recoveries(t.groups, t.patience, t.run.Faults), nil
	for i := range t.run.Queues {
		t.drains = append(t.drains, t.drainsOf(t.run.Queues[i].Name))
	}
	for i := range t.experiment.Objectives {
		switch o := &t.experiment.Objectives[i]; {
		case o.Metric == model.Recovery && o.Scope() == "" && t.patienceOf(o) == t.patience:
			t.waits[o] = t.recovery
		case o.Metric == model.Recovery:
			t.waits[o] = t.recoveries(t.entriesOf(o), t.patienceOf(o), t.run.Faults)
		case o.Metric == model.Drain:
			t.waits[o] = t.drainsOf(o.Operation)
		}
	}
}

// drainsOf returns the aftermath for the named queue, or for all.
func (t *Trial) drainsOf(name string) aftermath {
	worst := make(aftermath, len(t.run.Faults))
	for i := range t.run.Queues {
		if q := &t.run.Queues[i]; name == "" || name == q.Name {
			worst.take(t.run.Faults, q.Name, func(d *record.Disturbance) float64 { return drainAfter(q, d) })
		}
	}
	return worst
}

// Judgement ends the trial.
func (t *Trial) Judgement() *verdict.Judgement {
	found := &verdict.Judgement{
		Total: t.all.verdict(), Timeline: t.timeline, Impact: impactOf(t.timeline), Objectives: t.verdicts(),
	}
	for i := range t.run.Faults {
		found.NoEffects = append(found.NoEffects, t.whyIdle(i))
	}
	found.Untested = t.untested(found.NoEffects)
	for _, e := range t.entries {
		found.Entries = append(found.Entries, e.course())
	}
	for _, e := range t.classes {
		found.Classes = append(found.Classes, e.course())
	}
	for _, e := range t.probes {
		counts := e.accounts[0].Counts
		found.Probes = append(found.Probes, verdict.Check{Judged: counts, Passed: counts.Availability() == 1})
	}
	for _, back := range t.recovery {
		recovery := verdict.Recovery{Seconds: record.Known(back.seconds), Entry: back.of}
		found.Recoveries = append(found.Recoveries, recovery)
	}
	for i := range t.run.Queues {
		drain := record.Known(t.drains[i].longest())
		if isStuck(&t.run.Queues[i], t.patience) {
			drain = nil
		}
		found.Drains = append(found.Drains, drain)
	}
	return found
}

func (e *Entry) course() verdict.Course {
	a := e.accounts[0]
	course := verdict.Course{Name: e.name, Entry: a.verdict(), Calm: a.calm}
	course.Timeline, course.Down = &a.timeline.Timeline, downtime(&a.timeline.Timeline)
	return course
}

func (t *Trial) verdicts() []verdict.Verdict {
	verdicts, stretch := []verdict.Verdict{}, 0
	for i := range t.experiment.Objectives {
		var v verdict.Verdict
		switch o := &t.experiment.Objectives[i]; {
		case o.IsOfQueues():
			v = t.judgeQueues(o, stretch)
			stretch++
		case o.Metric == model.Recovery:
			v = t.judgeRecovery(o)
		default:
			v = t.gauges[o].verdict()
		}
		v.Met = v.Value != nil && meets(&v.Objective, *v.Value)
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// judgeQueues is told which of the queues' peaks are the objective's.
func (t *Trial) judgeQueues(o *model.Objective, stretch int) verdict.Verdict {
	v := verdict.Verdict{Objective: *o}
	worst, published, dead := t.waits[o].longest(), int64(0), int64(0)
	for i := range t.run.Queues {
		q := &t.run.Queues[i]
		if o.Operation != "" && o.Operation != q.Name {
			continue
		}
		published += q.Published
		dead += q.Peaks[stretch].Dead
		switch peaks := q.Peaks[stretch]; {
		case o.Metric == model.Backlog:
			worst = max(worst, float64(peaks.Backlog))
		case o.Metric == model.Age:
			worst = max(worst, record.Seconds(peaks.Age))
		case o.Metric == model.Dead:
			worst += float64(peaks.Dead)
		case isStuck(q, t.patienceOf(o)) || endsBehind(q, t.patienceOf(o)):
			worst = math.NaN()
		}
	}
	if fault := t.waits[o].worst(); fault >= 0 {
		v.Worst = new(record.Seconds(t.run.Faults[fault].Settled()))
	}
	switch over := t.stretchOf(o); {
	case published == 0 || over.From >= over.To:
		v.Reason = "there were no messages to judge"
	case math.IsNaN(worst):
		v.Reason = "the queue had not drained when the run ended"
	case meets(o, worst) && mostlyLost(t.timeline.Between(over.From, over.To).Counts):
		v.Reason = mostWereLost
	case meets(o, worst) && o.Metric != model.Dead && 100*dead > published:
		v.Reason = "over 1 % of the messages became dead letters, which empties a queue too"
	default:
		v.Value = &worst
	}
	return v
}
