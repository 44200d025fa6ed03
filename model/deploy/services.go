package deploy

import (
	"slices"
	"strings"

	"github.com/misim/misim/model/deploy/internal/istio"
	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A service is one of the architecture, with what runs it.
type service struct {
	*doc.Node
	name string
	// workloads are those that it stands for, and behind all that its name leads to, its other versions included.
	workloads, behind []*kubernetes.Workload
	// original is the service of which it is a further version, or nil.
	original *service
	// versions has, by the key of each, the services that stand for its subsets. pristine is what they are cloned from.
	versions map[string]*service
	pristine *doc.Node
	// tables are those with a host or a destination that stands for it, and rules those with such a host.
	tables []*route.Table
	rules  []*istio.Rule
}

func (l *layer) add(s *service) {
	l.services, l.byName[s.name] = append(l.services, s), s
}

func (l *layer) matchServices() {
	for _, n := range l.architecture.Get("microservices").Elements() {
		if n.Kind == doc.Map {
			l.add(&service{Node: n, name: calls.Name(n), versions: map[string]*service{}})
		}
	}
	for _, s := range l.services {
		isAnothers := func(w *kubernetes.Workload) bool { return w.Name != s.name && l.byName[w.Name] != nil }
		s.workloads = slices.DeleteFunc(l.workloadsAt(s.name), isAnothers)
		if len(s.workloads) == 0 {
			s.workloads = slices.DeleteFunc(l.ownedWorkload(s.name), isAnothers)
		}
		s.workloads = slices.DeleteFunc(s.workloads, func(w *kubernetes.Workload) bool {
			first := s.workloads[0]
			isElsewhere := !kube.SameNamespace(w.Namespace, first.Namespace)
			if isElsewhere {
				l.used[w.Object] = true
				l.notes.Add(w.Object, "not read, as their service is taken to be the one in the namespace "+
					first.Namespace, w.Name)
			}
			return isElsewhere
		})
		if len(s.workloads) == 0 {
			s.workloads = nil
		}
		s.behind = s.workloads
		l.byStem[kube.Stem(s.name)] = append(l.byStem[kube.Stem(s.name)], s)
		for _, w := range s.behind {
			l.byWorkload[w] = append(l.byWorkload[w], s)
		}
	}
}

// matchRules gives each service its tables and its rules, so that a call need not look at all.
func (l *layer) matchRules() {
	for _, t := range l.tables {
		var named []*service
		for _, h := range t.Hosts {
			named = append(named, l.servicesAt(h)...)
		}
		for _, r := range t.Routes {
			for _, d := range r.To {
				named = append(named, l.serviceAt(t, d))
			}
		}
		for _, s := range named {
			if s != nil && (s.tables == nil || s.tables[len(s.tables)-1] != t) {
				s.tables = append(s.tables, t)
			}
		}
	}
	for _, r := range l.rules {
		for _, s := range l.servicesAt(r.Host) {
			s.rules = append(s.rules, r)
		}
	}
}

// workloadsAt returns those that go by a name, then the others that a Service of that name selects.
func (l *layer) workloadsAt(name string) (found []*kubernetes.Workload) {
	for _, i := range l.index.Match(name) {
		found = append(found, l.manifests.Workloads[i])
	}
	for _, s := range l.manifests.ServicesLike(name) {
		for _, w := range s.Selected {
			if !slices.Contains(found, w) {
				found = append(found, w)
			}
		}
	}
	return found
}

// ownedWorkload returns the workload of a file that is said to be a service's and has just one, or nil.
func (l *layer) ownedWorkload(name string) (found []*kubernetes.Workload) {
	for _, w := range l.manifests.Workloads {
		if slices.Contains(l.arguments, argument{name, w.Object.File}) {
			found = append(found, w)
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found
}

// local splits a host of the cluster into its name and namespace. It reports false for any other.
func local(h route.Host) (name, namespace string, ok bool) {
	parts := strings.Split(strings.TrimSuffix(h.Name, "."), ".")
	if len(parts) == 1 {
		return parts[0], h.Namespace, true
	}
	return parts[0], parts[1], len(parts) == 2 || parts[2] == "svc"
}

// servicesAt returns those that a host stands for. Only one that begins with "*" gives several.
func (l *layer) servicesAt(h route.Host) []*service {
	found, isKnown := l.byHost[h]
	if !isKnown {
		found = l.findServices(h)
		l.byHost[h] = found
	}
	return found
}

func (l *layer) findServices(h route.Host) []*service {
	name, namespace, isLocal := local(h)
	isOutOfReach := func(s *service) bool {
		return s.behind != nil && !kube.SameNamespace(s.behind[0].Namespace, namespace) &&
			h.Name != "*" && namespace != "local" && namespace != "svc" && namespace != "cluster"
	}
	if name == "*" && (isLocal || strings.HasSuffix(h.Name, ".local")) {
		return except(l.services, func(s *service) bool { return s.original != nil || isOutOfReach(s) })
	}
	// The closest likeness comes first.
	alike := except(l.byStem[kube.Stem(h.Name)], func(s *service) bool { return s.name != h.Name })
	if isLocal {
		sameStem := l.byStem[kube.Stem(name)]
		sameFold := except(sameStem, func(s *service) bool { return doc.Fold(s.name) != doc.Fold(name) })
		alike = slices.Concat(alike, sameFold, sameStem)
		if behind := l.workloadsAt(name); behind != nil {
			alike = append(alike, l.byWorkload[behind[0]]...)
		}
	}
	found := except(alike, isOutOfReach)
	return found[:min(len(found), 1)]
}

// except returns a list without some of its services, which is nil if none is left.
func except(services []*service, isLeftOut func(*service) bool) (left []*service) {
	for _, s := range services {
		if !isLeftOut(s) {
			left = append(left, s)
		}
	}
	return left
}

// root returns the service of which s is a version, or s.
func (s *service) root() *service {
	if s.original != nil {
		return s.original
	}
	return s
}

func (s *service) labels() map[string]string {
	if len(s.workloads) == 0 {
		return kubernetes.LabelsOf(s.Node)
	}
	return kubernetes.SharedLabels(s.workloads)
}

// protocol goes by the name of an operation, and else by the ports of its service.
func (l *layer) protocol(s *service, operation string) route.Protocol {
	protocol := route.EndpointOf(operation).Protocol
	if protocol != route.Unknown {
		return protocol
	}
	for _, k := range l.manifests.ServicesOf(s.root().name, s.root().behind) {
		protocol = max(protocol, k.Protocol)
	}
	return protocol
}
