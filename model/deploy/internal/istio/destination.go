package istio

import (
	"cmp"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/doc"
)

// A Rule is a DestinationRule.
type Rule struct {
	Place    *doc.Node
	Name     string
	Host     route.Host
	Upstream *route.Upstream
	Subsets  map[string]Subset
	// Plaintext is where it turns TLS off, or nil.
	Plaintext *doc.Node
}

// A Subset is the pods of a host that have some labels.
type Subset struct {
	Labels   map[string]string
	Upstream *route.Upstream
	// Policy is where it has a traffic policy of its own, or nil.
	Policy *doc.Node
}

// DestinationRule reads the spec of one.
func DestinationRule(spec keys.Value, namespace string) *Rule {
	spec.Skip("exportTo")
	general := policies(spec.Get("trafficPolicy"))
	r := &Rule{
		Host:     route.Host{Name: spec.Get("host").Text(), Namespace: namespace},
		Upstream: upstream(general), Subsets: map[string]Subset{},
	}
	if mode := general[0].Node().Get("tls").Get("mode"); mode.String() == "DISABLE" {
		r.Plaintext = mode
	}
	if r.Host.Name == "" {
		spec.Refuse(`"host" is missing`)
	}
	for _, v := range spec.Get("subsets").Items() {
		own := append(policies(v.Get("trafficPolicy")), general...)
		r.Subsets[v.Get("name").Text()] = Subset{v.Get("labels").Labels(), upstream(own), v.Get("trafficPolicy").Node()}
	}
	return r
}

// policies returns a traffic policy, or the settings for its port if it has just one: a model's services have no ports.
func policies(v keys.Value) []keys.Value {
	skipMutualTLS(v)
	if len(v.Node().Get("portLevelSettings").Elements()) != 1 {
		return []keys.Value{v}
	}
	port := v.Get("portLevelSettings").Items()[0]
	port.Skip("port")
	skipMutualTLS(port)
	return []keys.Value{port}
}

// skipMutualTLS passes over the one mode that sidecars have between them anyway.
func skipMutualTLS(policy keys.Value) {
	if policy.Node().Get("tls").Get("mode").String() == "ISTIO_MUTUAL" {
		policy.Skip("tls")
	}
}

// DefaultUpstream returns how a sidecar treats a host that has no rule.
func DefaultUpstream(place *doc.Node) *route.Upstream {
	u := &route.Upstream{Policy: place.New(doc.Map)}
	keys.Put(u.Policy, "balancer", place.NewScalar(model.TwoChoices))
	return u
}

// upstream takes each block whole from the first policy that has it.
func upstream(policies []keys.Value) *route.Upstream {
	block := func(key string) keys.Value {
		for _, p := range policies {
			if v := p.Get(key); v.IsSet() {
				return v
			}
		}
		return policies[0].Get(key)
	}
	pool, balancer := block("connectionPool"), block("loadBalancer")
	u, http := DefaultUpstream(balancer.Place()), pool.Get("http")
	pool.Get("tcp").Skip("tcpKeepalive", "idleTimeout")
	http.Skip("idleTimeout", "useClientProtocol")
	u.Connections = keys.Positive(pool.Get("tcp", "maxConnections").Count())
	u.Pending = keys.Positive(http.Get("http1MaxPendingRequests").Count())
	u.Requests = keys.Positive(http.Get("http2MaxRequests").Count())
	u.IsHTTP2 = http.Get("h2UpgradePolicy").Text() == "UPGRADE"
	if each := http.Get("maxRequestsPerConnection"); keys.Float(each.Count()) == 1 {
		keys.Put(u.Policy, "handshake", each.Is(1))
	}
	if most := keys.Positive(http.Get("maxRetries").Count()); most != nil {
		u.Budget = route.Budget(nil, most)
	}
	if budget := block("retryBudget"); budget.IsSet() {
		u.Budget = route.Budget(cmp.Or(budget.Get("percent").Percent(), budget.Is(0.2)),
			cmp.Or(keys.Positive(budget.Get("minRetryConcurrency").Count()), budget.Is(3)))
	}
	keys.Put(u.Policy, "balancer", readBalancer(balancer))
	outliers, locality := block("outlierDetection"), balancer.Get("localityLbSetting", "enabled")
	keys.Put(u.Policy, "outlierEjection", readOutliers(outliers))
	if isOn := locality.Bool(true); isOn && outliers.IsSet() {
		keys.Put(u.Policy, "sameZone", outliers.Word("true"))
	} else if isOn && locality.IsSet() {
		locality.Note(`Istio ignores locality without "outlierDetection"`)
	}
	return u
}

var balancers = map[string]string{
	"ROUND_ROBIN": model.RoundRobin, "RANDOM": model.Random, "PASSTHROUGH": model.Random,
	"LEAST_REQUEST": model.TwoChoices, "LEAST_CONN": model.TwoChoices, "UNSPECIFIED": model.TwoChoices,
}

func readBalancer(v keys.Value) *doc.Node {
	switch simple, hash := v.Get("simple"), v.Get("consistentHash"); {
	case hash.IsSet():
		hash.Skip()
		return hash.Word(model.Hash)
	case balancers[simple.Text()] != "":
		return simple.Word(balancers[simple.Text()])
	case simple.IsSet():
		simple.Refuse("expected ROUND_ROBIN, LEAST_REQUEST, RANDOM or PASSTHROUGH")
	}
	return nil
}

func readOutliers(v keys.Value) *doc.Node {
	if !v.IsSet() {
		return nil
	}
	if old := v.Get("consecutiveErrors"); old.IsSet() {
		old.Note("Istio ignores this key since 1.7; write consecutive5xxErrors, which is 5 without it")
	}
	server := keys.Positive(cmp.Or(v.Get("consecutive5xxErrors").Count(), v.Is(5)))
	gateway := v.Get("consecutiveGatewayErrors")
	if count := keys.Positive(gateway.Count()); count != nil && keys.Float(count) < keys.Float(server) {
		gateway.Unread()
	}
	ejection := route.Ejection(server, keys.Positive(gateway.Node()))
	if ejection == nil {
		return nil
	}
	duration := cmp.Or(keys.Positive(v.Get("baseEjectionTime").Time()), v.Is(30))
	keys.Put(ejection, "interval", cmp.Or(keys.Positive(v.Get("interval").Time()), v.Is(10)))
	keys.Put(ejection, "duration", duration)
	keys.Put(ejection, "maxDuration", v.Is(max(300, keys.Float(duration))))
	keys.Put(ejection, "maxEjected", cmp.Or(keys.Positive(v.Get("maxEjectionPercent").Percent()), v.Is(0.1)))
	keys.Put(ejection, "panic", cmp.Or(v.Get("minHealthPercent").Percent(), v.Is(0)))
	return ejection
}
