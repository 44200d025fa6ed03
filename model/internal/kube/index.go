package kube

import (
	"cmp"
	"slices"
	"strings"

	"github.com/misim/misim/model/internal/doc"
)

// An Index finds the workloads behind a name.
type Index struct {
	cluster *Cluster
	// called holds the indices of the workloads that go by a name.
	called map[likeness][]int
	// labelled holds those of the workloads whose pods have a label's key and value.
	labelled map[[2]string][]int
}

// A likeness is a name, reduced by one of the folds.
// Its source is the workload itself (0), one of its Services (1) or its labels (2).
type likeness struct {
	name         string
	fold, source int
}

var folds = [...]func(string) string{doc.Fold, Stem}

// NewIndex indexes the workloads of a cluster.
func NewIndex(cluster *Cluster) *Index {
	x := &Index{cluster: cluster, called: map[likeness][]int{}, labelled: map[[2]string][]int{}}
	for i := range cluster.Workloads {
		for key, value := range cluster.Workloads[i].Labels {
			x.labelled[[2]string{key, value}] = append(x.labelled[[2]string{key, value}], i)
		}
	}
	for i, hosts := range x.hostNames() {
		w := &cluster.Workloads[i]
		for source, names := range [][]string{{w.Name}, hosts, appNames(w)} {
			for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
				for fold, reduce := range folds {
					key := likeness{reduce(name), fold, source}
					x.called[key] = append(x.called[key], i)
				}
			}
		}
	}
	return x
}

// Match returns the indices of the workloads that a host or a service stands for. It tries the closest kind of
// likeness first.
func (x *Index) Match(name string) []int {
	bare, domain, _ := strings.Cut(name, ".")
	namespace, _, _ := strings.Cut(domain, ".")
	for fold, reduce := range folds {
		for _, want := range [][2]string{{reduce(name), ""}, {reduce(bare), namespace}} {
			for source := range 3 {
				var found []int
				for _, i := range x.called[likeness{want[0], fold, source}] {
					if w := &x.cluster.Workloads[i]; want[1] == "" || w.Namespace == "" || w.Namespace == want[1] {
						found = append(found, i)
					}
				}
				if found != nil {
					return slices.Compact(found)
				}
			}
		}
	}
	return nil
}

// Stem makes "cart", "cartservice" and "cart-svc" alike.
func Stem(name string) string {
	name = doc.Fold(name)
	return cmp.Or(strings.TrimSuffix(strings.TrimSuffix(name, "service"), "svc"), name)
}

// SelectedBy returns the indices of the workloads that a Service sends calls to, in order.
func (x *Index) SelectedBy(s *Service) []int {
	var fewest []int // the workloads with the selector's rarest label
	for key, value := range s.Selector {
		if found := x.labelled[[2]string{key, value}]; fewest == nil || len(found) < len(fewest) {
			fewest = found
		}
	}
	isLeftOut := func(i int) bool { return !s.selects(&x.cluster.Workloads[i].Template) }
	return slices.DeleteFunc(slices.Clone(fewest), isLeftOut)
}

// hostNames returns, for each workload, the names of the Services that select it.
func (x *Index) hostNames() [][]string {
	names := make([][]string, len(x.cluster.Workloads))
	for _, s := range x.cluster.Services {
		for _, i := range x.SelectedBy(&s) {
			names[i] = append(names[i], s.Name)
		}
	}
	return names
}

func appNames(w *Workload) []string {
	return []string{
		w.Labels["app"], w.Labels["app.kubernetes.io/name"],
		w.Labels["app.kubernetes.io/component"], w.Labels["name"], w.Labels["service"],
	}
}
