// Package istio reads Istio's VirtualService and DestinationRule, and knows what its sidecars do without them.
package istio

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/doc"
)

// VirtualService reads the spec of one.
func VirtualService(spec keys.Value, namespace string) *route.Table {
	t := &route.Table{IsIstio: true}
	spec.Skip("exportTo")
	hosts, gateways := spec.Get("hosts").Texts(), spec.Get("gateways").Texts()
	if gateways == nil || slices.Contains(gateways, route.Mesh) {
		for _, host := range hosts {
			t.Hosts = append(t.Hosts, route.Host{Name: host, Namespace: namespace})
		}
	}
	for _, gateway := range gateways {
		if gateway != route.Mesh {
			t.Gateways = append(t.Gateways, gateway)
		}
	}
	for _, rule := range spec.Get("http").Items() {
		if r := readRoute(rule, namespace); r.To != nil {
			t.Routes = append(t.Routes, r)
		} else {
			t.Unrouted = append(t.Unrouted, r)
		}
	}
	return t
}

func readRoute(v keys.Value, namespace string) *route.Route {
	v.Skip("name", "rewrite", "headers", "corsPolicy")
	r := &route.Route{Place: v.Place(), Policy: v.Object()}
	for _, match := range v.Get("match").Items() {
		r.Matches = append(r.Matches, readMatch(match))
	}
	destinations := v.Get("route").Items()
	for _, item := range destinations {
		item.Skip("headers")
		to := item.Get("destination")
		to.Skip("port")
		d := route.Destination{
			Place: item.Get("weight").Place(), Weight: keys.Float(item.Get("weight").Count()),
			Hosts: []route.Host{{Name: to.Get("host").Text(), Namespace: namespace}}, Subset: to.Get("subset").Text(),
			Port: to.Get("port", "number").Text(),
		}
		if d.Hosts[0].Name == "" {
			to.Refuse(`"host" is missing`)
		}
		if len(destinations) == 1 {
			d.Weight = 1
		}
		if d.Weight > 0 {
			r.To = append(r.To, d)
		}
	}
	if destinations != nil && r.To == nil {
		v.Get("route").Refuse("every weight is 0")
	}
	keys.Put(r.Policy, "deadline", keys.Positive(v.Get("timeout").Time()))
	readRetries(v.Get("retries"), r)
	readFault(v.Get("fault"), r.Policy)
	return r
}

func readMatch(v keys.Value) route.Match {
	v.Skip("name", "port", "statPrefix", "scheme")
	m := route.Match{
		Path: stringMatch(v.Get("uri")), Method: stringMatch(v.Get("method")),
		Labels: v.Get("sourceLabels").Labels(), Gateways: v.Get("gateways").Texts(),
		AsksMore: route.AsksFor(v, "headers", "queryParams", "authority", "sourceNamespace"),
	}
	if v.Get("ignoreUriCase").Bool(false) {
		m.Path = route.AnyCase(m.Path)
	}
	return m
}

func stringMatch(v keys.Value) *regexp.Regexp {
	switch exact, prefix, regex := v.Get("exact"), v.Get("prefix"), v.Get("regex"); {
	case exact.IsSet():
		return route.Exactly(exact.Text())
	case prefix.IsSet():
		return route.Prefix(prefix.Text())
	case regex.IsSet():
		return route.Pattern(regex)
	}
	return nil
}

const defaultRetryOn = "connect-failure,refused-stream,unavailable,cancelled"

// DefaultRoute returns what a sidecar does to a call that no rule speaks of.
func DefaultRoute(place *doc.Node) *route.Route {
	r := &route.Route{Place: place, Policy: place.New(doc.Map)}
	r.Retries(keys.NumberAt(place, 2), nil, nil)
	r.RetryOn = keys.WordsAt(place, strings.Split(defaultRetryOn, ","))
	keys.Put(r.Policy, "retry.elsewhere", place.NewScalar("true"))
	return r
}

func readRetries(v keys.Value, r *route.Route) {
	standard := DefaultRoute(v.Place())
	r.RetryOn = standard.RetryOn
	if !v.IsSet() {
		keys.Put(r.Policy, "retry", standard.Policy.Get("retry"))
		return
	}
	attempts, perTry, on := keys.Positive(v.Get("attempts").Count()), v.Get("perTryTimeout"), v.Get("retryOn")
	if attempts == nil {
		v.Skip()
		if perTry.IsSet() || on.IsSet() {
			v.Note(`Istio ignores all of a block without "attempts" above 0, and does not retry`)
		}
		return
	}
	keys.Put(r.Policy, "timeout", keys.Positive(perTry.Time()))
	r.Retries(attempts, keys.Positive(v.Get("backoff").Time()), nil)
	if on.Text() != "" {
		r.RetryOn = keys.WordsAt(on.Place(), route.Conditions(on))
	}
	if elsewhere := v.Get("retryIgnorePreviousHosts"); elsewhere.Bool(true) {
		keys.Put(r.Policy, "retry.elsewhere", elsewhere.Word("true"))
	}
}

func readFault(v keys.Value, policy *doc.Node) {
	share := func(fault keys.Value) *doc.Node {
		given := cmp.Or(fault.Get("percentage", "value").Percent(), fault.Get("percent").Percent())
		if fault.IsSet() && given == nil {
			fault.Note(`Istio injects no fault without a "percentage"`)
		}
		return keys.Positive(given)
	}
	delay, abort := v.Get("delay"), v.Get("abort")
	if wait, delayed := delay.Get("fixedDelay").Time(), share(delay); wait != nil && delayed != nil {
		keys.Put(policy, "inject.delay", wait)
		keys.Put(policy, "inject.delayed", delayed)
	}
	abort.Skip("httpStatus", "grpcStatus", "http2Error")
	keys.Put(policy, "inject.aborted", share(abort))
}
