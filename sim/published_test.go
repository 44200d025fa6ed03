package sim_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
)

func TestThreeAttemptsAtFiveLayersMake243Calls(t *testing.T) {
	architecture := "policy: {retry: {attempts: 3}}\nmicroservices:\n- {name: s5, operations: [{name: op, demand: 1ms, errorRate: 1}]}\n"
	for i := range 5 {
		architecture += fmt.Sprintf("- {name: s%d, operations: [{name: op, dependencies: [{service: s%d}]}]}\n", i, i+1)
	}
	r := simulate(t, architecture, "10", "request_generators: [{microservice: s0, interval: 100}]")
	equal(t, "the calls at the leaf", r.Operations["s5.op"].Calls, 243)
	equal(t, "the failed requests", r.Total.Failures[record.Error], 1)
}

func TestOneLayerOfRetriesMatchesTheGeometricSeries(t *testing.T) {
	r := simulate(t, pair("errorRate: 0.5", "retry: 3"), "100", "request_generators: [{operation: app.op, rps: 1000}]")
	near(t, "the load", r.Operations["db.get"].Calls, 1.75*float64(r.Total.Sent), 0.006)
	binomial(t, "the successes", r.Total.Succeeded, r.Total.Sent, 0.875)
}

func TestAFanOutOf100IsSlow63PercentOfTheTime(t *testing.T) {
	slow.Skip(t)
	t.Parallel()
	const rarelySlow = "delay: {distribution: empirical, values: [0.01, 1], weights: [99, 1]}"
	slow := func(policy string) (n int64, r *sim.Result) {
		ended, r := requests(t, load(t, pair(rarelySlow, policy), "1000", "request_generators: [{operation: app.op, rps: 10, stop: 990}]"))
		for _, request := range ended {
			if request.End-request.Start >= time.Second {
				n++
			}
		}
		return n, r
	}
	n, r := slow("repeat: 100")
	binomial(t, "the slow requests", n, r.Total.Sent, 1-math.Pow(0.99, 100))
	n, r = slow("repeat: 100, hedge: {after: 0.02}")
	binomial(t, "the slow requests with a hedge", n, r.Total.Sent, 1-math.Pow(1-0.01*0.01, 100))
	near(t, "the load with a hedge", r.Operations["db.get"].Calls, 101*float64(r.Total.Sent), 0.001)
}

// The metastable failure of Bronson et al. (HotOS 2021), as one first-come server.
func TestARetryStormOutlastsItsTriggerAboveHalfTheCapacity(t *testing.T) {
	slow.Skip(t)
	t.Parallel()
	run := func(settings ...string) *sim.Result {
		return simulate(t, "microservices: [{name: db, capacity: 300, scheduler: fifo, operations: [{name: op, demand: 1}]}]", "340", `
request_generators: [{operation: op, rps: 1, arrivals: poisson, timeout: 1, retry: {attempts: 2}}]
faults: [{kind: pause, microservice: db, time: 30, duration: 10}]
objectives: [{metric: recovery, max: 60}, {metric: success, from: 300, min: 0.5}]`, settings...)
	}
	for _, rps := range []string{"280", "160"} {
		if r := run("load=" + rps); r.Objectives[0].Value != nil || *r.Objectives[1].Value != 0 {
			t.Errorf("at %s a second: %+v", rps, r.Findings)
		}
	}
	// Some 2,200 calls queue up, and drain at 300 - 2 x 120 a second until fewer than 300 are left: about 32 s.
	near(t, "the recovery at 120 a second", *run("load=120").Objectives[0].Value, 32, 0.25)
	// With late work dropped, a second's worth of calls is left waiting, and 20 a second are to spare: about 15 s.
	cured := run("load=280", "request_generators[0].propagate=true")
	near(t, "the recovery with late work dropped", *cured.Objectives[0].Value, 15, 0.4)
	near(t, "the time for which requests failed", cured.Impact.Seconds, 11, 0.1)
}
