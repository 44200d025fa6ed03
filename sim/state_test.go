package sim_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
)

func TestAConsumerOutageLeavesItsBacklogAndDrainsAtTheSpareRate(t *testing.T) {
	const objectives = "objectives: [{metric: backlog, max: 1}, {metric: age, max: 1}, {metric: drain, max: 1}, {metric: dead, max: 0}]\n"
	r := simulate(t, pair("demand: 6.25ms", "async: true"), "1800", steady("100")+objectives+"faults: [{kind: kill, microservice: db, time: 100, duration: 600}]", "app.op.demand=2ms")
	near(t, "the backlog", *r.Objectives[0].Value, 60_000, 1e-4)
	near(t, "the age", *r.Objectives[1].Value, 600, 1e-3)
	near(t, "the time to drain", *r.Objectives[2].Value, 1000, 1e-4)
	equal(t, "the dead letters", *r.Objectives[3].Value, 0)
	equal(t, "the publisher's slowest answer", r.Total.Latency.Max, 0.002)
	equal(t, "its failures", r.Total.Failed, 0)
}

func TestMessagesAreRedeliveredUpToTheirLimit(t *testing.T) {
	q := simulate(t, pair("errorRate: 0.5, consumer: {deliveries: 3}", "async: true"), "200", "request_generators: [{operation: app.op, rps: 500, stop: 100}]").Queues["db.get"]
	binomial(t, "the dead letters", q.Dead, q.Published, 0.125)
	near(t, "the redeliveries", q.Redelivered, 0.75*float64(q.Published), 0.02)
	q = simulate(t, pair("delay: 5", "async: true"), "20", once+"faults: [{kind: kill, microservice: db, time: 1, duration: 2}]").Queues["db.get"]
	if q.Consumed != 1 || q.Redelivered != 1 {
		t.Errorf("after a kill: %+v", q)
	}
}

func TestABacklogKeepsEveryLiveConsumerBusy(t *testing.T) {
	// Each takes 3 messages of 1 s at a time: 400 consumers for 10 s, and then 300 for 10 s.
	r := simulate(t, pair("delay: 1, consumer: {concurrency: 3}", "async: true"), "20.5",
		"request_generators: [{operation: app.op, interval: 100, burst: 30000}]\nfaults: [{kind: kill, microservice: db, instances: 100, time: 10.5}]", "db.instances=400")
	equal(t, "the consumed", r.Queues["db.get"].Consumed, 3*(400*10+300*10))
	equal(t, "the redelivered", r.Queues["db.get"].Redelivered, 3*100)
}

func TestAFullQueueFailsItsPublisher(t *testing.T) {
	r := simulate(t, pair("delay: 100, consumer: {size: 7}", "async: true"), "10", steady("1"))
	equal(t, "the rejections", r.Total.Failures[record.Rejected], 3)
}

// liveHeap returns the bytes in use at the end of a run.
func liveHeap(t *testing.T, architecture, duration, experiment string) float64 {
	t.Helper()
	m := load(t, architecture, duration, experiment)
	var stats [2]runtime.MemStats
	measure := func(i int) {
		runtime.GC()
		runtime.ReadMemStats(&stats[i])
	}
	measure(0)
	progress := func(done float64) {
		if done == 1 {
			measure(1)
		}
	}
	if _, err := sim.Run(t.Context(), m.Architecture, m.Experiment, sim.Options{Progress: progress}); err != nil {
		t.Fatal(err)
	}
	return float64(stats[1].HeapAlloc) - float64(stats[0].HeapAlloc)
}

func TestABacklogOfMillionsCostsLittleMemory(t *testing.T) {
	slow.Skip(t)
	if bytes := liveHeap(t, pair("delay: 1", "async: true"), "300", steady("10000")); bytes > 2e6 {
		t.Errorf("3 million messages hold %.0f bytes", bytes)
	}
}

