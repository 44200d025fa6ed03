package deploy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/kube"
)

// In a model, a call always finds its callee. This file follows it through the files, from the caller's address by
// the route and the Service to the pod's port, and adds a gap where the way breaks off.

func (l *layer) checkWorkloads() {
	for _, s := range l.services {
		for _, w := range s.workloads {
			for _, h := range w.Handlers {
				if !w.MayListen(h.Port) {
					l.addGap(h.Node, s.name+" probe",
						fmt.Sprintf("a probe of %s asks port %s, which its pods do not declare", w.Name, h.Port))
				}
			}
		}
	}
	for _, o := range l.manifests.Others {
		if slices.Contains(gatekeepers, o.Kind) {
			kind := o.Node.Get("kind").String()
			l.addNoted(o.Node, kind, "this kind can refuse calls or pods, and is not simulated")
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
			checked[pair] = true
			l.checkAddress(caller, callee)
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
	}
	for _, k := range l.manifests.ServicesOf(s.name, s.behind) {
		isOpen := func(p kubernetes.Port) bool { return reaches(k, p) }
		if k.Ports != nil && !k.IsHeadless && !slices.ContainsFunc(k.Ports, isOpen) {
			l.addGap(k.Ports[0].Place, s.name+" port", strayPort(k, k.Ports[0]))
		}
	}
}

func reaches(k *kubernetes.Service, p kubernetes.Port) bool {
	return slices.ContainsFunc(k.Selected, func(w *kubernetes.Workload) bool { return w.MayListen(p.Target) })
}

func strayPort(k *kubernetes.Service, p kubernetes.Port) string {
	return fmt.Sprintf("Service %s sends calls to port %s, which its pods do not declare", k.Name, p.Target)
}

// checkAddress passes over files without any Service, which are not meant to show how calls travel.
func (l *layer) checkAddress(caller, callee *service) {
	if callee.behind == nil || l.manifests.Services == nil {
		return
	}
	ways := l.manifests.ServicesOf(callee.name, callee.behind)
	if ways == nil {
		if w := callee.behind[0]; w.Kind != "service" && l.manifests.ServicesLike(callee.name) == nil { // Knative's
			l.addGap(w.Object, callee.name+" Service", "no Service selects the pods of "+w.Name+", which gets calls")
		}
		return
	}
	for _, w := range caller.behind {
		var isReached, isAstray bool
		for _, c := range w.Containers {
			for _, a := range c.Addresses {
				k, isLocal := l.serviceFor(route.Host{Name: a.Host, Namespace: w.Namespace}, a.Port)
				isReached, isAstray = isReached || slices.Contains(ways, k), isAstray || isLocal && k == nil
			}
		}
		if isAstray && !isReached {
			l.addGap(w.Object, callee.name+" address",
				fmt.Sprintf("no *_ADDR variable of %s has the name and a port of Service %s", w.Name, ways[0].Name))
		}
	}
}

// serviceFor returns the Service that answers at a host and a port, or nil, and whether the host is of the cluster.
func (l *layer) serviceFor(h route.Host, port string) (_ *kubernetes.Service, isLocal bool) {
	name, namespace, isLocal := local(h)
	for _, k := range l.manifests.ServicesLike(name) {
		if isLocal && k.Name == name && kube.SameNamespace(k.Namespace, namespace) && k.Serves(port) {
			return k, true
		}
	}
	return nil, isLocal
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
