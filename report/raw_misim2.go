package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
)

// misim2Files writes what MiSim 2 puts into resources/.
type misim2Files struct {
	*Raw
	services  map[string]*model.Service
	instances *rawTable[rawInstance, rawResources]
	queues    *rawTable[string, rawTaskQueue]
}

// rawResources holds the files of one instance. Those of patterns that its service lacks are nil.
type rawResources struct {
	active, existing, cpu, responses *rawFile
	breaker, limiter, pool           *rawFile
}

// A rawTaskQueue sums the open calls of a service's instances at one instant.
type rawTaskQueue struct {
	file *rawFile
	at   time.Duration
	open int64
}

func observeAsMiSim2(r *Raw, a *model.Architecture, e *model.Experiment) {
	m := &misim2Files{Raw: r, services: map[string]*model.Service{}}
	for i := range a.Services {
		m.services[a.Services[i].Name] = &a.Services[i]
	}
	m.instances = newRawTable(m.newResources)
	m.queues = newRawTable(func(service string) *rawTaskQueue {
		return &rawTaskQueue{file: m.text("TaskQueue_" + rawName(service))}
	})
	every := e.Meta.Duration.Std() / 200
	if points := e.Meta.Datapoints; points != nil && *points > 0 {
		every = e.Meta.Duration.Std() / time.Duration(*points)
	} else if points != nil && *points < 0 {
		every = time.Second
	}
	r.Observer = sim.Observer{
		Served: func(s sim.Served) {
			m.instances.get(rawInstance{s.Service, s.Instance}).responses.span(s.End, s.End-s.Arrived)
		},
		Sample: m.sample, SampleEvery: rawInterval(every, e),
	}
	r.finish = func() {
		for _, queue := range m.queues.values {
			queue.file.count(queue.at, queue.open)
		}
	}
}

// text starts a file whose title line is its name.
func (m *misim2Files) text(name string) *rawFile {
	return m.open("resources/"+name, ".txt", name, '\t')
}

func (m *misim2Files) newResources(i rawInstance) *rawResources {
	open := func(metric string) *rawFile {
		return m.text(fmt.Sprintf("%s_%s_%d", metric, rawName(i.service), i.number))
	}
	files := &rawResources{active: open("ActiveThreads"), existing: open("ExistingThreads"), cpu: open("CPU"), responses: open("ResponseTime")}
	service := m.services[i.service]
	if slices.ContainsFunc(service.Operations, func(o model.Operation) bool { return o.Breaker != nil }) {
		files.breaker = open("CircuitBreaker")
	}
	for _, p := range service.Patterns {
		switch {
		case p.Name == model.ResourceLimiter:
			files.limiter = open("ResourceLimiter")
		case len(p.Arguments) > 1 && p.Arguments[1] == 0:
			files.pool = open("ThreadPool")
		default: // what overflows is the pool's queue
			files.pool = open("ThreadQueue")
		}
	}
	return files
}

func (m *misim2Files) sample(s sim.Sample) {
	files := m.instances.get(rawInstance{s.Service, s.Instance})
	files.active.count(s.At, int64(s.Active))
	files.existing.count(s.At, int64(s.Open))
	files.cpu.share(s.At, s.Utilization)
	refusals := [...]int64{s.ByBreaker, s.ByLimiter, s.ByPool}
	for i, file := range [...]*rawFile{files.breaker, files.limiter, files.pool} {
		if file != nil {
			file.count(s.At, refusals[i])
		}
	}
	queue := m.queues.get(s.Service)
	if s.At != queue.at {
		queue.file.count(queue.at, queue.open)
		queue.at, queue.open = s.At, 0
	}
	queue.open += int64(s.Open)
}
