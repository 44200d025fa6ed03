package traces

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
)

// Where one name stands for every page, a dead checkout is a few failures among all the browsing. So the requests of
// such a name are told apart by the services that they call, and each kind gets an operation and a class of its own.

// A journey is the requests of one entry name that call the same services.
type journey struct {
	services []string // in order
	requests int
	// label tells it from the others, as "via checkout" does.
	label string
}

// journeys has those of each entry that has several, the busiest first.
type journeys map[model.Target][]journey

// callees returns the services that a visit calls, in order.
func (v *visit) callees() (services []string) {
	for i := range v.calls {
		if s := v.calls[i].callee.Service; !slices.Contains(services, s) {
			services = append(services, s)
		}
	}
	slices.Sort(services)
	return services
}

// countJourney notes a request. One that failed may have been cut short, and shows no journey.
func (o *observations) countJourney(v *visit) {
	if o.journeys[v.Target] == nil {
		o.journeys[v.Target] = map[string]*journey{}
	}
	if v.failed {
		return
	}
	services := v.callees()
	key, known := strings.Join(services, "\x00"), o.journeys[v.Target]
	if known[key] == nil {
		known[key] = &journey{services: services}
	}
	known[key].requests++
}

// routeless matches the names that HTTP's instrumentation gives when it knows no route.
var routeless = lazy.Regexp(`(?i)^(HTTP)? ?(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)? ?(/\*+)?$`)

func findJourneys(seen *observations) journeys {
	const enoughRequests, fewest, most = 50, 3, 12
	names := map[string]int{}
	for entry := range seen.journeys {
		names[entry.Service]++
	}
	found := journeys{}
	for entry, known := range seen.journeys {
		var kept []journey
		requests, reach := 0, map[string]int{} // the requests that call each service
		busiestFirst := func(a, b *journey) int {
			return cmp.Or(cmp.Compare(b.requests, a.requests), slices.Compare(a.services, b.services))
		}
		for _, j := range slices.SortedFunc(maps.Values(known), busiestFirst) {
			callsAnother := slices.ContainsFunc(j.services, func(s string) bool { return reach[s] == 0 })
			if j.requests >= fewest && (len(kept) < most || callsAnother) {
				kept = append(kept, *j)
			}
			requests += j.requests
			for _, s := range j.services {
				reach[s] += j.requests
			}
		}
		saysLittle := names[entry.Service] == 1 || routeless().MatchString(entry.Operation)
		if saysLittle && requests >= enoughRequests && len(kept) > 1 {
			label(kept, reach)
			found[entry] = kept
		}
	}
	return found
}

// label names each journey after as few of its rarest services as tell it from those that call fewer.
func label(all []journey, reach map[string]int) {
	order := make([]*journey, len(all))
	for i := range all {
		order[i] = &all[i]
	}
	slices.SortStableFunc(order, func(a, b *journey) int { return cmp.Compare(len(a.services), len(b.services)) })
	taken := map[string]bool{}
	for _, j := range order {
		rarest := slices.Clone(j.services)
		slices.SortStableFunc(rarest, func(a, b string) int { return cmp.Compare(reach[a], reach[b]) })
		j.label = "without calls"
		for n := 1; n <= len(rarest) && (n == 1 || taken[j.label]); n++ {
			j.label = "via " + strings.Join(rarest[:n], " and ")
		}
		taken[j.label] = true
	}
}

// assign returns the label of a request's journey, or "", and renames it unless that is the busiest. A request that
// fits none goes to the one with most of its services, and then to the busiest.
func (js journeys) assign(v *visit) string {
	all := js[v.Target]
	if all == nil {
		return ""
	}
	services, best, most := v.callees(), 0, 0
	for i, j := range all {
		if !v.failed && slices.Equal(j.services, services) {
			best = i
			break
		}
		shared := 0
		for _, s := range services {
			if slices.Contains(j.services, s) {
				shared++
			}
		}
		if shared > most {
			best, most = i, shared
		}
	}
	if best > 0 {
		v.Operation += " (" + all[best].label + ")"
	}
	return all[best].label
}
