package kube

import (
	"cmp"
	"slices"
	"strings"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/doc"
)

// The types in this file mirror the parts of Kubernetes' API objects that are read.

type spec interface {
	workloadSpec | podSpec | serviceSpec
}

type object[Spec spec] struct {
	Metadata metadata `json:"metadata"`
	Spec     Spec     `json:"spec"`
	Status   struct {
		Phase string `json:"phase"`
	} `json:"status"`
}

type metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Owners      []reference       `json:"ownerReferences"`
	Deleted     string            `json:"deletionTimestamp"`
}

type reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type workloadSpec struct {
	Replicas int `json:"replicas" default:"1"`
	Template struct {
		Metadata metadata `json:"metadata"`
		Spec     podSpec  `json:"spec"`
	} `json:"template"`
}

type podSpec struct {
	Containers []container `json:"containers"`
	Node       string      `json:"nodeName"`
}

type container struct {
	Name string `json:"name"`
	environment
}

type serviceSpec struct {
	Selector map[string]string `json:"selector"`
}

// sidecars are the containers that tools put in front of a pod's own.
var sidecars = [...]string{"istio-proxy", "linkerd-proxy", "cloud-sql-proxy", "cloudsql-proxy"}

// IsSidecar reports whether a container's name is that of a well-known proxy.
func IsSidecar(name string) bool { return slices.Contains(sidecars[:], name) }

func (r *reader) template(meta metadata, spec podSpec) Template {
	t := Template{Namespace: meta.Namespace, Labels: meta.Labels, Annotations: meta.Annotations, Node: spec.Node}
	for _, c := range spec.Containers {
		t.Containers = append(t.Containers, r.configs.container(meta.Namespace, &c))
	}
	rank := func(c Container) int {
		switch {
		case c.Name == meta.Annotations["kubectl.kubernetes.io/default-container"]:
			return 0
		case IsSidecar(c.Name):
			return 2
		}
		return 1
	}
	slices.SortStableFunc(t.Containers, func(a, b Container) int { return rank(a) - rank(b) })
	return t
}

func (r *reader) pod(name string, o *object[podSpec]) Pod {
	p := Pod{
		Name: name, Workload: name, Phase: cmp.Or(o.Status.Phase, running),
		Template: r.template(o.Metadata, o.Spec), Kind: "pod",
	}
	if o.Metadata.Deleted != "" {
		p.Phase = "Terminating"
	}
	if len(o.Metadata.Owners) > 0 {
		p.Kind, p.Workload = doc.Fold(o.Metadata.Owners[0].Kind), o.Metadata.Owners[0].Name
		hash := cmp.Or(p.Labels["pod-template-hash"], p.Labels["rollouts-pod-template-hash"])
		if name, ok := strings.CutSuffix(p.Workload, "-"+hash); ok {
			p.Kind, p.Workload = model.Deployment, name
			if p.Labels["pod-template-hash"] == "" {
				p.Kind = "rollout"
			}
		}
	}
	return p
}
