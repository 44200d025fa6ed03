package deploy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/deploy/internal/grpc"
	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/resilience4j"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A client is the settings of a library within a service, in one of two formats.
type client struct {
	owner        string
	place        *doc.Node
	resilience4j *resilience4j.Config
	grpc         *grpc.Config
}

// layClients gives each service the policies of its own libraries.
func (l *layer) layClients() {
	all := l.awaited()
	inner, outer := map[*doc.Node]*doc.Node{}, map[*doc.Node]*doc.Node{}
	for _, c := range l.clients {
		owner := l.ownerOf(c, all)
		if owner == nil {
			l.notes.Add(c.place, "not read, as nothing tells whose settings these are; give them as SERVICE=PATH", "")
			continue
		}
		own := slices.DeleteFunc(slices.Clone(all), func(call calls.Call) bool { return call.Caller != owner.Node })
		if c.grpc != nil {
			l.matchMethods(c.grpc, own, inner)
		} else {
			l.matchInstances(c.resilience4j, own, outer)
		}
	}
	for _, c := range all {
		if around := outer[c.Node]; around != nil && inner[c.Node] != nil {
			inner[c.Node] = l.nest(c, around, inner[c.Node])
		} else if around != nil {
			inner[c.Node] = around
		}
	}
	place(all, inner)
}

// ownerOf goes by the argument, then by the application's name, the path, and the one service that makes calls.
func (l *layer) ownerOf(c client, all []calls.Call) *service {
	if c.owner != "" {
		return l.byName[c.owner]
	}
	path := filepath.ToSlash(c.place.File)
	names := strings.Split(strings.TrimSuffix(path, filepath.Ext(path)), "/")
	if c.resilience4j != nil {
		names = append(names, c.resilience4j.Application)
	}
	for _, name := range slices.Backward(names) {
		isMeant := func(c calls.Call) bool { return kube.Stem(calls.Name(c.Caller)) == kube.Stem(name) }
		if i := slices.IndexFunc(all, isMeant); i >= 0 {
			return l.byName[calls.Name(all[i].Caller)]
		}
	}
	isNamed := c.resilience4j != nil && c.resilience4j.Application != ""
	if isNamed || len(all) == 0 || all[0].Caller != all[len(all)-1].Caller {
		return nil
	}
	l.notes.Add(c.place, "taken to be the settings of the one service that makes calls", calls.Name(all[0].Caller))
	return l.byName[calls.Name(all[0].Caller)]
}

func haveOneCallee(own []calls.Call) bool {
	return own != nil && !slices.ContainsFunc(own, func(c calls.Call) bool { return c.Callee != own[0].Callee })
}

// decoration matches what people add to the name of a callee to name its breaker or its client.
var decoration = lazy.Regexp(
	`(circuitbreaker|breaker|cb|retry|ratelimiter|timelimiter|limiter|bulkhead|feign|client|api|service|svc)+$`)

// closeness tells how surely the name of an instance stands for a call, from 0 for not at all.
func closeness(name string, c calls.Call) int {
	bare := func(name string) string {
		return cmp.Or(decoration().ReplaceAllString(doc.Fold(name), ""), doc.Fold(name))
	}
	callee := calls.Name(c.Callee)
	_, method := route.EndpointOf(c.Operation).Procedure()
	return 1 + slices.Index([]bool{
		doc.Fold(name) == doc.Fold(callee+"."+method), doc.Fold(name) == doc.Fold(callee),
		doc.Fold(name) == doc.Fold(method), bare(name) == bare(callee),
	}, true)
}

// matchInstances finds, for each call and module, the instance that is named after it.
func (l *layer) matchInstances(config *resilience4j.Config, own []calls.Call, policies map[*doc.Node]*doc.Node) {
	byModule, used := map[string][]*resilience4j.Instance{}, map[*resilience4j.Instance]bool{}
	for _, instance := range config.Instances {
		byModule[instance.Module] = append(byModule[instance.Module], instance)
	}
	for _, c := range own {
		chosen := map[string]*resilience4j.Instance{}
		for module, instances := range byModule {
			chosen[module] = l.instanceFor(c, instances, haveOneCallee(own))
		}
		if pool := chosen[resilience4j.ThreadPool]; pool != nil && chosen[resilience4j.Bulkhead] != nil {
			used[pool], chosen[resilience4j.ThreadPool] = true, nil
			l.notes.Add(pool.Place, "not read, as a call has one bulkhead", pool.String())
		}
		for _, instance := range config.Instances {
			if chosen[instance.Module] == instance {
				policy := cmp.Or(policies[c.Node], instance.Policy.New(doc.Map))
				policy.Items = append(policy.Items, instance.Policy.Items...)
				policies[c.Node], used[instance] = policy, true
			}
		}
	}
	for _, instance := range config.Instances {
		if !used[instance] {
			l.notes.Add(instance.Place, "not read, as they are named after no service or operation that is called",
				instance.String())
		}
	}
}

