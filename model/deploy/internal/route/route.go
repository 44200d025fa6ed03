// Package route holds what the rules of meshes, gateways and proxies have in common: which calls they take, where
// they send them, and under which policy.
package route

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/misim/misim/model/internal/doc"
)

// A Host is the name by which a rule refers to a service.
type Host struct {
	// Name may have a domain, or begin with "*".
	Name string
	// Namespace is that of the rule, in which a short name is looked up. It may be empty.
	Namespace string
}

// A Table is the routes of one object, of which the first that matches takes a call.
type Table struct {
	Place *doc.Node
	// Name is what warnings call it.
	Name    string
	IsIstio bool
	// Hosts are the services whose calls it takes within a mesh.
	Hosts []Host
	// Gateways are those at which it takes the users' requests to its destinations.
	Gateways []string
	// IsProxy marks the configuration of one proxy, which takes any call to its destinations.
	IsProxy bool
	// Owner is the service that has that proxy, or "".
	Owner  string
	Routes []*Route
	// Unrouted are the rules that send a call to no service, such as redirects.
	Unrouted []*Route
}

// A Route is one rule.
type Route struct {
	Place *doc.Node
	// Matches are alternatives. Without any, it takes all calls.
	Matches []Match
	To      []Destination
	// Policy is in the keys of a model. Its retry lacks the causes, which follow from RetryOn.
	Policy *doc.Node
	// RetryOn is a list of Envoy's conditions, or nil.
	RetryOn *doc.Node
}

// A Destination gets a share of a route's calls.
type Destination struct {
	Place *doc.Node
	// Hosts are the names that it may go by, the likeliest first.
	Hosts  []Host
	Subset string
	// Port is that of the host's Service, or "".
	Port   string
	Weight float64
	// Upstream is nil where other objects describe it.
	Upstream *Upstream
}

// A Match holds conditions that must all be met.
type Match struct {
	// Path and Method are nil for any.
	Path, Method *regexp.Regexp
	// Labels are those that the caller must have.
	Labels map[string]string
	// Gateways confines it to some of the table's. "mesh" stands for the calls between services.
	Gateways []string
	// AsksMore is set if it looks at what a model's calls do not have, such as headers.
	AsksMore bool
}

// Mesh is the gateway of the calls between services.
const Mesh = "mesh"

// A Request is what is known of a call.
type Request struct {
	Endpoint
	Labels map[string]string
	// AtGateway is set for one that comes in from outside.
	AtGateway bool
}

// A Fit says how well a route matches a request.
type Fit int

// The fits, from the worst.
const (
	Never Fit = iota
	// Perhaps depends on what the model does not tell.
	Perhaps
	Surely
)

// Fit returns that of the route's best match.
func (r *Route) Fit(request Request) (best Fit) {
	if len(r.Matches) == 0 {
		return Surely
	}
	for _, m := range r.Matches {
		best = max(best, m.fit(request))
	}
	return best
}

func (m Match) fit(r Request) Fit {
	for key, want := range m.Labels {
		if r.Labels[key] != want {
			return Never
		}
	}
	isHere := func(gateway string) bool { return (gateway != Mesh) == r.AtGateway }
	otherPath := m.Path != nil && !m.Path.MatchString(r.Path)
	otherMethod := m.Method != nil && !m.Method.MatchString(cmp.Or(r.Method, "?"))
	switch {
	case m.Gateways != nil && !slices.ContainsFunc(m.Gateways, isHere), otherMethod && r.Method != "":
		return Never
	case otherPath || otherMethod || m.AsksMore: // the path may have been rewritten before the service saw it
		return Perhaps
	}
	return Surely
}
