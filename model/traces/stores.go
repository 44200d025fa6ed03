package traces

import (
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/kube"
)

// A store often has no spans, and its time is part of its caller's own. Left out, its death would hurt nobody.

var storeName = lazy.Regexp(
	`(?i)redis|valkey|memcache|mongo|mysql|maria|postgres|cassandra|elasticsearch|` +
		`(^|[-_.])(db|database|cache)($|[-_.])`)

// storeSeconds is the time that a call to such a store is taken to need.
const storeSeconds = 0.0001

// A store is a workload that no span tells of.
type store struct {
	part
	// callers has the indices of the traced services that use it.
	callers []int
}

// findStores returns those among the workloads that no traced service matched. A callee that only its clients' spans
// name, as "redis" does, gets the workload of the store that is meant.
func findStores(f *fleet, traced []part) (stores []store) {
	for i := range f.cluster.Workloads {
		w := &f.cluster.Workloads[i]
		if f.used[i] || w.Replicas == 0 || !storeName().MatchString(w.Name) || strings.Contains(w.Name, "exporter") {
			continue
		}
		s := store{part: part{config: newService(w.Name), seen: new(service)}}
		for j := range traced {
			if traced[j].uses(f, i) {
				s.callers = append(s.callers, j)
			}
		}
		isMeant := func(p part) bool {
			calls := func(caller int) bool { return traced[caller].seen.calls(p.seen) }
			return p.workloads == nil && strings.Contains(w.Name, storeName().FindString(p.config.Name)) &&
				storeName().MatchString(p.config.Name) && (s.callers == nil || slices.ContainsFunc(s.callers, calls))
		}
		hasName := func(p part) bool { return p.config.Name == w.Name }
		if j := slices.IndexFunc(traced, isMeant); j >= 0 {
			traced[j].deployment = f.apply(&traced[j].config, []int{i})
		} else if !slices.ContainsFunc(traced, hasName) &&
			!slices.ContainsFunc(stores, func(o store) bool { return hasName(o.part) }) {
			s.deployment = f.apply(&s.config, []int{i})
			stores = append(stores, s)
		}
	}
	return stores
}

// uses reports whether a traced service has a workload's address, or gave it its name, as "carts" does to "carts-db".
func (p *part) uses(f *fleet, workload int) bool {
	isHost := func(host string) bool { return slices.Contains(f.Match(host), workload) }
	return slices.ContainsFunc(f.cluster.Workloads, func(w kube.Workload) bool {
		rest, isNamesake := strings.CutPrefix(f.cluster.Workloads[workload].Name, w.Name+"-")
		return slices.Contains(p.workloads, w.Name) &&
			(isNamesake && !strings.Contains(rest, "-") || slices.ContainsFunc(hostsOf(&w), isHost))
	})
}

func (s *service) calls(callee *service) bool {
	for _, op := range s.operations {
		for _, l := range op.links {
			if l.to.service == callee {
				return true
			}
		}
	}
	return false
}

// callStore makes an operation begin with a call to a store, and takes the time for that out of its own.
func callStore(o *model.Operation, name string) {
	own := newTiming(o.Delay, 1, nil)
	pool{own}.take(pool{own}.bottom(storeSeconds))
	o.Delay = own.distribution(own.left, 1, 0)
	call := model.Dependency{Target: model.Target{Service: name, Operation: skeletonOperation}}
	o.Dependencies, o.Calls = slices.Insert(o.Dependencies, 0, call), model.Sequential
}

func (r *Result) explainStores(stores []store) {
	var called, alone []string
	for _, s := range stores {
		if s.callers != nil {
			called = append(called, s.config.Name)
		} else {
			alone = append(alone, s.config.Name)
		}
	}
	if called != nil {
		r.Assumed = append(r.Assumed, "Each operation of a service calls its store once, for 0.1 ms, "+
			"where that has a workload but no spans: "+list(called)+".")
	}
	if alone != nil {
		r.warn("nothing shows who calls these stores, so add their calls in an overlay: " + list(alone))
	}
}