func TestTenTimesTheDurationLeavesTheHeapFlat(t *testing.T) {
	architecture := pair("delay: "+exponential, "timeout: 2, retry: {attempts: 3, backoff: 0.1, jitter: full}, hedge: 1, circuitBreaker: {}")
	experiment := "request_generators: [{operation: app.op, rps: 100, arrivals: poisson}]\nobjectives: [{metric: p99, max: 9, window: 10}]"
	if short, long := liveHeap(t, architecture, "500", experiment), liveHeap(t, architecture, "5000", experiment); long > 1.25*short+200e3 {
		t.Errorf("%.0f bytes, then %.0f", short, long)
	}
}

const cached = `microservices:
- {name: app, operations: [{name: op, dependencies: [{operation: redis.get, fallback: {operation: db.get, timeout: 1}}]}]}
- {name: redis, operations: [{name: get, demand: 0.01ms, cache: {hitRate: 0.95, fill: 5000}}]}
- {name: db, scheduler: fifo, operations: [{name: get, demand: 0.1ms}]}
`

func TestKillingACacheMultipliesTheDatabasesCallsBy20(t *testing.T) {
	warm, dead := simulate(t, cached, "200", steady("1000")), simulate(t, cached, "200", steady("1000")+"chaosmonkeys: [{microservice: redis, time: 0}]")
	binomial(t, "the calls behind a warm cache", warm.Services["db"].Calls, 200_000, 0.05)
	equal(t, "the calls behind a dead one", dead.Services["db"].Calls, 200_000)
	equal(t, "the failures", dead.Total.Failed+dead.Total.Degraded, 0)
}

func TestACacheWarmsWithFillsAndNotWithTime(t *testing.T) {
	slow.Skip(t)
	const restart = "faults: [{kind: kill, microservice: redis, time: 10, duration: 0}]"
	lastHitRate := func(load string, settings ...string) float64 {
		rates := simulate(t, cached, "200", load+restart, settings...).Record.Series.Services["redis"].HitRate
		return rates[len(rates)-1]
	}
	near(t, "the hit rate after many fills", lastHitRate(steady("1000")), 0.95, 0.03)
	if rate := lastHitRate("request_generators: [{operation: app.op, rps: 100, start: 199}]\n"); rate > 0.05 {
		t.Errorf("the hit rate is %v after a long time without fills", rate)
	}
	if rate := lastHitRate(steady("1000"), "db.get.demand=5ms"); rate > 0.1 {
		t.Errorf("the hit rate is %v with a database that times out", rate)
	}
	near(t, "the hit rate with a limiter", lastHitRate(steady("1000"), "db.get.demand=5ms", "db.workers=50"), 0.95, 0.03)
}

func TestAPoolFailsTheCallsThatWaitTooLong(t *testing.T) {
	r := simulate(t, pair("delay: 1", ""), "10", "request_generators: [{operation: app.op, interval: 100, burst: 9}]", "app.pools=[{service: db, size: 2, wait: 2.5}]")
	equal(t, "the successes", r.Total.Succeeded, 6)
	equal(t, "the calls without a connection", r.Total.Failures[record.Pool], 3)
}

func TestLosingOneOfThreeZonesRaisesUtilisationByHalf(t *testing.T) {
	architecture := "zones: [a, b, c]\n" + queue("instances: 6, detection: 0", "0.01")
	const experiment = "request_generators: [{operation: op, rps: 300}]\n"
	near(t, "the utilisation", simulate(t, architecture, "100", experiment).Services["s"].Utilization, 0.5, 0.001)
	near(t, "that without a zone", simulate(t, architecture, "100", experiment+"faults: [{kind: kill, zone: b, time: 0}]").Services["s"].Utilization, 0.75, 0.001)
}

func TestCrossingAZoneCostsLatencyAndAnyFaultCanTargetOne(t *testing.T) {
	architecture := "zones: [a, b]\nnetwork: {latency: 0.1, crossZone: 1}\n" + pair("demand: 0", "")
	r := simulate(t, architecture, "100", "request_generators: [{operation: app.op, interval: 5}]\nfaults: [{kind: latency, zone: b, time: 0, delay: 0.5}]",
		"app.zones=[a]", "db.instances=2", "db.balancer=round-robin")
	equal(t, "the mean", r.Total.Latency.Mean, (0.2+2.7)/2)
}

