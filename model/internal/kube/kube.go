// Package kube reads Kubernetes manifests and the lists that "kubectl get -o json" prints.
// It finds the workloads, their pods and the names that they go by. What they mean for a model is up to its users.
package kube

import (
	"fmt"
	"slices"
	"strings"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/doc"
)

// Cluster is what a set of Kubernetes files describes, in file order.
type Cluster struct {
	// Workloads has the declared ones, and one for each owner of listed pods that no file declares.
	Workloads []Workload
	Services  []Service
	// Objects has those of every kind. One that comes again has replaced the earlier one.
	Objects []Object
	// Warnings name the objects that would matter, but are left out.
	Warnings model.Problems

	listed []Pod
}

// Object is one as its file has it.
type Object struct {
	// Kind is in lower case.
	Kind, Namespace, Name string
	Node                  *doc.Node
	// Replaces is the earlier one of the same name, or nil.
	Replaces *doc.Node
}

// Template is what the pods of a workload have in common.
type Template struct {
	// Namespace is empty where the file names none.
	Namespace string
	// Labels are those of the pod, which selectors match, and not those of its workload.
	Labels      map[string]string
	Annotations map[string]string
	// Containers begins with the main one: kubectl's default, or else the first that is no well-known proxy.
	Containers []Container
	// Node is empty for a pod that is not bound to one.
	Node string
}

// Container is one container of a pod.
type Container struct {
	Name string
	// Addresses are the values of the variables that are named like one, such as CART_ADDR or DB_URL.
	Addresses []Address
}

// An Address is where a container sends calls. Its port may be empty. So is a host that is unknown or the pod's.
type Address struct{ Variable, Host, Port string }

// IsAddr reports whether the variable is named *_ADDR, which by custom holds the address of another service.
func (a Address) IsAddr() bool { return strings.HasSuffix(strings.ToUpper(a.Variable), "_ADDR") }

// Subject returns what the variable's name says that it is the address of, such as CART_SERVICE.
func (a Address) Subject() string { return addressName().ReplaceAllString(a.Variable, "") }

// Workload is a Deployment, a StatefulSet or the like: a set of identical pods.
type Workload struct {
	// Kind is in lower case.
	Kind, Name string
	Replicas   int
	Template
	// Object is the workload as its file has it, or else the first of its listed pods.
	Object *doc.Node
}

// ModelKind returns the kind as a service's Workload, which is empty for one that a model has no word for.
func (w *Workload) ModelKind() string {
	if slices.Contains([]string{model.Deployment, model.StatefulSet, model.DaemonSet}, w.Kind) {
		return w.Kind
	}
	return ""
}

// Pod is a listed pod, or one that a workload would create.
type Pod struct {
	Name string
	// Workload is the name of its owner, or its own name if it has none.
	Workload string
	// Kind is that of its Workload.
	Kind string
	// Phase is "Running" unless a list says otherwise.
	Phase string
	Template

	object *doc.Node
}

// Service gives the pods that it selects a host name.
type Service struct {
	Name, Namespace string
	Selector        map[string]string
}

// selects reports whether the service sends calls to pods made from t.
func (s *Service) selects(t *Template) bool {
	for key, want := range s.Selector {
		if got, ok := t.Labels[key]; !ok || got != want {
			return false
		}
	}
	return len(s.Selector) > 0 && SameNamespace(s.Namespace, t.Namespace)
}

// SameNamespace lets an object without a namespace be in any, since kubectl decides that when it applies the file.
func SameNamespace(a, b string) bool { return a == "" || b == "" || a == b }

// Pods returns the pods in a namespace, or in all if it is empty, in file order. A workload none of
// whose pods is listed gives one for each replica, named NAME-0, NAME-1 and so on.
func (c *Cluster) Pods(namespace string) []Pod {
	listed := map[owner]bool{}
	for _, p := range c.listed {
		listed[owner{p.Namespace, p.Workload}], listed[owner{"", p.Workload}] = true, true
	}
	pods := slices.Clone(c.listed)
	for _, w := range c.Workloads {
		if listed[owner{w.Namespace, w.Name}] {
			continue
		}
		for i := range w.Replicas {
			name := fmt.Sprintf("%s-%d", w.Name, i)
			pods = append(pods, Pod{Name: name, Workload: w.Name, Kind: w.Kind, Phase: running, Template: w.Template})
		}
	}
	return slices.DeleteFunc(pods, func(p Pod) bool { return !SameNamespace(p.Namespace, namespace) })
}

// Namespaces returns those that pods name, sorted.
func (c *Cluster) Namespaces() (names []string) {
	for _, p := range c.Pods("") {
		if p.Namespace != "" {
			names = append(names, p.Namespace)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

const running = "Running"

type owner struct{ namespace, name string }

// addOwners makes a workload of the running pods of each owner that no file declares.
func (c *Cluster) addOwners() {
	declared := map[owner]bool{}
	for _, w := range c.Workloads {
		declared[owner{w.Namespace, w.Name}] = true
	}
	added := map[owner]int{}
	for _, p := range c.listed {
		key := owner{p.Namespace, p.Workload}
		if p.Phase != running || declared[key] || declared[owner{"", p.Workload}] {
			continue
		}
		if _, ok := added[key]; !ok {
			added[key] = len(c.Workloads)
			c.Workloads = append(c.Workloads, Workload{p.Kind, p.Workload, 0, p.Template, p.object})
		}
		c.Workloads[added[key]].Replicas++
	}
}
