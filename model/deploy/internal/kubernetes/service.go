package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A Service gives pods a host name.
type Service struct {
	kube.Service
	Place *doc.Node
	// IsHeadless says that its name stands for the pods' own addresses.
	IsHeadless bool
	// Alias is the host that it is another name for, or "".
	Alias string
	// Protocol is the highest that one of its ports declares.
	Protocol route.Protocol
	Ports    []Port
	// Callers is the policy that it gives the calls which go through it, or nil.
	Callers *doc.Node
	// Selected are the workloads that it sends calls to.
	Selected []*Workload
}

func readService(v keys.Value, o kube.Object) *Service {
	spec := v.Get("spec")
	spec.Skip("type", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "loadBalancerIP", "loadBalancerClass",
		"loadBalancerSourceRanges", "externalIPs", "allocateLoadBalancerNodePorts", "healthCheckNodePort")
	s := &Service{
		Service: kube.Service{Name: o.Name, Namespace: o.Namespace, Selector: spec.Get("selector").Labels()},
		Place:   v.Place(), IsHeadless: spec.Get("clusterIP").Text() == "None",
		Alias: spec.Node().Get("externalName").String(),
	}
	for _, port := range spec.Get("ports").Items() {
		port.Skip()
		number := port.Get("port").Text()
		target := cmp.Or(port.Get("targetPort").Text(), number)
		s.Ports = append(s.Ports, Port{port.Place(), number, over(target, port.Node())})
		s.Protocol = max(s.Protocol, protocolOf(cmp.Or(port.Get("appProtocol").Text(), port.Get("name").Text())))
	}
	for _, key := range []string{"internalTrafficPolicy", "externalTrafficPolicy"} {
		if spec.Get(key).Text() == "Local" {
			spec.Get(key).Unread()
		}
	}
	callers := spec.Object()
	if affinity := spec.Get("sessionAffinity"); affinity.Text() == "ClientIP" {
		spec.Skip("sessionAffinityConfig") // it ends only when the caller has been idle
		keys.Put(callers, "pinned.connections", affinity.Is(1))
	}
	if near := spec.Get("trafficDistribution"); near.Text() == "PreferClose" || near.Text() == "PreferSameZone" {
		keys.Put(callers, "sameZone", near.Word("true"))
	} else {
		near.Unread()
	}
	if callers.Items != nil {
		s.Callers = callers
	}
	return s
}

// protocolOf reads the name of a port as Istio does.
func protocolOf(port string) route.Protocol {
	switch word, _, _ := strings.Cut(strings.ToLower(port), "-"); {
	case strings.Contains(port, "metrics"):
	case word == "grpc":
		return route.GRPC
	case word == "http" || word == "http2":
		return route.HTTP
	case word == "tcp" || word == "redis" || word == "mongo" || word == "mysql":
		return route.TCP
	}
	return route.Unknown
}

func (m *Manifests) indexServices(index *kube.Index) {
	m.byStem, m.byWorkload = map[string][]int{}, map[*Workload][]int{}
	for i, s := range m.Services {
		stem := kube.Stem(s.Name)
		m.byStem[stem] = append(m.byStem[stem], i)
		for _, k := range index.SelectedBy(&s.Service) {
			w := m.Workloads[k]
			s.Selected, m.byWorkload[w] = append(s.Selected, w), append(m.byWorkload[w], i)
		}
	}
}

// ServicesLike returns those whose name has the same stem as a name.
func (m *Manifests) ServicesLike(name string) []*Service {
	return m.servicesAt(m.byStem[kube.Stem(name)])
}

// ServicesOf returns those that select any of some workloads or, without workloads, that have a name.
func (m *Manifests) ServicesOf(name string, workloads []*Workload) []*Service {
	if workloads == nil {
		return slices.DeleteFunc(m.ServicesLike(name), func(s *Service) bool { return s.Name != name })
	}
	var indices []int
	for _, w := range workloads {
		indices = append(indices, m.byWorkload[w]...)
	}
	slices.Sort(indices)
	return m.servicesAt(slices.Compact(indices))
}

func (m *Manifests) servicesAt(indices []int) (found []*Service) {
	for _, i := range indices {
		found = append(found, m.Services[i])
	}
	return found
}
