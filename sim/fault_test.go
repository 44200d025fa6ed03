package sim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
)

// fleet returns each change in the number of a service's running instances, as "seconds:number".
func fleet(t *testing.T, architecture, duration, experiment string, settings ...string) (string, *sim.Result) {
	t.Helper()
	var changes []string
	m := load(t, architecture, duration, experiment, settings...)
	note := func(at time.Duration, _ string, n int) { changes = append(changes, fmt.Sprint(at.Seconds(), ":", n)) }
	r, err := runAudited(t.Context(), m, sim.Options{Observer: record.Observer{Instances: note}})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(changes, " "), r
}

func TestInstancesComeAndGoAsFaultsSay(t *testing.T) {
	const s = "microservice: s, "
	for _, c := range [][3]string{
		{"", "{kind: kill, " + s + "time: 10, instances: 3}", "0:4 10:1"},
		{"", "{kind: kill, " + s + "time: 10, percent: 10}", "0:4 10:3"},
		{"", "{kind: kill, " + s + "time: 10, percent: 70, duration: 20}", "0:4 10:2 35:4"},
		{"", "{kind: kill, " + s + "time: 10, duration: 0}", "0:4 10:0 15:4"},
		{"", "{kind: kill, " + s + "time: 10, duration: 10}, {kind: kill, " + s + "time: 15, duration: 20}", "0:4 10:0 40:4"},
		{"", "{kind: start, " + s + "time: 10, instances: 2, duration: 20}", "0:4 15:6 30:4"},
		{"", "{kind: scale, " + s + "time: 10, instances: 7, duration: 20}", "0:4 15:7 30:4"},
		{"", "{kind: scale, " + s + "time: 10, instances: 0, duration: 20}", "0:4 10:0 35:4"},
		{"", "{kind: scale, " + s + "time: 10, instances: 2}, {kind: scale, " + s + "time: 20, instances: 2, duration: 5}", "0:4 10:2"},
		{"", "{kind: kill, node: n1, time: 10, duration: 10}", "0:4 10:2 25:4"},
		{"", "{kind: rollout, " + s + "time: 10, maxSurge: 0, maxUnavailable: 2}", "0:4 10:2 15:4 15:2 20:4"},
		{"", "{kind: rollout, " + s + "time: 10, maxSurge: 2, maxUnavailable: 0}", "0:4 15:6 15:4 20:6 20:4"},
		{"restart: {}", "{kind: kill, " + s + "time: 10}, {kind: kill, " + s + "time: 20}", "0:4 10:0 15:4 20:0 35:4"},
		{"restart: {}", "{kind: kill, " + s + "time: 10, instances: 1}, {kind: kill, " + s + "time: 20, instances: 1, pick: newest}", "0:4 10:3 15:4 20:3 35:4"},
		{"", "{kind: kill, " + s + "time: 10, duration: 10}, {kind: kill, " + s + "time: 15}", "0:4 10:0"},
		{"", "{kind: start, " + s + "time: 10, duration: 30}, {kind: kill, " + s + "time: 20, restart: true}", "0:4 15:5 20:0 25:5 40:4"},
		{"memory: 512, instances: 1", "{kind: memory, " + s + "time: 10, duration: 30, size: 600}", "0:1 10:0 15:1 15:0 30:1 30:0 55:1"},
		{"memory: 512", "{kind: memory, " + s + "time: 10, size: 500}", "0:4"},
	} {
		settings := "startup: 5, " + c[0]
		if !strings.Contains(c[0], "instances") {
			settings = "instances: 4, " + settings
		}
		if got, _ := fleet(t, "nodes: [n1, n2]\n"+queue(strings.TrimSuffix(settings, ", "), "0.1"), "100", poisson(1)+"\nfaults: ["+c[1]+"]"); got != c[2] {
			t.Errorf("%s: %s, want %s", c[1], got, c[2])
		}
	}
}

func TestScalingDownLetsOpenCallsFinish(t *testing.T) {
	r := simulate(t, pair("delay: 2.5", ""), "20", steady("4")+"faults: [{kind: scale, microservice: db, instances: 1, time: 5}]", "db.instances=4")
	if f := r.Faults[0]; r.Impact.Hurt != 0 || r.Services["db"].MinInstances != 1 || f.Instances != 3 || f.Text != "scaling of db to 1 instance" || !r.Conclusive() {
		t.Errorf("%+v %+v %+v", r.Impact, r.Services["db"], f)
	}
}

func TestKilledInstanceFailsItsOpenCalls(t *testing.T) {
	r := simulate(t, pair("delay: 2.5", ""), "10", steady("1")+"chaosmonkeys: [{microservice: db, instances: 1, time: 5.25}]")
	if r.Total.Succeeded != 3 || r.Total.Failures[record.Killed] != 3 || r.Total.Failures[record.Unavailable] != 4 || r.Total.FailedLatency.Max != 2.25 {
		t.Errorf("%+v %v", r.Total.Outcomes, r.Total.Failures)
	}
	r = simulate(t, pair("delay: 2.5", ""), "10", steady("1")+"faults: [{kind: kill, microservice: db, time: 5.25, graceful: true}]")
	equal(t, "the successes with a graceful kill", r.Total.Succeeded, 6)
}

