package hunt_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/hunt"
)

// A system is a generated tree of services, with one planted pair among many that only look like one.
type system struct {
	random  *rand.Rand
	nodes   []*node
	planted []string // the pair's services, "" for a surge
}

type node struct {
	name, calls, extra string
	instances          int
	demand             string
	timeout            float64 // of the calls that it makes
	dependencies       []string
}

func (s *system) add(timeout float64) *node {
	n := &node{
		name:  fmt.Sprintf("s%04d", s.random.IntN(100)*100+len(s.nodes)),
		calls: "parallel", instances: 2 + s.random.IntN(2), timeout: timeout,
	}
	n.demand = fmt.Sprintf("{distribution: exponential, mean: %dms}", 1+s.random.IntN(8))
	s.nodes = append(s.nodes, n)
	return n
}

func (n *node) call(to *node, timeout float64, more string) {
	n.dependencies = append(n.dependencies, fmt.Sprintf("{service: %s, timeout: %g, %s}", to.name, timeout, more))
}

// backUp has a node call a new service with a second one behind it: a replica, or the source of a cache.
func (s *system) backUp(n *node, cache bool) (first, second *node) {
	first, second = s.add(0), s.add(0)
	if cache {
		first.extra = "cache: {hitRate: 0.98, fill: 0},"
	}
	n.call(first, n.timeout/2, fmt.Sprintf("fallback: {service: %s, timeout: %g}", second.name, n.timeout/2))
	return first, second
}

var plants = []string{"replica", "cache", "capacity", "timeouts"}

// generate makes 50 services. Users need a few of them, which are single points of failure. The rest lie
// behind free fallbacks, and have replicas, caches and sequential calls just as the planted pair has.
// Deaths are noticed at once, or any two lost instances of needed services would be a further pair.
func generate(t testing.TB, seed int) (*model.Model, []string) {
	s := &system{random: rand.New(rand.NewPCG(uint64(seed), 0))}
	entry := s.add(0.7)
	needed := s.add(0.4)
	entry.call(needed, 0.7, "")
	entry.call(s.add(0), 0.7, "")
	switch plant := plants[seed%len(plants)]; plant {
	case "replica", "cache":
		first, second := s.backUp(needed, plant == "cache")
		s.planted = []string{first.name, second.name}
	case "capacity": // two instances at 38 %: one of them bears the load, and both bear a surge
		busy := s.add(0)
		busy.instances, busy.demand = 2, "38ms"
		needed.call(busy, 0.6, "")
		s.planted = []string{busy.name, ""}
	case "timeouts": // two optional calls in turn, which together outlast their caller's patience
		first, second := s.add(0), s.add(0)
		needed.calls = "sequential"
		needed.call(first, 0.4, "fallback: true")
		needed.call(second, 0.4, "fallback: true")
		s.planted = []string{first.name, second.name}
	}
	var optional []*node
	for len(s.nodes) < 50 {
		if len(optional) < 6 {
			optional = append(optional, s.add(0.3))
			entry.call(optional[len(optional)-1], 0.4, "fallback: true")
			continue
		}
		parent := optional[s.random.IntN(len(optional))]
		if s.random.IntN(4) == 0 {
			parent.calls = "sequential"
		}
		if s.random.IntN(5) == 0 && len(s.nodes) < 49 {
			s.backUp(parent, s.random.IntN(2) == 0)
			continue
		}
		optional = append(optional, s.add(parent.timeout*0.8))
		parent.call(optional[len(optional)-1], parent.timeout,
			[]string{"", "probability: 0.5", "fallback: true", "retry: 2"}[s.random.IntN(4)])
	}
	s.random.Shuffle(len(s.nodes), func(i, j int) { s.nodes[i], s.nodes[j] = s.nodes[j], s.nodes[i] })
	text := "microservices:\n"
	for _, n := range s.nodes {
		text += fmt.Sprintf(
			"- {name: %s, instances: %d, detection: 0, "+
				"operations: [{name: o, demand: %s, %s calls: %s, dependencies: [%s]}]}\n",
			n.name, n.instances, n.demand, n.extra, n.calls, strings.Join(n.dependencies, ", "))
	}
	slices.Sort(s.planted)
	return load(t, text, fmt.Sprintf(`{simulation_meta_data: {duration: 50, seed: 1},
objectives: [{metric: availability, min: 0.97}],
request_generators: [{microservice: %s, rps: 20, arrivals: poisson}]}`, entry.name)), s.planted
}

