package deploy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/overlay"
)

// In a model, a call always finds its callee. This file follows it through the files, from the caller's address by
// the route and the Service to the pod's port, and adds a gap where the way breaks off.

func (l *layer) checkWorkloads() {
	for _, s := range l.services {
		for _, w := range s.workloads {
			l.checkPods(s, w)
		}
	}
	for _, o := range l.manifests.Others {
		if slices.Contains(gatekeepers, o.Kind) {
			kind := o.Node.Get("kind").String()
			l.addNoted(o.Node, kind, "this kind can refuse calls or pods, and is not simulated")
		}
	}
}

func (l *layer) checkPods(s *service, w *kubernetes.Workload) {
	for _, h := range w.Handlers {
		if !w.MayListen(h.Port) {
			l.addGap(h.Node, s.name+" probe",
				fmt.Sprintf("a probe of %s asks port %s, which its pods do not declare", w.Name, h.Port))
		}
	}
	if v := w.StrayPort(); v != nil {
		l.addGap(v, s.name+" port", fmt.Sprintf("the variable %s of %s is no port that its container declares",
			v.Get("name").String(), w.Name))
	}
	for _, n := range w.Needs {
		o := l.manifests.Meet(w, n)
		if n.Kind != kubernetes.ConfigMap || n.Key == "" || o == nil {
			continue
		}
		entries := cmp.Or(o.Get("data"), new(doc.Node)).Items
		if !slices.ContainsFunc(entries, func(entry *doc.Node) bool { return entry.Key == n.Key }) {
			l.addGap(n.Place, s.name+" workload",
				w.Name+" needs the key "+n.Key+", which ConfigMap "+n.Name+" lacks")
		}
	}
}

var gatekeepers = []string{
	"networkpolicy", "ciliumnetworkpolicy", "ciliumclusterwidenetworkpolicy", "authorizationpolicy", "resourcequota",
}

// checkAddresses looks at each pair of a caller and a callee, before any route sends the calls elsewhere.
func (l *layer) checkAddresses() {
	checked := map[[2]*service]bool{}
	for _, c := range l.awaited() {
		caller, callee := l.byName[calls.Name(c.Caller)], l.byName[calls.Name(c.Callee)]
		if pair := [2]*service{caller, callee}; caller != nil && callee != nil && caller != callee && !checked[pair] {
			checked[pair], l.pairs = true, append(l.pairs, pair)
			l.checkAddress(caller, callee)
			l.checkTLS(caller, callee)
		}
	}
	for _, s := range l.services {
		l.checkServices(s)
	}
}

// checkServices finds those with a service's name that lead to none of its pods, and those that miss their ports.
func (l *layer) checkServices(s *service) {
	if s.behind == nil {
		return
	}
	for _, k := range l.manifests.ServicesLike(s.name) {
		if k.Selected == nil && len(k.Selector) > 0 {
			l.addGap(k.Place, s.name+" Service", "Service "+k.Name+" selects no pods, by its labels and its namespace")
		}
		if i := slices.IndexFunc(k.Selected, l.strangerTo(s, k)); i >= 0 {
			l.addGap(k.Place, s.name+" Service",
				"Service "+k.Name+" also selects the pods of "+k.Selected[i].Name+", which run another program")
		}
	}
	for _, k := range l.manifests.ServicesOf(s.name, s.behind) {
		isOpen := func(p kubernetes.Port) bool { return reaches(k, p) }
		if k.Ports != nil && !k.IsHeadless && !slices.ContainsFunc(k.Ports, isOpen) {
			l.addGap(k.Ports[0].Place, s.name+" port", strayPort(k, k.Ports[0]))
		}
	}
}

// strangerTo returns the test of whether pods that a Service of s selects cannot answer its calls. Those of another
// service cannot if that has none of its operations, and any others if they have neither its image nor its port.
func (l *layer) strangerTo(s *service, k *kubernetes.Service) func(*kubernetes.Workload) bool {
	declaresPort := func(w *kubernetes.Workload) bool {
		return slices.ContainsFunc(k.Ports, func(p kubernetes.Port) bool { return w.Declares(p.Target) })
	}
	own := s.behind[0]
	return func(w *kubernetes.Workload) bool {
		if other := l.byName[w.Name]; other != nil && other != s {
			isShared := func(operation *doc.Node) bool { return other.has(calls.Name(operation)) }
			return slices.Contains(k.Selected, own) && !slices.ContainsFunc(s.Get("operations").Elements(), isShared)
		}
		return w.Program() != own.Program() && declaresPort(own) && !declaresPort(w)
	}
}

// has may be called on nil.
func (s *service) has(operation string) bool {
	return s != nil && overlay.ItemsCalled(s.Get("operations"), operation) != nil
}

func reaches(k *kubernetes.Service, p kubernetes.Port) bool {
	return slices.ContainsFunc(k.Selected, func(w *kubernetes.Workload) bool { return w.MayListen(p.Target) })
}

func strayPort(k *kubernetes.Service, p kubernetes.Port) string {
	return fmt.Sprintf("Service %s sends calls to port %s, which its pods do not declare", k.Name, p.Target)
}

// checkMatch finds a call that no rule for its host surely takes. A sidecar answers 404 if none does.
func (l *layer) checkMatch(tables []*route.Table, p passage, callee *service, request route.Request) {
	if request.Protocol == route.TCP || p.route != nil && p.route.Fit(request) == route.Surely {
		return
	}
	for _, t := range tables {
		if len(t.Routes)+len(t.Unrouted) > 0 {
			l.addGap(t.Place, callee.name+" route", "no route of "+t.Name+" surely takes every call to "+callee.name)
		}
	}
}

// checkRoute finds the rules that answer a call before its route is tried, and the destinations that do not exist.
func (l *layer) checkRoute(p passage, callee *service, request route.Request) {
	if p.route == nil {
		return
	}
	for _, r := range p.table.Unrouted {
		if r.Place.Line <= p.route.Place.Line && r.Fit(request) == route.Surely {
			l.addGap(r.Place, callee.name+" route", "this rule takes calls to "+callee.name+", and routes them nowhere")
		}
	}
	for _, d := range p.route.To {
		k, isLocal := l.serviceFor(d.Hosts[0], d.Port)
		if k == nil && isLocal && l.manifests.Services != nil && callee.behind != nil {
			l.addGap(d.Place, callee.name+" route",
				"no Service has the name and the port of the destination "+d.Hosts[0].Name)
		}
		to := cmp.Or(l.serviceAt(p.table, d), callee)
		if r := to.rule(); d.Subset != "" && (r == nil || r.Subsets[d.Subset].Upstream == nil) {
			l.addGap(d.Place, callee.name+" route", "no DestinationRule of "+to.name+" defines the subset "+d.Subset)
		}
	}
}
