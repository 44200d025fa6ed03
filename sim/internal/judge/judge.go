// Package judge turns what a run recorded into verdicts. It is the only place that says what a good request is, and
// runs, comparisons, sweeps and hunts all go by its figures.
//
// A run has too many requests to keep, so a Judge is told of each as it ends, and keeps sums in bounded memory.
package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
)

// A Judge judges one run.
type Judge struct {
	model                 *model.Resolved
	experiment            *model.Experiment
	warmup, end, patience time.Duration
	// longest is the greatest patience of the experiment and its objectives.
	longest time.Duration

	entries, classes, probes []*Entry
	// groups holds the entries and the classes, each of which has to recover.
	groups  []*Entry
	sources []*Source
	// total is the timeline of all entries, or nil if theirs are fine enough to be summed up.
	total  *timeline
	gauges map[*model.Objective]*gauge
	// panels holds the gauges by the scope of their objectives.
	panels map[string]*panel
	// hasUsers says that there is a closed population, and looked is when its waiting users were last counted.
	hasUsers bool
	looked   time.Duration
}

// An Entry holds the requests to one operation, those of one class, or those of one probe.
type Entry struct {
	name     string
	services []string // that they are sent to
	// The first account has the experiment's patience. There is another for each that a recovery objective has.
	accounts []*account
	panels   []*panel
	lockstep lockstep
	// busyUntil is just after the end of its last request.
	busyUntil time.Duration
}

// New returns the judge of a resolved model.
func New(m *model.Resolved) *Judge {
	e := m.Experiment
	j := &Judge{
		model: m, experiment: e, gauges: map[*model.Objective]*gauge{}, panels: map[string]*panel{},
		warmup: e.Meta.Warmup.Std(), end: e.Meta.Duration.Std(), patience: e.Meta.Patience().Std(),
	}
	j.longest = j.patience
	byTarget, byClass := map[model.Target]*Entry{}, map[string]*Entry{}
	for i := range e.Generators {
		g := &e.Generators[i]
		entry := byTarget[g.Target()]
		switch {
		case g.Probe:
			entry = &Entry{name: g.Target().Name(), services: []string{g.Service},
				accounts: []*account{newAccount(j.patience, nil)}}
			j.probes = append(j.probes, entry)
		case entry == nil:
			entry = &Entry{name: g.Target().Name(), services: []string{g.Service}}
			byTarget[g.Target()], j.entries = entry, append(j.entries, entry)
		}
		groups := []*Entry{entry}
		if g.Class != "" && !g.Probe {
			if byClass[g.Class] == nil {
				byClass[g.Class] = &Entry{name: model.ClassName(g.Class)}
				j.classes = append(j.classes, byClass[g.Class])
			}
			class := byClass[g.Class]
			class.services, groups = append(class.services, g.Service), append(groups, class)
		}
		j.sources = append(j.sources, j.newSource(g, groups))
	}
	j.groups = slices.Concat(j.entries, j.classes)
	if len(j.entries) == 0 || stepOf(j.end, j.slotsPerEntry()) > stepOf(j.end, j.slots()) {
		j.total = newTimeline(j.end, j.slots())
	}
	for _, entry := range j.groups {
		j.openAccount(entry, j.patience)
	}
	for _, entry := range j.entries {
		entry.accounts[0].total = j.total
	}
	for i := range e.Objectives {
		j.plan(&e.Objectives[i])
	}
	return j
}

// plan sets up the measuring of an objective.
func (j *Judge) plan(o *model.Objective) {
	if o.IsOfQueues() {
		return
	}
	patience := j.patienceOf(o)
	j.longest = max(j.longest, patience)
	if o.Metric != model.Recovery {
		j.gauges[o] = newGauge(o, j.stretchOf(o), patience)
		j.panelOf(o).add(j.gauges[o])
		return
	}
	for _, entry := range j.entriesOf(o) {
		if entry.account(patience) == nil {
			j.openAccount(entry, patience)
		}
	}
}

// panelOf returns the one that is told of the requests which an objective judges.
func (j *Judge) panelOf(o *model.Objective) *panel {
	p := j.panels[o.Scope()]
	if p == nil {
		p = new(panel)
		j.panels[o.Scope()] = p
		for _, entry := range j.entriesOf(o) {
			entry.panels = append(entry.panels, p)
		}
	}
	return p
}

// flush brings each gauge up to date.
func (j *Judge) flush() {
	for _, p := range j.panels {
		p.flush()
	}
}

// slots returns how many a timeline may have. With faults to time, each second of up to 36 hours has its own.
func (j *Judge) slots() int {
	if len(j.experiment.Faults) > 0 {
		return 1 << 17
	}
	return 1 << 14
}

// slotsPerEntry is fewer, the more entries there are.
func (j *Judge) slotsPerEntry() int { return min(max(4*j.slots()/len(j.groups), 64), j.slots()) }

func (j *Judge) openAccount(e *Entry, patience time.Duration) {
	e.accounts = append(e.accounts, newAccount(patience, newTimeline(j.end, j.slotsPerEntry())))
}

// account returns the one with a patience, or nil.
func (e *Entry) account(patience time.Duration) *account {
	for _, a := range e.accounts {
		if a.patience == patience {
			return a
		}
	}
	return nil
}

func (j *Judge) patienceOf(o *model.Objective) time.Duration {
	return cmp.Or(o.Within.Std(), j.patience)
}

// stretchOf returns the time that an objective judges.
func (j *Judge) stretchOf(o *model.Objective) record.Stretch {
	s := record.Stretch{From: j.warmup, To: j.end}
	if o.From != nil {
		s.From = max(s.From, o.From.Std())
	}
	if o.To != nil {
		s.To = min(s.To, o.To.Std())
	}
	return s
}

// entriesOf returns those that an objective judges. Each request is in one of them at most, unless it is on recovery.
func (j *Judge) entriesOf(o *model.Objective) []*Entry {
	switch scope := o.Scope(); {
	case scope != "":
		return slices.DeleteFunc(slices.Clone(j.groups), func(e *Entry) bool { return e.name != scope })
	case o.Metric == model.Recovery:
		return j.groups
	}
	return j.entries
}

// Source returns what is to be told of the requests of the experiment's i-th generator.
func (j *Judge) Source(i int) *Source { return j.sources[i] }

// Patience returns for how long after the end an open request has to be followed.
func (j *Judge) Patience() time.Duration { return j.longest }

// QueueStretches returns those of which each queue's peaks are needed: one for each objective on queues.
func (j *Judge) QueueStretches() (stretches []record.Stretch) {
	for i := range j.experiment.Objectives {
		if o := &j.experiment.Objectives[i]; o.IsOfQueues() {
			stretches = append(stretches, j.stretchOf(o))
		}
	}
	return stretches
}

// CutShort moves the end to the time that a run has reached.
func (j *Judge) CutShort(end time.Duration) {
	j.flush()
	j.end, j.warmup = end, min(j.warmup, end)
	for _, g := range j.gauges {
		g.To = min(g.To, end)
	}
	if j.total != nil {
		j.total.cutShort(end)
	}
	for _, e := range j.groups {
		for _, a := range e.accounts {
			a.timeline.cutShort(end)
		}
	}
}
