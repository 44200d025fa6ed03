package size_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/suitetest"
	"github.com/misim/misim/sim/size"
	"github.com/misim/misim/sim/suite"
)

func search(t *testing.T, s *suite.Suite) *size.Summary {
	t.Helper()
	summary, err := size.Run(t.Context(), s, size.Options{Options: suite.Options{Runs: 1}})
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

// erlangB is the share of calls that n servers without a queue turn away.
func erlangB(n int, load float64) float64 {
	b := 1.0
	for k := 1; k <= n; k++ {
		b = load * b / (float64(k) + load*b)
	}
	return b
}

func TestOneServiceNeedsWhatErlangSays(t *testing.T) {
	s := search(t, suitetest.Own(suitetest.Source(t,
		"services: [{name: s, instances: 20, workers: 1, balancer: least-outstanding, operations: [{name: op, demand: {distribution: exponential, mean: 100ms}}]}]",
		`simulation_meta_data: {duration: 400}
generators: [{operation: s.op, rps: 100, arrivals: poisson}]
objectives: [{metric: availability, min: 99%}]`)))
	servers, load := 1, 10.0
	for erlangB(servers, 10) > 0.01 {
		servers++
	}
	for erlangB(20, load) < 0.01 {
		load += 0.01
	}
	if s.Instances["s"] != servers || *s.Cores != float64(servers) || math.Abs(*s.MaxLoad/(load/10)-1) > 0.04 {
		t.Errorf("%v instances and a load of %v, want %d and %.3f", s.Instances, *s.MaxLoad, servers, load/10)
	}
}

// The services share a budget of time, so the fewest for each by itself are too few together.
func TestTheFleetIsThatOfAnExhaustiveSearch(t *testing.T) {
	slow.Skip(t)
	const most = 6
	for _, bound := range []string{"62ms", "70ms", "90ms"} {
		source := suitetest.Source(t, `services:
- {name: a, balancer: random, operations: [{name: op, demand: 10ms, dependencies: [b.op]}]}
- {name: b, balancer: random, cpu: {request: 3}, operations: [{name: op, demand: 20ms, dependencies: [c.op]}]}
- {name: c, balancer: random, cpu: {request: 500m}, operations: [{name: op, demand: 15ms}]}`, `simulation_meta_data: {duration: 40}
generators: [{operation: a.op, rps: 50, arrivals: poisson}]
objectives: [{metric: mean, max: `+bound+"}]")
		best := math.Inf(1)
		for i := range most * most * 2 * most {
			a, b, c := i%most+1, i/most%most+1, i/most/most+1
			cores := float64(a) + 3*float64(b) + float64(c)/2
			if cores < best && suitetest.Test(t, suitetest.Own(source, instances(a, b, c)...), nil, suite.Options{Runs: 1}).Verdict == suite.Pass {
				best = cores
			}
		}
		s := search(t, suitetest.Own(source))
		if *s.Cores != best || !s.Fewest || suitetest.Test(t, suitetest.Own(source, s.Settings...), nil, suite.Options{Runs: 1}).Verdict != suite.Pass {
			t.Errorf("within %s: %v at %v cores, want %v", bound, s.Instances, *s.Cores, best)
		}
	}
}

func instances(sizes ...int) (settings []model.Setting) {
	for i, n := range sizes {
		settings = append(settings, model.Setting{Path: fmt.Sprintf("%c.instances", 'a'+i), Value: strconv.Itoa(n)})
	}
	return settings
}

func TestTheStandardSuiteAsksForASpareInstanceAndNoSizeMendsAMissingTimeout(t *testing.T) {
	slow.Skip(t)
	source := suitetest.Source(t, "services: [{name: s, instances: 5, startup: 5, detection: 1, operations: [{name: op, demand: 10ms}]}]", `simulation_meta_data: {duration: 30}
generators: [{operation: s.op, rps: 20, timeout: 1, retry: {attempts: 3, elsewhere: true}}]
objectives: [{metric: availability, min: 99.9%}]`)
	if s := search(t, suitetest.Standard(source)); s.Instances["s"] != 2 || s.Services[0].LimitedBy == "" {
		t.Errorf("%+v", s)
	}
	s := search(t, suitetest.Standard(source, model.Setting{Path: "generators[0].timeout", Value: "0"}))
	if s.Instances != nil || s.MaxLoad != nil || len(s.Failing) != 1 || s.Failing[0].Name != "s: instance hung" {
		t.Errorf("%+v", s)
	}
}