func TestADeadInstanceGetsCallsUntilItIsNoticed(t *testing.T) {
	r := simulate(t, pair("demand: 1ms", ""), "30", steady("10")+"chaosmonkeys: [{microservice: db, instances: 1, time: 10}]",
		"db.instances=2", "db.balancer=round-robin", "db.detection=4")
	equal(t, "the failures", r.Total.Failed, 20)
}

func TestFaultsDelayARequestByTheirArithmetic(t *testing.T) {
	const db, app = "microservice: db, time: 0, ", "microservice: app, time: 0, "
	for faults, seconds := range map[string]float64{
		"{kind: pause, microservice: db, time: 0.5, duration: 3}":                                     4,
		"{kind: pause, " + db + "duration: 3}, {kind: pause, microservice: db, time: 2, duration: 3}": 6,
		"{kind: pause, microservice: app, time: 0.5, duration: 3}":                                    3.5,
		"{kind: latency, " + db + "delay: 0.2}":                                                       1.2,
		"{kind: latency, " + db + "delay: 0.2, on: calls}":                                            1,
		"{kind: latency, " + app + "delay: 0.2, on: answers}":                                         1.2,
		"{kind: latency, " + app + "delay: 0.2}":                                                      1.4,
		"{kind: latency, " + db + "delay: 0.2}, {kind: latency, " + db + "delay: 0.3}":                1.5,
		"{kind: latency, " + db + "delay: 0.2}, {kind: latency, " + db + "delay: 0.3, duration: 0.5}": 1.2,
		"{kind: partition, " + db + "duration: 2}":                                                    0.2 + 0.4 + 0.8 + 1.6 + 1,
		"{kind: loss, " + db + "duration: 1.5}":                                                       1 + 0.2 + 0.4,
		"{kind: cpu, " + db + "share: 0.75}":                                                          4,
		"{kind: cpu, " + db + "hogs: 2}":                                                              3,
		"{kind: cpu, " + db + "duration: 1}":                                                          1.5,
		"{kind: io, " + db + "delay: 0.1}":                                                            1.3,
		"{kind: io, " + db + "errors: {read: hang}, hang: 3}":                                         7,
		"{kind: io, " + db + "errors: {write: intr}, rate: 0.9}":                                      1,
		"{kind: io, " + db + "errors: {write: intr}, duration: 5}":                                    6,
	} {
		equal(t, faults, simulate(t, pair("demand: 1s, io: {read: 2, write: 1}", ""), "20", once+"faults: ["+faults+"]").Total.Latency.Mean, seconds)
	}
}

func TestALastingPartitionIsSilenceUntilTCPGivesUp(t *testing.T) {
	r := simulate(t, pair("demand: 1s", ""), "999", once+"faults: [{kind: partition, microservice: db, time: 0}]")
	equal(t, "the time until the failure", r.Total.FailedLatency.Mean, 924.6)
}

func TestPacketLossCostsTheMeanOfDoublingResends(t *testing.T) {
	r := simulate(t, pair("demand: 0", ""), "1000", steady("200")+"faults: [{kind: loss, microservice: db, time: 0, rate: 0.1}]")
	near(t, "the mean", r.Total.Latency.Mean, 0.2*0.1/(1-2*0.1), 0.04)
}

func TestOverlappingErrorRatesActIndependentlyAndLoadFactorsMultiply(t *testing.T) {
	r := simulate(t, pair("demand: 0", ""), "100", steady("500")+"faults: [{kind: errors, microservice: db, time: 0, rate: 0.5}, {kind: errors, microservice: db, time: 0, rate: 0.2}]")
	binomial(t, "the successes", r.Total.Succeeded, r.Total.Sent, 0.4)
	r = simulate(t, pair("demand: 0", ""), "40", steady("10")+"faults: [{kind: load, time: 10, duration: 20, factor: 2}, {kind: load, time: 20, factor: 3}]")
	equal(t, "the requests", r.Total.Sent, 100+200+600+300)
}

func TestIOErrorsAddUpOverTheCallsOfARequest(t *testing.T) {
	run := func(errors string) sim.Entry {
		return simulate(t, pair("io: {pread: 5, write: 2}", ""), "100", steady("500")+"faults: [{kind: io, microservice: db, time: 0, rate: 0.1, errors: "+errors+"}]").Total
	}
	for errors, n := range map[string]float64{"{pread: io}": 5, "{write: no_space}": 2, "{pread: io, write: io}": 7} {
		total := run(errors)
		binomial(t, errors, total.Failures[record.IO], total.Sent, 1-math.Pow(0.9, n))
	}
	total := run("{pread: wrong_byte}")
	binomial(t, "the wrong answers", total.Wrong, total.Sent, 1-math.Pow(0.9, 5))
	equal(t, "the failures among them", total.Failed, 0)
	near(t, "the mean hang", run("{pread: hang}").Latency.Mean, 5*0.1, 0.03)
}

