package kubernetes

import (
	"maps"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A Layer lays manifests over the services of one architecture.
type Layer struct {
	Manifests *Manifests
	Notes     *keys.Notes
	// Zones and Nodes, a count, are the architecture's.
	Zones    []string
	Nodes    int
	IsMiSim4 bool
	// Consumers holds the names of the services for which messages are queued.
	Consumers map[string]bool

	used map[*doc.Node]bool // the objects that have found a service
}

// A laying is that over one service.
type laying struct {
	*Layer
	service    *doc.Node
	coreSize   float64
	holdsLimit bool
}

func (l *laying) name() string { return calls.Name(l.service) }

// Lay gives a service what its workloads have, and takes from it what they lack. Several are versions of it: their
// replicas add up, and the rest is the first's. Without any, only the objects that name the service count.
func (y *Layer) Lay(service *doc.Node, workloads []*Workload) {
	if y.used == nil {
		y.used = map[*doc.Node]bool{}
	}
	l := &laying{Layer: y, service: service}
	l.coreSize, l.holdsLimit = coreSize(service)
	l.layBalancer(workloads)
	if workloads == nil {
		l.layAlone()
		return
	}
	first := workloads[0]
	if l.coreSize != 1 {
		y.Notes.Add(service, "an earlier release imported these with their CPU limit inside their capacity, so limits "+
			"are scaled to it; import again to simulate them as quotas", l.name())
	}
	for _, key := range []string{"workload", "grace", "preStop", "strategy", "autoscaler", "disruptionBudget"} {
		keys.Replace(service, key, first.settings.Get(key))
	}
	l.layResources(&first.resources)
	l.layProbes(first)
	l.layPlacement(first.placement)
	l.layBudget(first.Namespace, first.Labels)
	others := l.layVersions(workloads)
	for _, s := range y.Manifests.scalers {
		if s.workload == first.Name && kube.SameNamespace(s.Namespace, first.Namespace) {
			l.layScaler(s, &first.resources, others)
		}
	}
}

// layAlone lays the autoscalers and budgets whose workloads are not in the files.
func (l *laying) layAlone() {
	if labels := LabelsOf(l.service); labels != nil {
		l.layBudget("", labels)
	}
	for _, s := range l.Manifests.scalers {
		isTarget := func(w *Workload) bool { return w.Name == s.workload }
		if kube.Stem(s.workload) == kube.Stem(l.name()) && !slices.ContainsFunc(l.Manifests.Workloads, isTarget) {
			l.layScaler(s, nil, 0)
		}
	}
}

// LabelsOf returns those of a model's service.
func LabelsOf(service *doc.Node) (labels map[string]string) {
	doc.Unmarshal(new(doc.Log), service.Get("labels"), &labels, doc.IgnoreUnknown)
	return labels
}

// SharedLabels returns those that the pods of all of some workloads have.
func SharedLabels(workloads []*Workload) map[string]string {
	shared := maps.Clone(workloads[0].Labels)
	for _, w := range workloads {
		maps.DeleteFunc(shared, func(key, value string) bool { return w.Labels[key] != value })
	}
	return shared
}

// layVersions lays what comes from all workloads, and returns the replicas beside those of the first.
func (l *laying) layVersions(workloads []*Workload) (others float64) {
	first := workloads[0]
	for _, w := range workloads[1:] {
		others += float64(w.Replicas)
		if w.Kind != first.Kind {
			l.service.Take("workload")
		}
		if !w.isLike(first) {
			l.Notes.Add(w.Object, "only the replicas are read of these; their pods are taken to be like those of "+
				first.Name, w.Name)
		}
	}
	for _, w := range workloads {
		l.used[w.Object] = true
	}
	switch {
	case first.Kind != model.DaemonSet || first.Object.Get("spec").Get("template") == nil:
		keys.Put(l.service, "instances", keys.NumberAt(first.replicas, float64(first.Replicas)+others))
	case l.Nodes > 0:
		keys.Put(l.service, "instances", keys.NumberAt(first.Object, float64(l.Nodes)+others))
	}
	labels := LabelsOf(l.service)
	if labels == nil {
		labels = map[string]string{}
	}
	for _, w := range workloads {
		maps.DeleteFunc(labels, func(key, _ string) bool { return w.Labels[key] != "" })
	}
	maps.Copy(labels, SharedLabels(workloads))
	object := first.Object.New(doc.Map)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		entry := first.Object.NewScalar(labels[key])
		entry.Key, object.Items = key, append(object.Items, entry)
	}
	keys.Put(l.service, "labels", object)
	return others
}

func (w *Workload) isLike(other *Workload) bool {
	sameProbe := func(a, b probe) bool { return a.key == b.key && keys.Same(a.settings, b.settings) }
	return keys.Same(w.limit, other.limit) && keys.Same(w.memory, other.memory) &&
		keys.Same(w.settings, other.settings) && slices.EqualFunc(w.probes, other.probes, sameProbe)
}

// layBalancer leaves a primary alone: that is what the service is, not how it is reached.
func (l *laying) layBalancer(workloads []*Workload) {
	for _, s := range l.Manifests.ServicesOf(l.name(), workloads) {
		l.used[s.Place] = true
		if !s.IsHeadless && doc.Fold(l.service.Get("balancer").String()) != model.Primary {
			keys.Put(l.service, "balancer", s.Place.NewScalar(model.Random))
		}
	}
}

// Unmatched is the topic of the objects that have found no service.
const Unmatched = "not read, as they match no service of the model"

// NoteUnused names the autoscalers and budgets that have found no service.
func (y *Layer) NoteUnused() {
	var objects []kube.Object
	for _, s := range y.Manifests.scalers {
		objects = append(objects, s.Object)
	}
	for _, b := range y.Manifests.budgets {
		objects = append(objects, b.Object)
	}
	for _, o := range objects {
		if !y.used[o.Node] {
			y.Notes.Add(o.Node, Unmatched, Title(o))
		}
	}
}

// IsUsed reports whether a workload's or a Service's object has found a service.
func (y *Layer) IsUsed(object *doc.Node) bool { return y.used[object] }
