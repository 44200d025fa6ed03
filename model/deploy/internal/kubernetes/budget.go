package kubernetes

import (
	"slices"

	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A budget is a PodDisruptionBudget.
type budget struct {
	kube.Object
	settings *doc.Node
	// selector is nil for one that selects nothing.
	selector []requirement
}

type requirement struct {
	key, operator string
	values        []string
}

func readSelector(v keys.Value) (selector []requirement) {
	if v.IsSet() {
		selector = []requirement{}
	}
	for key, value := range v.Get("matchLabels").Labels() {
		selector = append(selector, requirement{key, "In", []string{value}})
	}
	for _, e := range v.Get("matchExpressions").Items() {
		selector = append(selector, requirement{e.Get("key").Text(), e.Get("operator").Text(), e.Get("values").Texts()})
	}
	return selector
}

func readBudget(spec keys.Value, o kube.Object) *budget {
	b := &budget{Object: o, settings: spec.Object(), selector: readSelector(spec.Get("selector"))}
	keys.Put(b.settings, "minAvailable", portion(spec.Get("minAvailable")))
	keys.Put(b.settings, "maxUnavailable", portion(spec.Get("maxUnavailable")))
	if b.settings.Items == nil {
		keys.Put(b.settings, "minAvailable", spec.Is(0))
	}
	if policy := spec.Get("unhealthyPodEvictionPolicy"); policy.Text() == "AlwaysAllow" {
		keys.Put(b.settings, "evictUnready", policy.Word("true"))
	}
	return b
}

func (b *budget) selects(namespace string, labels map[string]string) bool {
	return b.selector != nil && kube.SameNamespace(b.Namespace, namespace) && matches(b.selector, labels)
}

func matches(selector []requirement, labels map[string]string) bool {
	isBroken := func(r requirement) bool {
		value, holds := labels[r.key]
		if r.operator == "In" || r.operator == "NotIn" {
			holds = holds && slices.Contains(r.values, value)
		}
		return holds == (r.operator == "NotIn" || r.operator == "DoesNotExist")
	}
	return !slices.ContainsFunc(selector, isBroken)
}

func (l *laying) layBudget(namespace string, labels map[string]string) {
	for _, b := range l.Manifests.budgets {
		if b.selects(namespace, labels) {
			keys.Put(l.service, "disruptionBudget", b.settings)
			l.used[b.Node] = true
		}
	}
}
