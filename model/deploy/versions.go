package deploy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A version is the pods behind a destination of a service's routes.
type version struct {
	// key is the same for destinations with the same pods. name is that of the service which may stand for them.
	key, name string
	workloads []*kubernetes.Workload
	// isEmpty says that the files show it to have no pods, as opposed to not showing its pods.
	isEmpty bool
}

func (l *layer) versionOf(t *route.Table, s *service, d route.Destination) version {
	host, _, _ := local(d.Hosts[0])
	v := version{name: host, workloads: l.workloadsAt(host)}
	v.workloads = slices.DeleteFunc(v.workloads, func(w *kubernetes.Workload) bool {
		return len(s.behind) > 0 && !kube.SameNamespace(w.Namespace, s.behind[0].Namespace)
	})
	isSame := len(v.workloads) == 0 || !slices.Contains(s.behind, v.workloads[0]) || host == s.name
	if l.serviceAt(t, d) == s && isSame {
		v.name = s.name
		if d.Subset == "" || len(v.workloads) == 0 { // a subset may lead to a workload that is a service of its own
			v.workloads = s.behind
		}
	}
	if d.Subset != "" {
		v.name += "-" + d.Subset
		labels, isDefined := map[string]string{"version": d.Subset}, true
		if rule := s.rule(); rule != nil && !strings.HasPrefix(rule.Host.Name, "*") {
			labels, isDefined = rule.Subsets[d.Subset].Labels, rule.Subsets[d.Subset].Upstream != nil
			v.isEmpty = !isDefined || len(v.workloads) > 0
		}
		match := route.Route{Matches: []route.Match{{Labels: labels}}}
		v.workloads = slices.DeleteFunc(slices.Clone(v.workloads), func(w *kubernetes.Workload) bool {
			return !isDefined || match.Fit(route.Request{Labels: w.Labels}) == route.Never
		})
	}
	if len(v.workloads) == 0 {
		return version{key: v.name, name: v.name, isEmpty: v.isEmpty}
	}
	for _, w := range v.workloads {
		v.key += "/" + w.Name
	}
	if v.isEmpty = false; len(v.workloads) == 1 && v.workloads[0].Name != s.name {
		v.name = v.workloads[0].Name
	}
	return v
}

// choosePrimary decides which version keeps a service's name: its namesake, or else the one with the most calls.
func (l *layer) choosePrimary(s *service) {
	table, main := l.mainRoute(s)
	if main == nil {
		return
	}
	var best version
	var bestWeight float64
	for _, d := range main.To {
		v, weight := l.versionOf(table, s, d), d.Weight
		if other := cmp.Or(l.serviceAt(table, d), s); other != s || v.isEmpty || cmp.Or(l.byName[v.name], s) != s {
			continue
		}
		if v.name == s.name || len(v.workloads) == 1 && v.workloads[0].Name == s.name {
			weight = math.Inf(1)
		}
		if weight > bestWeight {
			best, bestWeight = v, weight
		}
	}
	if bestWeight == 0 {
		return
	}
	s.versions[best.key] = s
	if best.workloads != nil {
		s.workloads = best.workloads
	}
}

// mainRoute returns the one that takes a service's ordinary calls within the mesh, or else at a proxy. It may be nil.
func (l *layer) mainRoute(s *service) (table *route.Table, main *route.Route) {
	best := 0
	for _, t := range s.tables {
		isFor := slices.ContainsFunc(t.Hosts, func(h route.Host) bool { return l.leadsTo(h, s) })
		for _, r := range t.Routes {
			leadsThere := l.destinationOf(t, r, s) != nil
			isGeneral := r.Fit(route.Request{Endpoint: route.Endpoint{Path: "/"}}) == route.Surely
			rank := 1 + slices.Index([]bool{isFor && isGeneral, isFor && leadsThere, t.IsProxy && leadsThere}, true)
			if rank > 0 && (best == 0 || rank < best) {
				table, main, best = t, r, rank
			}
		}
	}
	return table, main
}

