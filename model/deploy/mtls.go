package deploy

import (
	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// checkTLS finds calls in plain text to a sidecar that takes only mutual TLS.
func (l *layer) checkTLS(caller, callee *service) {
	rule := callee.rule()
	isPlain := caller.optsOut() || rule != nil && rule.Plaintext != nil
	if !isPlain || callee.workloads == nil || callee.optsOut() {
		return
	}
	if mode := l.tlsMode(callee.workloads[0]); mode.String() == "STRICT" {
		l.addGap(mode, callee.name+" TLS",
			callee.name+" takes only mutual TLS, and gets calls without it from "+caller.name)
	}
}

// tlsMode returns that of the narrowest PeerAuthentication for a workload which sets one, or nil.
func (l *layer) tlsMode(w *kubernetes.Workload) (mode *doc.Node) {
	const none, mesh, namespace, workload = 0, 1, 2, 3
	narrowest := none
	for _, o := range l.peers {
		spec, scope := o.Node.Get("spec"), none
		switch labels := spec.Get("selector").Get("matchLabels"); {
		case labels == nil && o.Namespace == "istio-system":
			scope = mesh
		case !kube.SameNamespace(o.Namespace, w.Namespace):
		case labels == nil:
			scope = namespace
		case hasLabels(w, labels):
			scope = workload
		}
		switch own := spec.Get("mtls").Get("mode"); {
		case scope <= narrowest:
		case spec.Get("portLevelMtls").IsSet(): // a model's calls have no ports
			mode, narrowest = nil, scope
		case own.IsSet() && own.Text != "UNSET":
			mode, narrowest = own, scope
		}
	}
	return mode
}

func hasLabels(w *kubernetes.Workload, labels *doc.Node) bool {
	for _, label := range labels.Items {
		if w.Labels[label.Key] != label.Text {
			return false
		}
	}
	return true
}
