package deploy

import (
	"math"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// Workloads gives services the settings of a cluster's workloads, as a Config does, while package traces makes them.
// It leaves out the policies of calls: written into a model, they would outlive the rules that they came from.
type Workloads struct {
	reader keys.Reader
	layer  kubernetes.Layer
	log    doc.Log
}

// NewWorkloads reads a cluster. Bad input gives a model.Problems.
func NewWorkloads(cluster *kube.Cluster) (*Workloads, error) {
	w := &Workloads{log: doc.Log{AsWritten: true}}
	manifests := kubernetes.Read(&w.reader, cluster, kube.NewIndex(cluster))
	w.layer = kubernetes.Layer{Manifests: manifests, Notes: &w.reader.Notes}
	const later = "not imported; give them with --deploy at each run"
	for _, o := range manifests.Others {
		topic := kindsNotRead
		if isRule(o) {
			topic = later
		}
		w.reader.Add(o.Node, topic, kubernetes.Title(o))
	}
	for _, s := range manifests.Services {
		if s.Callers != nil {
			w.reader.Add(s.Callers, later, "the affinities of Service "+s.Name)
		}
	}
	w.reader.Close()
	return w, w.reader.Errors.Err()
}

// Apply lays workloads, by their indices in the cluster, over a service. Its cores become those of their limit.
func (w *Workloads) Apply(s *model.Service, indices []int) {
	var workloads []*kubernetes.Workload
	for _, i := range indices {
		workloads = append(workloads, w.layer.Manifests.Workloads[i])
	}
	tree, _ := doc.Encode(s) // it holds no number yet that could be infinite
	tree.Take("cores")
	w.layer.Lay(tree, workloads)
	*s = model.Service{Cores: 1}
	doc.Unmarshal(&w.log, tree, s, doc.RefuseUnknown)
	if s.CPU != nil {
		s.Cores = max(s.Cores, int(math.Ceil(min(float64(s.CPU.Limit), model.MaxInstances))))
	}
}

// Warnings names what has not been applied.
func (w *Workloads) Warnings() model.Problems {
	w.layer.NoteUnused()
	return slices.Concat(w.log.Errors, w.reader.Warnings())
}
