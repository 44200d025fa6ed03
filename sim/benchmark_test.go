package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/misim/misim/sim"
)

// tree returns seven services in three layers, each of which calls two in the next.
func tree(top, service, demand string) string {
	architecture := top + "\nmicroservices:\n"
	for i := 1; i < 8; i++ {
		calls := ""
		if i < 4 {
			calls = fmt.Sprintf("{service: s%d}, {service: s%d, probability: 0.5}", 2*i, 2*i+1)
		}
		architecture += fmt.Sprintf("- {name: s%d, instances: %d, capacity: %d, %s operations: [{name: op, demand: %s, dependencies: [%s]}]}\n",
			i, 1+i%2, 150+7*i, service, demand, calls)
	}
	return architecture
}

// layers returns three layers of services, each of which calls two in the next. Thousands of events are then pending.
func layers(top string) (architecture, generators string) {
	const width = 800
	architecture, generators = top+"\nmicroservices:\n", "request_generators:\n"
	for i := range 3 * width {
		calls, below := "", (i/width+1)*width
		if below < 3*width {
			calls = fmt.Sprintf("{service: s%d}, {service: s%d, probability: 0.5}", below+i%width, below+(7*i+1)%width)
		}
		architecture += fmt.Sprintf("- {name: s%d, instances: 3, balancer: least-outstanding, operations: [{name: op, demand: %dms, dependencies: [%s]}]}\n",
			i, 20+i%17, calls)
		if i < width {
			generators += fmt.Sprintf("- {microservice: s%d, rps: 20, arrivals: poisson}\n", i)
		}
	}
	return architecture, generators
}

// BenchmarkEngine times the engine alone. Its profile guides the compiler: see docs/performance.md.
func BenchmarkEngine(b *testing.B) {
	const policies = "network: {latency: 0.001}\npolicy: {timeout: 1, retry: 3, circuitBreaker: {}}"
	even, poisson := "request_generators: [{microservice: s1, rps: 100}]", "request_generators: [{microservice: s1, rps: 100, arrivals: poisson}]"
	large, spread := layers("")
	largeWithPolicies, _ := layers(policies)
	for _, c := range [][4]string{
		{"large", large, "12", spread},
		{"large-with-policies", largeWithPolicies, "4", spread},
		{"plain", tree("", "balancer: least-outstanding,", "1"), "40000", even},
		{"policies", tree(policies, "", exponential), "4000", poisson},
		{"retries", tree("policy: {timeout: 0.02, retry: 2}", "scheduler: fifo, queue: 4,", "1"), "6000", strings.Replace(poisson, "}", ", deadline: 1, retry: 2}", 1)},
		{"timeouts", tree("policy: {timeout: 1}", "", "1"), "10000", poisson},
		{"platform", tree("policy: {timeout: 1}", "cores: 2, cpu: {limit: 1}, probes: {readiness: {}, liveness: {}},", exponential), "1500", poisson},
		{"queues", tree("network: {latency: 0.002+-0.001}\npolicy: {timeout: 8}", "scheduler: fifo, cores: 4, balancer: random,", "4"), "3000", poisson},
	} {
		m := load(b, c[1], c[2], c[3])
		b.Run(c[0], func(b *testing.B) {
			var calls int64
			for b.Loop() {
				r, err := sim.Run(b.Context(), m.Architecture, m.Experiment, sim.Options{})
				if err != nil {
					b.Fatal(err)
				}
				calls += r.Calls
			}
			b.ReportMetric(float64(b.Elapsed())/float64(calls), "ns/call")
		})
	}
}
