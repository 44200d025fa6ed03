package deploy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/misim/misim/model/deploy/internal/envoy"
	"github.com/misim/misim/model/deploy/internal/istio"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/doc"
)

// A passage is the way of a call through a proxy.
type passage struct {
	table *route.Table // nil with route, for a call that no route takes
	route *route.Route
	// sidecar is where Istio is shown to carry the call, or nil.
	sidecar *doc.Node
}

// routeCalls sends each call where its route leads, and notes the policy that it has there.
func (l *layer) routeCalls() {
	directory := calls.NewDirectory(l.architecture)
	for _, s := range l.services {
		s.pristine = s.Clone()
		l.choosePrimary(s)
	}
	for i := 0; i < len(l.services); i++ { // versions join the list, and make calls too
		caller := l.services[i]
		for _, c := range slices.Backward(directory.From(caller.Node)) { // a fallback before the call that holds it
			if c.Callee != nil && !c.IsAsync {
				l.routeCall(caller, c)
			}
		}
	}
	l.spellOutCalls(directory)
}

func (l *layer) routeCall(caller *service, c calls.Call) {
	callee := l.byName[calls.Name(c.Callee)]
	request := route.Request{Endpoint: route.EndpointOf(c.Operation), Labels: caller.labels()}
	request.Protocol = l.protocol(callee, c.Operation)
	p := l.passageOf(caller, callee, request)
	if p.route == nil {
		l.proxied[c.Node] = l.policyOf(p, callee, route.Destination{}, request.Protocol)
		return
	}
	var branches []branch
	for _, d := range p.route.To {
		to := l.versionAt(p.table, callee, d, c.Operation)
		branches = append(branches, branch{to, d, l.policyOf(p, to.root(), d, request.Protocol)})
	}
	l.branch(c, branches)
}

// passageOf takes a nil caller for the users.
func (l *layer) passageOf(caller, callee *service, request route.Request) (p passage) {
	var proxies, entrances, inMesh, wildcards []*route.Table
	for _, t := range callee.tables {
		switch i := slices.IndexFunc(t.Hosts, func(h route.Host) bool { return l.leadsTo(h, callee) }); {
		case t.IsProxy && (t.Owner == "" || t.Owner == callee.name || caller != nil && t.Owner == caller.root().name):
			proxies = append(proxies, t)
		case t.Gateways != nil && (caller == nil || isGateway(caller, t)):
			entrances = append(entrances, t)
		case i < 0 || caller == nil || caller.optsOut():
		case strings.HasPrefix(t.Hosts[i].Name, "*"):
			wildcards = append(wildcards, t)
		default:
			inMesh = append(inMesh, t)
		}
	}
	request.AtGateway = true
	if p = l.choose(slices.Concat(proxies, entrances), callee, request, true); p.route == nil {
		request.AtGateway = false
		p = l.choose(slices.Concat(inMesh, wildcards), callee, request, false)
		l.checkMatch(inMesh, p, callee, request)
	} else if p.table.IsProxy {
		return p
	}
	l.checkRoute(p, callee, request)
	if caller != nil && len(caller.workloads) > 0 {
		p.sidecar = caller.workloads[0].Sidecar
	}
	// A rule for the callee shows that there is a mesh, though the namespace may be labelled elsewhere.
	if rule := callee.rule(); rule != nil && (p.route != nil || caller != nil && !caller.optsOut()) {
		p.sidecar = cmp.Or(p.sidecar, rule.Place)
	}
	if p.route != nil && p.table.IsIstio {
		p.sidecar = cmp.Or(p.sidecar, p.table.Place)
	}
	return p
}

func (s *service) optsOut() bool { return len(s.workloads) > 0 && s.workloads[0].OptsOut }

// isGateway reports whether a service of the model is the proxy at one of a table's gateways.
func isGateway(s *service, t *route.Table) bool {
	isNamesake := func(name string) bool {
		name = name[strings.LastIndex(name, "/")+1:]
		return s.name == name || s.name == name+"-istio"
	}
	return strings.Contains(doc.Fold(s.name), "ingressgateway") || slices.ContainsFunc(t.Gateways, isNamesake)
}

func (l *layer) leadsTo(h route.Host, s *service) bool { return slices.Contains(l.servicesAt(h), s) }

// serviceAt returns the one that a destination stands for, or nil.
func (l *layer) serviceAt(t *route.Table, d route.Destination) *service {
	for _, h := range d.Hosts {
		if found := l.servicesAt(h); len(found) == 1 {
			return found[0]
		} else if h.Name == envoy.Local {
			return l.byName[t.Owner]
		}
	}
	return nil
}

// destinationOf returns the first of a route that stands for a service, or nil.
func (l *layer) destinationOf(t *route.Table, r *route.Route, s *service) *route.Destination {
	for i, d := range r.To {
		if l.serviceAt(t, d) == s {
			return &r.To[i]
		}
	}
	return nil
}

// choose returns the first route that surely takes a request, or else the first that may. A proxy's tables and a
// gateway's are not for one host, so only their routes that lead to the callee count.
func (l *layer) choose(tables []*route.Table, callee *service, request route.Request, byDestination bool) (p passage) {
	best := route.Never
	for _, t := range tables {
		for _, r := range t.Routes {
			fit := r.Fit(request)
			if fit > best && (fit == route.Surely && !byDestination || l.destinationOf(t, r, callee) != nil) {
				p, best = passage{table: t, route: r}, fit
			}
		}
	}
	if p.route != nil {
		l.used[p.table.Place], l.used[p.route.Place] = true, true
	}
	if best == route.Perhaps {
		l.notes.Add(p.route.Place, "no route surely matches the calls to these, which are taken to go by the first "+
			"that leads to them", callee.name)
	}
	return p
}

// rule returns the DestinationRule with the most specific host, or nil.
func (s *service) rule() (found *istio.Rule) {
	rank := func(r *istio.Rule) int {
		if strings.HasPrefix(r.Host.Name, "*") {
			return len(r.Host.Name)
		}
		return 1 << 30
	}
	for _, r := range s.rules {
		if found == nil || rank(r) > rank(found) {
			found = r
		}
	}
	return found
}

// policyOf returns what a proxy, or else a plain Service, does to the calls to a destination. It may be nil.
func (l *layer) policyOf(p passage, callee *service, d route.Destination, protocol route.Protocol) *doc.Node {
	r, upstream := p.route, d.Upstream
	if p.sidecar != nil {
		upstream = istio.DefaultUpstream(p.sidecar)
		if rule := callee.rule(); rule != nil {
			subset := rule.Subsets[d.Subset]
			upstream, l.used[rule.Place], l.used[subset.Policy] = cmp.Or(subset.Upstream, rule.Upstream), true, true
		}
		r = cmp.Or(r, istio.DefaultRoute(p.sidecar))
	}
	var policy *doc.Node
	if r != nil {
		policy = route.Policy(r, upstream, protocol)
	}
	if protocol == route.TCP && p.route != nil && p.route.Policy.Items != nil {
		l.notes.Add(p.route.Place, "a route's policy does nothing for these, as their port is declared as TCP",
			callee.name)
	}
	for _, s := range l.manifests.ServicesOf(callee.name, callee.behind) {
		if r == nil {
			policy = cmp.Or(policy, s.Callers)
		} else {
			keys.Put(policy, "sameZone", s.Callers.Get("sameZone"))
		}
	}
	return policy
}