func TestAFaultWithoutEffectSaysSo(t *testing.T) {
	for fault, reason := range map[string]string{
		"{kind: memory, microservice: db, time: 1}":                       `no "memory"`,
		"{kind: load, time: 0, duration: 0, factor: 2}":                   "its duration is 0",
		"{kind: io, microservice: db, time: 1}":                           `no "io"`,
		"{kind: kill, microservice: db, time: 99}":                        "the run ends at 10 s",
		"{kind: load, microservice: db, time: 1, factor: 2}":              "no generator",
		"{kind: latency, microservice: db, time: 1, delay: 1, on: calls}": "no call",
	} {
		r := simulate(t, pair("demand: 1ms", ""), "10", steady("1")+"faults: ["+fault+"]")
		if r.Conclusive() || !slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, reason) }) {
			t.Errorf("%s: %q", fault, r.Warnings)
		}
	}
}

func TestALullIsMetByTheLoadThatComesBack(t *testing.T) {
	for more, want := range map[string]bool{", duration: 4": true, "": false} {
		r := simulate(t, pair("demand: 1ms", ""), "10", steady("10")+"faults: [{kind: load, factor: 0, time: 2"+more+"}]")
		if r.Conclusive() != want {
			t.Errorf("%q: %q", more, r.Warnings)
		}
	}
}

func TestTheAutoscalerFollowsTheHPAsFormulaAndHoldsBeforeScalingDown(t *testing.T) {
	// 1.8 cores of work at a target of 0.5 want ceil(3.6) instances; 0.4 cores want 1, but not for 300 s after the last higher wish.
	got, _ := fleet(t, queue("instances: 2, startup: 10, balancer: round-robin, autoscaler: {target: 0.5}", "0.01"), "600",
		"request_generators: [{operation: op, rps: 180, profile: [{time: 120, rps: 40}]}]")
	if want := "0:2 25:4 420:1"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

func TestOverlappingFaultsLeaveAsManyInstancesAsThereWere(t *testing.T) {
	const rollout = "{kind: rollout, microservice: s, time: 10, maxSurge: 2, maxUnavailable: 0}, "
	for _, other := range []string{
		"rollout, time: 12", "kill, time: 12, duration: 3", "kill, time: 12, instances: 1, duration: 30", "kill, time: 12, restart: true",
		"start, time: 0, instances: 2, duration: 40", "start, time: 0, instances: 2, duration: 22", "memory, time: 12, duration: 20",
	} {
		changes, r := fleet(t, queue("instances: 4, startup: 5, memory: 100", "0.1"), "200", poisson(1)+"\nfaults: ["+rollout+"{microservice: s, kind: "+other+"}]")
		if !strings.HasSuffix(changes, ":4") || r.Faults[0].Duration == nil {
			t.Errorf("%s: %s", other, changes)
		}
	}
}

func TestTheAutoscalerLeavesARolloutsSurgeAlone(t *testing.T) {
	changes, r := fleet(t, queue("startup: 20, autoscaler: {max: 10, hold: 0}", "0.01"), "100", poisson(10)+
		"\nfaults: [{kind: rollout, microservice: s, time: 10, maxUnavailable: 0}]")
	if changes != "0:1 30:2 30:1" || r.Total.Failed > 0 {
		t.Errorf("%s, and %d failures", changes, r.Total.Failed)
	}
}

func TestAPausedCallerSendsNothing(t *testing.T) {
	const pause = "faults: [{kind: pause, microservice: app, time: 0.5, duration: 10}]"
	r := simulate(t, leaves("dependencies: [{operation: c, timeout: 1, fallback: {operation: a}}]"), "20", once+pause)
	equal(t, "the time with a fallback", r.Total.Latency.Mean, 11.5)
	r = simulate(t, leaves("dependencies: [{operation: a, repeat: 3}]"), "20", once+pause, "app.pools=[{service: leaf, size: 1}]")
	equal(t, "the time with a pool", r.Total.Latency.Mean, 12.5)
}

func TestAShapedLoadSendsTheAreaUnderItsCurve(t *testing.T) {
	// 1,000 a second, times up to 5, from 10 s to 30 s. The run ends half way, at p = 0.5.
	grown := func(p float64) float64 { return math.Pow(100, p-1) / math.Log(100) }
	for shape, area := range map[string]float64{
		"constant": 0.5, "linear": 0.125, "linear-inverse": 0.375,
		"exponential": grown(0.5) - grown(0), "exponential-inverse": grown(1) - grown(0.5),
	} {
		r := simulate(t, pair("demand: 0", ""), "20", steady("1000")+"faults: [{kind: load, time: 10, duration: 20, factor: 5, shape: "+shape+"}]")
		near(t, shape, r.Total.Sent, 20_000+20_000*4*area, 1e-4)
	}
}
