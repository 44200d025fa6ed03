package kubernetes

import (
	"cmp"
	"slices"

	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A Need is an object that a pod refers to, and does not start without.
type Need struct {
	Place      *doc.Node
	Kind, Name string
	// Key is that of the entry which it takes, or "".
	Key string
}

// The kinds of a Need.
const (
	ConfigMap      = "ConfigMap"
	secret         = "Secret"
	serviceAccount = "ServiceAccount"
	volumeClaim    = "PersistentVolumeClaim"
)

func needsOf(pod *doc.Node) (needs []Need) {
	add := func(kind string, reference *doc.Node) {
		name := cmp.Or(reference.Get("name", "secretName", "claimName"), reference).String()
		if name != "" && reference.Get("optional").String() != "true" && (kind != serviceAccount || name != "default") {
			needs = append(needs, Need{reference, kind, name, reference.Get("key").String()})
		}
	}
	add(serviceAccount, pod.Get("serviceAccountName", "serviceAccount"))
	for _, volume := range pod.Get("volumes").Elements() {
		add(ConfigMap, volume.Get("configMap"))
		add(secret, volume.Get("secret"))
		add(volumeClaim, volume.Get("persistentVolumeClaim"))
	}
	for _, c := range slices.Concat(pod.Get("initContainers").Elements(), pod.Get("containers").Elements()) {
		for _, variable := range slices.Concat(c.Get("env").Elements(), c.Get("envFrom").Elements()) {
			from := cmp.Or(variable.Get("valueFrom"), variable)
			add(ConfigMap, from.Get("configMapKeyRef", "configMapRef"))
			add(secret, from.Get("secretKeyRef", "secretRef"))
		}
	}
	return needs
}

// A supply holds the objects that can meet a Need, by its kind and then by its name.
type supply map[string]map[string][]kube.Object

func (s supply) add(o kube.Object) {
	kind, name, spec := secret, o.Name, o.Node.Get("spec")
	switch o.Kind {
	case "configmap":
		kind = ConfigMap
	case "serviceaccount":
		kind = serviceAccount
	case "persistentvolumeclaim":
		kind = volumeClaim
	case "externalsecret", "certificate":
		name = cmp.Or(spec.Get("target").Get("name").String(), spec.Get("secretName").String(), name)
	case "secret", "sealedsecret":
	default:
		return
	}
	if s[kind] == nil {
		s[kind] = map[string][]kube.Object{}
	}
	s[kind][name] = append(s[kind][name], o)
}

// Keeps reports whether the files have any object that meets needs of a kind. Secrets are often kept elsewhere.
func (m *Manifests) Keeps(kind string) bool { return m.supply[kind] != nil }

// Meet returns the object that meets a need of a workload, or nil.
func (m *Manifests) Meet(w *Workload, n Need) *doc.Node {
	for _, o := range m.supply[n.Kind][n.Name] {
		if kube.SameNamespace(o.Namespace, w.Namespace) {
			return o.Node
		}
	}
	return nil
}