// versionAt returns the service that stands for a destination of a call, and clones the callee if there is none.
func (l *layer) versionAt(t *route.Table, callee *service, d route.Destination, operation string) *service {
	if other := l.serviceAt(t, d); other.has(operation) {
		callee = other
	} else if other != nil && other != callee {
		l.addGap(d.Place, callee.name+" route",
			"calls to "+callee.name+" are sent to "+other.name+", which lacks their operation")
	}
	v := l.versionOf(t, callee, d)
	switch namesake := l.byName[v.name]; {
	case callee.versions[v.key] != nil:
		return callee.versions[v.key]
	case v.name == callee.name:
		return callee
	case namesake.has(operation):
		return namesake
	}
	for l.byName[v.name] != nil {
		v.name += "'"
	}
	clone := &service{
		Node: callee.pristine.Clone(), name: v.name, workloads: v.workloads, behind: v.workloads, original: callee,
	}
	keys.Put(clone.Node, "name", d.Place.NewScalar(v.name))
	switch {
	case v.isEmpty:
		keys.Put(clone.Node, "instances", keys.NumberAt(d.Place, 0))
		clone.Take("autoscaler")
		l.notes.Add(d.Place, "these subsets are undefined or select no pods, so their share of calls fails", v.name)
	case v.workloads == nil:
		keys.Put(clone.Node, "instances", keys.NumberAt(d.Place, 1))
		clone.Take("autoscaler")
		l.notes.Add(d.Place, "no workload is deployed for these versions, which get one instance each", v.name)
	}
	l.notes.Add(d.Place, fmt.Sprintf("these versions of %s are services of their own, which faults and settings "+
		"for it do not reach", callee.name), v.name)
	list := l.architecture.Get("microservices")
	list.Items, callee.versions[v.key] = append(list.Items, clone.Node), clone
	l.add(clone)
	return clone
}

func (s *service) hasClones() bool {
	for _, version := range s.versions {
		if version != s {
			return true
		}
	}
	return false
}

// A branch is a share of a call.
type branch struct {
	to *service
	route.Destination
	policy *doc.Node
}

// branch makes a call a choice between versions. A fallback cannot be one, and takes the version with most calls.
func (l *layer) branch(c calls.Call, branches []branch) {
	if c.IsFallback || !slices.ContainsFunc(branches, func(b branch) bool { return b.to != branches[0].to }) {
		b := slices.MaxFunc(branches, func(a, b branch) int { return cmp.Compare(a.Weight, b.Weight) })
		l.redirect(c, c.Node, b)
		return
	}
	choice, call, ofFallback := c.New(doc.List), c.Clone(), l.proxied[c.Get("fallback")]
	isOfGroup := func(n *doc.Node) bool {
		return slices.Contains([]string{"probability", "repeat", "stage", "weight"}, n.Key)
	}
	call.Items = slices.DeleteFunc(call.Items, isOfGroup)
	c.Items = slices.DeleteFunc(c.Items, func(n *doc.Node) bool { return !isOfGroup(n) })
	for _, b := range branches {
		alternative := call.Clone()
		keys.Put(alternative, "weight", keys.NumberAt(b.Place, b.Weight))
		l.redirect(c, alternative, b)
		keys.Put(alternative, "service", call.NewScalar(b.to.name))
		keys.Put(alternative, "operation", call.NewScalar(c.Operation))
		if ofFallback != nil {
			l.proxied[alternative.Get("fallback")] = ofFallback
		}
		choice.Items = append(choice.Items, alternative)
	}
	c.Put("oneOf", choice)
}

// redirect sends a call to a version, for which its caller gets the policy and the pool that it has for the callee.
func (l *layer) redirect(c calls.Call, n *doc.Node, b branch) {
	l.proxied[n] = b.policy
	if b.to.Node == c.Callee {
		return
	}
	keys.Put(n, "service", n.NewScalar(b.to.name))
	keys.Put(n, "operation", n.NewScalar(c.Operation))
	moved := c
	moved.Callee = b.to.Node
	for _, list := range []string{"policies", "pools"} {
		if item := c.ForCallee(list).Clone(); item != nil && moved.ForCallee(list) == nil {
			keys.Put(item, "service", item.NewScalar(b.to.name))
			c.Caller.Get(list).Items = append(c.Caller.Get(list).Items, item)
		}
	}
	l.redirected = append(l.redirected, c)
}

// spellOutCalls names the service in the calls whose operation has namesakes now, by the directory from before.
// It also drops the policies for callees that all calls have left.
func (l *layer) spellOutCalls(before *calls.Directory) {
	for _, s := range l.services {
		for _, c := range before.From(s.Node) {
			if callee := l.byName[calls.Name(c.Callee)]; callee != nil && callee.hasClones() {
				keys.Put(c.Node, "service", c.NewScalar(callee.name))
			}
		}
	}
	called := map[[2]*doc.Node]bool{}
	for _, c := range l.calls() {
		called[[2]*doc.Node{c.Caller, c.Callee}] = true
	}
	for _, c := range l.redirected {
		if item, list := c.ForCallee("policies"), c.Caller.Get("policies"); item != nil &&
			!called[[2]*doc.Node{c.Caller, c.Callee}] {
			list.Items = slices.DeleteFunc(list.Items, func(other *doc.Node) bool { return other == item })
		}
	}
}
