package deploy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/istio"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/doc"
)

// A layer is a Config while it is laid over one model.
type layer struct {
	*Config
	architecture *doc.Node
	notes        keys.Notes
	services     []*service
	byName       map[string]*service
	byHost       map[route.Host][]*service
	// These hold the architecture's own services, by the stem of their name and by each workload behind them.
	byStem     map[string][]*service
	byWorkload map[*kubernetes.Workload][]*service
	// used holds the places of the tables, routes and rules that have met a call.
	used map[*doc.Node]bool
	// proxied holds the policy that a proxy gives each call which goes through one.
	proxied map[*doc.Node]*doc.Node
	// redirected are the calls that a route has sent to another service, as they were before.
	redirected []calls.Call
	// pairs holds each caller with each of its callees, as they were before.
	pairs [][2]*service
	gaps  []Gap
}

// LayOver makes a Config the Deployed of a model.Files.
func (c *Config) LayOver(architecture *doc.Log, dialect string) func(experiment *doc.Log) {
	return c.Survey().LayOver(architecture, dialect)
}

// LayOver makes a Survey the Deployed of a model.Files.
func (s *Survey) LayOver(architecture *doc.Log, dialect string) func(experiment *doc.Log) {
	c := s.config
	l := &layer{
		Config: c, architecture: architecture.Root, byName: map[string]*service{}, byHost: map[route.Host][]*service{},
		byStem: map[string][]*service{}, byWorkload: map[*kubernetes.Workload][]*service{},
		used: map[*doc.Node]bool{}, proxied: map[*doc.Node]*doc.Node{},
	}
	s.layer = l
	l.matchServices()
	l.matchRules()
	l.checkOwners(architecture)
	l.layClients()
	l.checkAddresses()
	l.routeCalls()
	l.checkWorkloads()
	l.layWorkloads(dialect)
	l.layProxies()
	noteLaterRetries := l.watchRetries()
	return func(experiment *doc.Log) {
		noteLaterRetries()
		l.layEntrances(experiment.Root)
		l.noteUnusedRules(experiment.Root != nil)
		all := slices.Concat(c.warnings, l.notes.Warnings(), l.gapWarnings())
		slices.SortStableFunc(all, func(a, b model.Problem) int {
			return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
		})
		experiment.Warnings = append(experiment.Warnings, all...)
	}
}

func (l *layer) checkOwners(log *doc.Log) {
	for _, a := range l.arguments {
		if a.owner == "" || l.byName[a.owner] != nil {
			continue
		}
		var names []string
		for _, s := range l.services {
			names = append(names, s.name)
		}
		message := fmt.Sprintf("it is said to be %q's, but the first architecture has no such service%s",
			a.owner, doc.Suggest(a.owner, names))
		log.Errors = append(log.Errors, model.Problem{File: a.path, Message: message})
	}
}

// calls returns all that the architecture makes now.
func (l *layer) calls() (all []calls.Call) {
	directory := calls.NewDirectory(l.architecture)
	for _, s := range l.services {
		all = append(all, directory.From(s.Node)...)
	}
	return slices.DeleteFunc(all, func(c calls.Call) bool { return c.Callee == nil })
}

// awaited returns the calls that have a policy.
func (l *layer) awaited() []calls.Call {
	return slices.DeleteFunc(l.calls(), func(c calls.Call) bool { return c.IsAsync })
}

func (l *layer) layWorkloads(dialect string) {
	consumers := map[string]bool{}
	for _, c := range l.calls() {
		consumers[calls.Name(c.Callee)] = consumers[calls.Name(c.Callee)] || c.IsAsync
	}
	var a model.Architecture
	doc.Unmarshal(new(doc.Log), l.architecture.Clone(), &a, doc.IgnoreUnknown) // the model's own check tells errors
	pods := &kubernetes.Layer{
		Manifests: l.manifests, Notes: &l.notes, Zones: a.AllZones(), Nodes: len(a.Nodes),
		IsMiSim4: dialect == model.MiSim4, Consumers: consumers,
	}
	for _, s := range l.services {
		if s.workloads == nil && s.Get("workload").IsSet() && len(l.manifests.Workloads) > 0 && s.original == nil {
			l.notes.Add(s.Node, "no workload is deployed for these, which stay as they are written here", s.name)
			l.addNoted(s.Node, s.name+" workload", "the deployed files have no workload for "+s.name)
		}
		pods.Lay(s.Node, s.workloads)
	}
	pods.NoteUnused()
	for _, w := range l.manifests.Workloads {
		title := cmp.Or(w.Object.Get("kind").String(), "Pod") + " " + w.Name
		switch {
		case pods.IsUsed(w.Object) || l.used[w.Object]:
		case l.byWorkload[w] != nil:
			l.notes.Add(w.Object, "not read, as no route sends them any of the model's calls", title)
		default:
			l.notes.Add(w.Object, kubernetes.Unmatched, title)
		}
	}
	for _, s := range l.manifests.Services {
		if !pods.IsUsed(s.Place) {
			l.notes.Add(s.Place, kubernetes.Unmatched, "Service "+s.Name)
		}
	}
}

func (l *layer) noteUnusedRules(hasLoad bool) {
	for _, t := range l.tables {
		taken := map[*doc.Node]bool{}
		for _, r := range t.Routes {
			taken[r.Place] = l.used[r.Place]
		}
		switch {
		case l.used[t.Place]:
			for place, isTaken := range taken {
				if !isTaken {
					l.notes.Add(place, "no call of the model takes these routes, which are not read",
						keys.LineOf(place.Line))
				}
			}
		case !l.namesService(t):
			l.notes.Add(t.Place, kubernetes.Unmatched, t.Name)
		case hasLoad || t.Gateways == nil:
			l.notes.Add(t.Place, unreached, t.Name)
		default:
			l.notes.Add(t.Place, "not read without an experiment, as they are for the users' requests", t.Name)
		}
	}
	for _, r := range l.rules {
		l.noteUnusedRule(r)
	}
}

const unreached = "not read, as they meet no call of the model"

func (l *layer) noteUnusedRule(r *istio.Rule) {
	switch {
	case l.used[r.Place]:
		for name, subset := range r.Subsets {
			if subset.Policy != nil && !l.used[subset.Policy] {
				l.notes.Add(subset.Policy, "no route leads to these subsets, so their policies do nothing", name)
			}
		}
	case l.servicesAt(r.Host) == nil:
		l.notes.Add(r.Place, kubernetes.Unmatched, r.Name)
	default:
		l.notes.Add(r.Place, unreached, r.Name)
	}
}

func (l *layer) namesService(t *route.Table) bool {
	hosts := slices.Clone(t.Hosts)
	for _, r := range t.Routes {
		for _, d := range r.To {
			hosts = append(hosts, d.Hosts...)
		}
	}
	return slices.ContainsFunc(hosts, func(h route.Host) bool { return l.servicesAt(h) != nil })
}
