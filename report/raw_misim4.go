package report

import (
	"fmt"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
)

// misim4Files writes what MiSim 4 puts into raw/.
type misim4Files struct {
	*Raw
	end time.Duration
	// MiSim tells operations of one name apart by a number, in the order of the architecture.
	numbers   map[model.Target]int
	all       *rawOutcomes
	entries   *rawTable[model.Target, rawEntry]
	fleets    *rawTable[string, rawFleet]
	instances *rawTable[rawInstance, rawCPU]
}

func observeAsMiSim4(r *Raw, a *model.Architecture, e *model.Experiment) {
	m := &misim4Files{Raw: r, end: e.Meta.Duration.Std(), numbers: map[model.Target]int{}}
	seen := map[string]int{}
	for i := range a.Services {
		for _, o := range a.Services[i].Operations {
			seen[o.Name]++
			m.numbers[model.Target{Service: a.Services[i].Name, Operation: o.Name}] = seen[o.Name]
		}
	}
	m.all = m.newOutcomes("[All]", "GEN_ALL_")
	m.entries, m.fleets, m.instances = newRawTable(m.newEntry), newRawTable(m.newFleet), newRawTable(m.newCPU)
	r.finish = m.finish
	r.Observer = sim.Observer{
		Sent: func(at time.Duration, service, operation string) {
			m.entries.get(model.Target{Service: service, Operation: operation}).noteSent(at)
		},
		Ended: func(request sim.Request) {
			m.all.note(request)
			m.entries.get(model.Target{Service: request.Service, Operation: request.Operation}).note(request)
		},
		Instances:   func(at time.Duration, service string, running int) { m.fleets.get(service).change(at, running) },
		Sample:      func(s sim.Sample) { m.instances.get(rawInstance{s.Service, s.Instance}).note(s) },
		SampleEvery: rawInterval(100*time.Millisecond, e),
	}
}

func (m *misim4Files) csv(name string) *rawFile {
	return m.open("raw/"+name, ".csv", "SimulationTime;Value", ';')
}

func (m *misim4Files) finish() {
	m.all.flush()
	for _, entry := range m.entries.values {
		entry.flush()
		entry.flushSent()
	}
	for _, fleet := range m.fleets.values {
		fleet.change(m.end, fleet.running)
		fleet.flush()
		fleet.snapshotsBefore(m.end + 1)
	}
}

// wholeSecond rounds up, as MiSim stamps its rows per second.
func wholeSecond(at time.Duration) time.Duration { return (at + time.Second - 1).Truncate(time.Second) }

// rawOutcomes writes how the requests to one entry, or to all, ended.
type rawOutcomes struct {
	times, means, successes, failures *rawFile
	// MiSim 4 has no fallbacks, so this file is made only when one has answered.
	degradations     *rawFile
	openDegradations func() *rawFile

	second                      time.Duration
	succeeded, degraded, failed int64
	seconds                     float64 // the sum of the successes' response times
}

func (m *misim4Files) newOutcomes(timesLabel, countsPrefix string) *rawOutcomes {
	return &rawOutcomes{
		times: m.csv("R" + timesLabel + "ResponseTimes"), means: m.csv("R_AVG" + timesLabel + "ResponseTimes"),
		successes: m.csv(countsPrefix + "SuccessfulRequests"), failures: m.csv(countsPrefix + "FailedRequests"),
		openDegradations: func() *rawFile { return m.csv(countsPrefix + "DegradedRequests") },
	}
}

func (o *rawOutcomes) note(request sim.Request) {
	if second := wholeSecond(request.End); second != o.second {
		o.flush()
		o.second = second
	}
	switch took := request.End - request.Start; request.Outcome {
	case sim.Succeeded:
		o.times.span(request.End, took)
		o.succeeded, o.seconds = o.succeeded+1, o.seconds+took.Seconds()
	case sim.Degraded:
		o.degraded++
	case sim.Failed:
		o.failed++
	}
}

func (o *rawOutcomes) flush() {
	if o.succeeded+o.degraded+o.failed == 0 {
		return
	}
	o.successes.count(o.second, o.succeeded)
	o.failures.count(o.second, o.failed)
	if o.succeeded > 0 {
		o.means.share(o.second, o.seconds/float64(o.succeeded))
	}
	if o.degraded > 0 {
		if o.degradations == nil {
			o.degradations = o.openDegradations()
		}
		o.degradations.count(o.second, o.degraded)
	}
	o.succeeded, o.degraded, o.failed, o.seconds = 0, 0, 0, 0
}

// A rawEntry writes the requests of all the generators that send to one operation.
type rawEntry struct {
	*rawOutcomes
	load       *rawFile
	loadSecond time.Duration
	sent       int64
}

func (m *misim4Files) newEntry(t model.Target) *rawEntry {
	prefix := fmt.Sprintf("G[LoadGeneratorDescriptionExecutor]_[%s(%s)]_", rawName(t.Service), rawName(t.Operation))
	return &rawEntry{rawOutcomes: m.newOutcomes(fmt.Sprintf("[%s#%d]_", rawName(t.Operation), m.numbers[t]), prefix), load: m.csv(prefix + "Load")}
}

func (e *rawEntry) noteSent(at time.Duration) {
	if second := wholeSecond(at); second != e.loadSecond {
		e.flushSent()
		e.loadSecond = second
	}
	e.sent++
}

func (e *rawEntry) flushSent() {
	if e.sent > 0 {
		e.load.count(e.loadSecond, e.sent)
	}
	e.sent = 0
}

// A rawFleet writes a service's number of instances. Changes at one instant make one row.
type rawFleet struct {
	changes, snapshots *rawFile
	running            int
	since              time.Duration
	nextSnapshot, gap  time.Duration
}

func (m *misim4Files) newFleet(service string) *rawFleet {
	prefix := "S[" + rawName(service) + "]_"
	return &rawFleet{
		changes: m.csv(prefix + "InstanceCount"), snapshots: m.csv(prefix + prefix + "InstanceCountSnapshot"),
		gap: max(time.Second, m.Observer.SampleEvery),
	}
}

func (f *rawFleet) change(at time.Duration, running int) {
	if at > f.since {
		f.flush()
		f.snapshotsBefore(at)
	}
	f.running, f.since = running, at
}

func (f *rawFleet) flush() { f.changes.count(f.since, int64(f.running)) }

func (f *rawFleet) snapshotsBefore(end time.Duration) {
	for ; f.nextSnapshot < end; f.nextSnapshot += f.gap {
		f.snapshots.count(f.nextSnapshot, int64(f.running))
	}
}

// A rawCPU writes the utilisation of one instance.
type rawCPU struct {
	plain, binned *rawFile
	last          [5]float64 // half a second of samples
	samples       int
}

func (m *misim4Files) newCPU(i rawInstance) *rawCPU {
	name := fmt.Sprintf("C[%s#1_I%d_CPU]_Utilization", rawName(i.service), i.number)
	return &rawCPU{plain: m.csv(name), binned: m.csv(name + "Binned")}
}

func (c *rawCPU) note(s sim.Sample) {
	c.last[c.samples%len(c.last)] = s.Utilization
	c.samples++
	sum := 0.0
	for _, u := range c.last {
		sum += u
	}
	c.plain.share(s.At, s.Utilization)
	c.binned.share(s.At, sum/float64(min(c.samples, len(c.last))))
}