func TestAPrimaryFailsOverInItsTime(t *testing.T) {
	r := simulate(t, pair("demand: 1ms", ""), "30", steady("10")+"faults: [{kind: kill, microservice: db, instances: 1, time: 10}]",
		"db.instances=3", "db.balancer=primary", "db.failover=5", "db.detection=2")
	equal(t, "the failures", r.Total.Failed, 70)
}

func TestOnlyThePrimarysHogsCountAsUtilisation(t *testing.T) {
	r := simulate(t, pair("demand: 10ms", ""), "100", steady("10")+"faults: [{kind: cpu, microservice: db, time: 0, share: 0.3}, {kind: kill, microservice: db, instances: 1, time: 50.05}]",
		"db.instances=3", "db.balancer=primary")
	near(t, "the utilisation", r.Services["db"].Utilization, 0.1+0.3, 0.001)
	near(t, "the mean", r.Total.Latency.Mean, 0.01/0.7, 0.001)
}

func TestInstancesThatLastNoTimeAreNeitherTheFewestNorTheMost(t *testing.T) {
	s := simulate(t, pair("demand: 1ms", ""), "10", steady("1")+"faults: [{kind: kill, microservice: db, time: 2.5, duration: 0}, {kind: start, microservice: db, time: 5, duration: 0}]").Services["db"]
	if s.MinInstances != 1 || s.MaxInstances != 1 {
		t.Errorf("%d to %d instances", s.MinInstances, s.MaxInstances)
	}
}

func TestAGracefulRolloutWithNoneUnavailableFailsNoRequest(t *testing.T) {
	run := func(graceful string) *sim.Result {
		_, r := fleet(t, "network: {latency: 0.01}\n"+pair("delay: "+exponential, ""), "100", "request_generators: [{operation: app.op, rps: 100, arrivals: poisson}]\n"+
			"faults: [{kind: rollout, microservice: db, time: 10, maxUnavailable: 0, graceful: "+graceful+"}]", "db.instances=4", "db.startup=5")
		return r
	}
	r := run("true")
	equal(t, "the failures", r.Total.Failed, 0)
	equal(t, "the fewest instances", r.Services["db"].MinInstances, 4)
	equal(t, "the rollout's time", *r.Faults[0].Duration, 20)
	if run("false").Total.Failures[record.Killed] == 0 {
		t.Error("an abrupt rollout killed no call")
	}
}

func TestAColdInstanceIsSlowAtFirst(t *testing.T) {
	ended, _ := requests(t, load(t, queue("startup: 0, detection: 0, cold: {duration: 20, factor: 3}", "1"), "45",
		"request_generators: [{operation: op, interval: 10}]\nfaults: [{kind: kill, microservice: s, time: 10, duration: 0}]"))
	for i, want := range []time.Duration{1, 3, 2, 1, 1} {
		equal(t, "a response time", (ended[i].End - ended[i].Start).Seconds(), float64(want))
	}
}

func TestADrainingInstanceCountsUntilItsLastAnswer(t *testing.T) {
	r := simulate(t, queue("instances: 3", "4"), "10", "request_generators: [{operation: op, interval: 1, stop: 2}]\n"+
		"faults: [{kind: kill, microservice: s, time: 2, instances: 2, graceful: true}, {kind: pause, microservice: s, time: 7}]")
	equal(t, "the successes", r.Total.Succeeded, 2)
	equal(t, "the utilization", r.Services["s"].Utilization, (4+4)/(4+5+10.0))
	equal(t, "the mean number of instances", r.Services["s"].Instances, (3*2+1*8)/10.0)
	equal(t, "the instances that a later fault hit", r.Faults[1].Instances, 1)
}
