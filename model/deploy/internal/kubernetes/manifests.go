// Package kubernetes turns workloads, and the objects that select or scale them, into the keys of a model's services.
package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// Manifests is what has been read of a cluster's own kinds.
type Manifests struct {
	// Workloads are in the order of the cluster's.
	Workloads []*Workload
	Services  []*Service
	// Others are the objects of further kinds that may bear on resilience.
	Others []kube.Object

	supply  supply
	scalers []*scaler
	budgets []*budget
	meshed  []string // the namespaces whose pods get a sidecar
	// These hold indices of Services, by the stem of their name and by each workload that they select.
	byStem     map[string][]int
	byWorkload map[*Workload][]int
}

// harmless are the kinds that do nothing to a call.
var harmless = strings.Fields(`secret sealedsecret externalsecret serviceaccount role rolebinding clusterrole
	clusterrolebinding customresourcedefinition persistentvolume persistentvolumeclaim storageclass certificate issuer
	clusterissuer servicemonitor podmonitor prometheusrule triggerauthentication clustertriggerauthentication
	gatewayclass ingressclass referencegrant telemetry pod replicaset endpoints endpointslice event`)

// Read reads the objects of a cluster.
func Read(r *keys.Reader, cluster *kube.Cluster, index *kube.Index) *Manifests {
	m, isWorkload := &Manifests{supply: supply{}}, map[*doc.Node]bool{}
	for i := range cluster.Workloads {
		isWorkload[cluster.Workloads[i].Object] = true
	}
	for _, o := range cluster.Objects {
		if o.Replaces != nil && !keys.Same(o.Replaces, o.Node) {
			r.Add(o.Replaces, "not read, as they come again in "+o.Node.File, Title(o))
		}
		m.supply.add(o)
		switch {
		case isWorkload[o.Node], slices.Contains(harmless, o.Kind):
		case o.Kind == "service":
			m.Services = append(m.Services, readService(Open(r, o.Node), o))
		case o.Kind == "horizontalpodautoscaler":
			m.scalers = append(m.scalers, readHPA(Open(r, o.Node).Get("spec"), o))
		case o.Kind == "scaledobject":
			m.scalers = append(m.scalers, readScaledObject(Open(r, o.Node).Get("spec"), o))
		case o.Kind == "poddisruptionbudget":
			m.budgets = append(m.budgets, readBudget(Open(r, o.Node).Get("spec"), o))
		case o.Kind == "namespace":
			labels := Open(r, o.Node).Get("metadata", "labels").Labels()
			if word := labels["istio-injection"]; word == "enabled" || word == "" && labels["istio.io/rev"] != "" {
				m.meshed = append(m.meshed, o.Name)
			}
		case o.Kind == "configmap":
			noteEmbedded(r, o)
		default:
			m.Others = append(m.Others, o)
		}
	}
	for i := range cluster.Workloads {
		m.Workloads = append(m.Workloads, m.readWorkload(r, &cluster.Workloads[i]))
	}
	m.indexServices(index)
	return m
}

// Title returns the kind and the name of an object.
func Title(o kube.Object) string {
	return strings.TrimSpace(cmp.Or(o.Node.Get("kind").String(), o.Kind) + " " + o.Name)
}

// Open begins to read an object.
func Open(r *keys.Reader, object *doc.Node) keys.Value {
	v := r.Open(object, cmp.Or(object.Get("kind").String(), "an object"))
	v.Skip("apiVersion", "kind", "status", "metadata")
	noteAnnotations(r, object, object.Get("metadata"))
	return v
}

// bearing matches the names of annotations and variables that may bear on resilience.
var bearing = lazy.Regexp(`(?i)linkerd\.io/|proxy\.istio\.io/|traffic\.sidecar|dataplane-mode|autoscaling\.|` +
	`topology-|connect-inject|timeout|retr(y|ies)|circuit_?breaker|resilience4j|gomaxprocs`)

func noteAnnotations(r *keys.Reader, object, metadata *doc.Node) {
	for _, annotation := range cmp.Or(metadata.Get("annotations"), new(doc.Node)).Items {
		if bearing().MatchString(annotation.Key) {
			r.Add(annotation, keys.NotRead(cmp.Or(object.Get("kind").String(), "an object")), annotation.Key)
		}
	}
}

var embedded = lazy.Regexp(`resilience4j|static_resources|methodConfig|proxy_pass|defaultHttpRetryPolicy|` +
	`(?m:^\s*(upstream|backend|listen) +\w)`)

// noteEmbedded names the entries of a ConfigMap that hold the settings of a client or a proxy.
func noteEmbedded(r *keys.Reader, o kube.Object) {
	for _, entry := range cmp.Or(o.Node.Get("data"), new(doc.Node)).Items {
		if embedded().MatchString(entry.Text) || bearing().MatchString(entry.Key) {
			r.Add(entry, keys.NotRead("ConfigMap"), entry.Key)
		}
	}
}