func isPlanted(faults []model.Fault, planted []string) bool {
	return len(faults) == 2 &&
		slices.Equal(slices.Sorted(slices.Values([]string{faults[0].Service, faults[1].Service})), planted)
}

// huntPlanted returns the runs after which a hunt had found the planted pair, and its summary.
func huntPlanted(t testing.TB, m *model.Model, planted []string, budget int) (int, *hunt.Summary) {
	s := run(t, m, func(o *hunt.Options) { o.MaxRuns = budget })
	after := budget
	for _, f := range s.Findings {
		if isPlanted(f.Faults, planted) {
			after = min(after, f.FoundAfter)
		}
	}
	if after == budget {
		t.Errorf("the pair %q was not found among %q", planted, names(s))
	}
	return after, s
}

// randomRuns returns the median number of pairs that must be drawn from a hunt's space, none twice,
// until one is a form of the planted pair: it breaks, and neither of its faults does alone.
func randomRuns(t testing.TB, m *model.Model, planted []string, s *hunt.Summary) int {
	var harmless []model.Fault
	for _, c := range s.Map {
		if slices.Contains(planted, c.Fault.Service) && simulate(t, m, m.Experiment, c.Fault).Passed() {
			harmless = append(harmless, c.Fault)
		}
	}
	forms := 0.0
	for i, a := range harmless {
		for _, b := range harmless[:i] {
			if isPlanted([]model.Fault{a, b}, planted) && !simulate(t, m, m.Experiment, a, b).Passed() {
				forms++
			}
		}
	}
	draws := 0
	for missed := 1.0; missed > 0.5 && forms > 0; draws++ {
		missed *= 1 - forms/(s.Coverage[1].Sets-float64(draws))
	}
	return draws
}

func TestAPlantedPairAmongFiftyServicesIsFoundBeforeAllSingleFaultsAreTried(t *testing.T) {
	slow.Skip(t)
	m, planted := generate(t, slices.Index(plants, "timeouts"))
	if after, s := huntPlanted(t, m, planted, 350); after >= len(s.Map) {
		t.Errorf("found after %d runs, with %d single faults", after, len(s.Map))
	}
}

// BenchmarkPlantedPair hunts in 20 systems with a budget of 500 runs each. The seconds are those of a whole hunt.
func BenchmarkPlantedPair(b *testing.B) {
	median := func(x []float64) float64 {
		slices.Sort(x)
		return (x[len(x)/2] + x[(len(x)-1)/2]) / 2
	}
	for b.Loop() {
		var hunted, random, seconds []float64
		var rows strings.Builder
		for seed := range 20 {
			m, planted := generate(b, seed)
			began := time.Now()
			after, s := huntPlanted(b, m, planted, 500)
			seconds = append(seconds, time.Since(began).Seconds())
			hunted, random = append(hunted, float64(after)), append(random, float64(randomRuns(b, m, planted, s)))
			fmt.Fprintf(&rows, " %s:%d/%.0f", plants[seed%len(plants)], after, random[seed])
		}
		b.Log("hunt/random:", rows.String())
		b.ReportMetric(median(hunted), "hunt-runs")
		b.ReportMetric(median(random), "random-runs")
		b.ReportMetric(median(seconds), "median-s")
		b.ReportMetric(slices.Max(seconds), "slowest-s")
	}
}
