package traces

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// assumedUtilization is the most of its CPU that a service is taken to use, unless it is known to use more.
const assumedUtilization = 0.3

// A sizing divides the time that a service spends in its own spans into work on the CPU, the
// wait for a core that the engine will add to that, and other waiting.
type sizing struct {
	// own is the calls that it is busy with on average, not counting those that wait for a dependency.
	own float64
	// crowd is that of the service.
	crowd     []float64
	instances int
	// cores is those of an instance, or 0 while unknown.
	cores int
	// given is the utilisation that the user states, or 0. Without it, ceiling is the most to assume.
	given, ceiling float64
}

// A split is the outcome of a sizing.
type split struct {
	cores int
	// share is the part of own time that is spent on the CPU or waiting for it, and stretch how much longer that is than the work.
	share, stretch float64
	// untraced is the cores that are busy beyond what own time can explain.
	untraced float64
}

const maxCores = 1_000_000

func (z sizing) split() split {
	if z.cores == 0 {
		z.cores = z.chooseCores()
	}
	total := float64(z.instances * z.cores)
	utilization := cmp.Or(z.given, z.ceiling)
	if explained := z.explains(utilization); explained <= z.own {
		return split{z.cores, explained / z.own, z.stretch(utilization), 0}
	}
	if z.given > 0 {
		stretch := z.stretch(utilization) * (1 + 1/total) // a call meets the untraced work that it has itself set off
		return split{z.cores, 1, stretch, utilization*total - z.own/stretch}
	}
	utilization = solve(utilization, func(u float64) bool { return z.explains(u) >= z.own })
	return split{z.cores, 1, z.stretch(utilization), 0}
}

// chooseCores returns the most cores that own time can keep as busy as the user says. Without
// such a word, it returns the fewest on which all of it can be work that hardly waits.
func (z sizing) chooseCores() int {
	const negligible = 1.02
	return 1 + sort.Search(maxCores-1, func(i int) bool {
		if z.given > 0 {
			z.cores = i + 2
			return z.given*float64(z.instances*z.cores) > z.own || z.explains(z.given) > z.own
		}
		z.cores = i + 1
		utilization := z.own / float64(z.instances*z.cores)
		return utilization <= z.ceiling && z.stretch(utilization) <= negligible
	})
}

// explains returns the own time that a utilisation accounts for.
func (z sizing) explains(utilization float64) float64 {
	return utilization * float64(z.instances*z.cores) * z.stretch(utilization)
}

// stretch returns how much longer work takes than it would alone, because it shares the cores
// with other requests (by Erlang's C formula) and with other calls of its own request.
func (z sizing) stretch(utilization float64) float64 {
	cores := float64(z.instances * z.cores)
	busy, blocked := utilization*cores, 1.0
	for n := 1.0; n <= cores && blocked > 1e-12; n++ {
		blocked = busy * blocked / (n + busy*blocked)
	}
	waiting := blocked / (1 - utilization*(1-blocked))
	var alone, crowded float64
	for n, seconds := range z.crowd {
		alone += float64(n) * seconds
		crowded += float64(n) * seconds * max(float64(n)/cores, 1)
	}
	return (1 + waiting/(cores-busy)) * cmp.Or(crowded, 1) / cmp.Or(alone, 1)
}

// solve returns the least x from 0 to limit for which a rising condition holds, or limit.
func solve(limit float64, holds func(x float64) bool) float64 {
	const steps = 1 << 30
	return limit * (float64(sort.Search(steps, func(i int) bool { return holds(limit * (float64(i) / steps)) })) / steps)
}

// capped returns values, none above limit, times a factor.
func capped(values []float64, limit, factor float64) []float64 {
	result := make([]float64, len(values))
	for i, v := range values {
		result[i] = min(v, limit) * factor
	}
	return result
}

// beyond returns by how much each of the values exceeds limit.
func beyond(values []float64, limit float64) []float64 {
	result := make([]float64, len(values))
	for i, v := range values {
		result[i] = max(v-limit, 0)
	}
	return result
}

// limitFor returns the limit that leaves a share of the values' sum below it.
func limitFor(values []float64, share float64) float64 {
	if share >= 1 {
		return math.Inf(1)
	}
	rest, limit := share*sum(values), 0.0
	for i, v := range slices.Sorted(slices.Values(values)) {
		if limit = rest / float64(len(values)-i); limit <= v {
			break
		}
		rest -= v
	}
	return limit
}