// instanceFor chooses among those of one module. It returns nil for none.
func (l *layer) instanceFor(
	c calls.Call, instances []*resilience4j.Instance, isOnlyCallee bool,
) (best *resilience4j.Instance) {
	for _, instance := range instances {
		rank, namesake := closeness(instance.Name, c), l.byName[instance.Name]
		isAnothers := namesake != nil && namesake.Node != c.Callee
		if rank > 0 && !isAnothers && (best == nil || rank < closeness(best.Name, c)) {
			best = instance
		}
	}
	switch only := instances[0]; {
	case best != nil || len(instances) > 1:
	case only.Name == "":
		best = only
		l.notes.Add(only.Place, "taken to guard every call, as no instance is named", only.String())
	case isOnlyCallee && only.Name != "default" && l.servicesAt(route.Host{Name: only.Name}) == nil:
		best = only
		l.notes.Add(only.Place, "taken to guard the calls to "+calls.Name(c.Callee)+", the one callee", only.String())
	}
	return best
}

// matchMethods gives the calls of a channel the entries that name them.
func (l *layer) matchMethods(config *grpc.Config, own []calls.Call, policies map[*doc.Node]*doc.Node) {
	own = slices.DeleteFunc(own, func(c calls.Call) bool {
		protocol := l.protocol(l.byName[calls.Name(c.Callee)], c.Operation)
		return protocol == route.HTTP || protocol == route.TCP
	})
	methods, channels, used := map[*doc.Node]*grpc.Method{}, map[*doc.Node]bool{}, map[*grpc.Method]bool{}
	for _, c := range own {
		i := slices.IndexFunc(config.Methods, func(m *grpc.Method) bool { return namesCall(m, c, haveOneCallee(own)) })
		if i >= 0 {
			methods[c.Node], used[config.Methods[i]] = config.Methods[i], true
		}
		channels[c.Callee] = channels[c.Callee] || i >= 0 || config.Methods == nil
	}
	for _, c := range own {
		if channels[c.Callee] {
			policies[c.Node] = config.Policy(methods[c.Node], l.hasOneAddress(l.byName[calls.Name(c.Callee)], config))
		}
	}
	for _, m := range config.Methods {
		if !used[m] {
			l.notes.Add(m.Place, "not read, as they name no call that the service makes", m.String())
		}
	}
	if config.Methods == nil && len(own) == 0 {
		l.notes.Add(config.Place, "not read, as the service makes no call with gRPC", "")
	}
}

// namesCall compares protobuf's names with an operation's. If that has none, the callee's name stands in.
func namesCall(m *grpc.Method, c calls.Call, isOnlyCallee bool) bool {
	service, method := route.EndpointOf(c.Operation).Procedure()
	switch {
	case m.Name != "" && doc.Fold(m.Name) != doc.Fold(method):
		return false
	case service != "":
		return m.Service == "" || service == m.Service || service == m.ShortService()
	}
	return m.Service == "" || isOnlyCallee || kube.Stem(m.ShortService()) == kube.Stem(calls.Name(c.Callee))
}

func (l *layer) hasOneAddress(callee *service, config *grpc.Config) bool {
	services := l.manifests.ServicesOf(callee.name, callee.behind)
	isHeadless := func(s *kubernetes.Service) bool { return s.IsHeadless }
	hasOne := services != nil && !slices.ContainsFunc(services, isHeadless)
	if hasOne && config.Balances() {
		l.notes.Add(config.Place, "gRPC's balancer does nothing for these, as their Service is not headless",
			callee.name)
	}
	return hasOne
}
