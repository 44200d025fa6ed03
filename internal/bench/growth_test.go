//go:build unix

package bench

import (
	"maps"
	"testing"
)

// fleet is one service of n instances, with more keys, under Poisson load and faults.
func fleet(b *testing.B, n int, keys object, rps, seconds float64, faults ...any) workload {
	s := object{"name": "s", "instances": n, "operations": []any{object{"name": "op", "demand": "10ms"}}}
	maps.Copy(s, keys)
	return write(b, object{"services": []any{s}}, object{
		"simulation_meta_data": object{"duration": seconds, "seed": 1}, "faults": append([]any{}, faults...),
		"generators": []any{object{"operation": "s.op", "rps": rps, "arrivals": "poisson"}},
	})
}

// staggered returns n faults alike, whose starts are spread over ten seconds.
func staggered(n int, keys object) (faults []any) {
	for i := range n {
		f := object{"service": "s", "time": 5 + 10*float64(i)/float64(n)}
		maps.Copy(f, keys)
		faults = append(faults, f)
	}
	return faults
}

// BenchmarkGrowth times each job at ten times its size, against the job itself.
func BenchmarkGrowth(b *testing.B) {
	misim := build(b, "../../cmd/misim")
	grow := func(name string, size int, job func(n int) workload) {
		b.Run(name, func(b *testing.B) { race(b, job(10*size).under(misim), rival{"tenth", job(size).under(misim)}) })
	}
	grow("instances", 10_000, func(n int) workload { return fleet(b, n, nil, float64(n), 20) })
	for _, balancer := range []string{"even", "util"} {
		grow(balancer, 500, func(n int) workload { return fleet(b, n, object{"balancer": balancer}, 2*float64(n), 20) })
	}
	grow("faults-on-one-instance", 2000, func(n int) workload {
		return fleet(b, 1, nil, 20, 30, staggered(n, object{"kind": "cpu", "share": 1e-5, "duration": 10})...)
	})
	grow("kills", 500, func(n int) workload {
		slow := object{"operations": []any{object{"name": "op", "demand": "1ms", "delay": 5}}}
		return fleet(b, n, slow, 4*float64(n), 20, staggered(n, object{"kind": "kill", "instances": 1, "duration": 1})...)
	})
	grow("failing-probes", 1000, func(n int) workload {
		probes := object{"probes": object{"readiness": 5, "liveness": object{}}}
		return fleet(b, n, probes, float64(n), 60, staggered(1, object{"kind": "pause", "percent": 50, "duration": 40})...)
	})
	for _, balancer := range []string{"round-robin", "least-outstanding"} {
		grow("rollout-"+balancer, 500, func(n int) workload {
			oneByOne := object{"balancer": balancer, "startup": 0.01, "strategy": object{"maxSurge": 1, "maxUnavailable": 0}}
			return fleet(b, n, oneByOne, 100, 0.02*float64(n)+10, staggered(1, object{"kind": "rollout"})...)
		})
	}
}
