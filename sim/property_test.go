package sim_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/misim/misim/internal/ballast"
	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/internal/property"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
)

func TestMain(m *testing.M) {
	if corpus.InCI() && flag.Set("rapid.checks", "300") != nil { // three times the default; the command line can override it
		os.Exit(2)
	}
	ballast.Take()
	m.Run()
}

// keys returns some of the given settings, each with one of its values, which are separated by "|".
func keys(t *rapid.T, settings ...string) string {
	var chosen string
	for _, setting := range settings {
		key, values, _ := strings.Cut(setting, ": ")
		if rapid.IntRange(0, 3).Draw(t, key) == 3 {
			chosen += ", " + key + ": " + pick(t, values)
		}
	}
	return chosen
}

func pick(t *rapid.T, values string) string {
	return rapid.SampledFrom(strings.Split(values, "|")).Draw(t, "value")
}

func randomPolicy(t *rapid.T) string {
	return keys(t, "timeout: 0.05|0.5|2", "deadline: 0.3|3", "propagate: true", "hedge: 0|0.03|{after: 0.1, attempts: 3}",
		"retry: 2|{attempts: 3, elsewhere: true, on: [timeout, error, unavailable]}|{attempts: 3, backoff: 0.05, jitter: full, budget: {}}|{attempts: 2, budget: {kind: concurrent, tokens: 2}}",
		"circuitBreaker: {windowSize: 4, sleepWindow: 0.5, trials: 2}|{requestVolumeThreshold: 2, sleepWindow: 1}",
		"bulkhead: 1|{size: 2, untilAnswered: true}|{size: 1, wait: 0.3, untilAnswered: true}|{size: 2, wait: 0.2}", "outlierEjection: {failures: 1, duration: 1, maxEjected: 1}|{failures: 2, on: [timeout], interval: 2, duration: 1}", "scope: service",
		"balancer: hash|two-choices|random|least-outstanding", "sameZone: true", "pinned: 1|{connections: 2, maxAge: 1}|{each: true, maxAge: 2}", "handshake: 2",
		"rateLimit: 8|{limit: 2, period: 0.3, wait: 0.4}", "inject: {delay: 0.1, delayed: 0.3, aborted: 0.1}")
}

func randomService(t *rapid.T, i, n int) string {
	var dependencies []string
	target := func() string { return fmt.Sprintf("service: s%d", rapid.IntRange(i+1, n-1).Draw(t, "target")) }
	pools := ""
	if i < n-1 {
		for range rapid.IntRange(0, 3).Draw(t, "dependencies") {
			call := target() + keys(t, "probability: 0.5", "repeat: 2|0.5", "fallback: true|{on: [timeout, unavailable]}|{"+target()+randomPolicy(t)+"}")
			dependencies = append(dependencies, pick(t, "{"+call+randomPolicy(t)+"}|{"+call+"}|{"+call+", async: true}|"+
				"{oneOf: [{"+call+"}, {dependencies: [{"+target()+randomPolicy(t)+"}], delay: 0.01}], repeat: 2}"))
		}
		pools = keys(t, "pools: [{"+target()+", size: 2}]|[{"+target()+", size: 1, wait: 0.1}]")
	}
	operation := keys(t, "demand: 10ms|80ms|{distribution: exponential, mean: 30ms}", "delay: 0.02|0.4", "errorRate: 0.2", "loadDelay: {delay: 20ms, rps: 10}", "io: {read: 2}",
		"cache: {hitRate: 0.7, fill: 10}", "consumer: {deliveries: 2}|{size: 5, concurrency: 2}", "calls: sequential",
		"circuitBreaker: {timeout: 0.2, requestVolumeThreshold: 3, sleepWindow: 1}")
	service := keys(t, "instances: 2|3", "cores: 2", "scheduler: fifo|lifo", "startup: 0.5|3", "detection: 1", "restart: 1", "grace: 0.1", "cold: 2",
		"balancer: random|round-robin|two-choices|even|util|primary|hash", "memory: {limit: 10, perCall: 1}", "rateLimit: 15|{rps: 15, reserve: 0.5}", "adaptiveLimit: aimd|vegas|{max: 3, reserve: 0.5}",
		"autoscaler: {interval: 2, hold: 3, max: 5}|{kind: reactive, hold: 2, max: 5}|{interval: 2, backlog: 2, max: 5, toZero: {cooldown: 2, polling: 1}}|"+
			"{interval: 1, use: 100m, max: 5, behavior: {scaleUp: {policies: [{type: Pods, value: 1, period: 2}]}, scaleDown: {window: 1}}}", "patterns: [{name: Thread Pool, arguments: [2, 2]}]|[Resource Limiter]",
		"workers: 2|3, queue: {size: 4, wait: 0.3}|1, queue: {codel: {}, order: lifo}|1, queue: {size: 3, order: priority}",
		"cpu: 300m|{request: 600m}|{request: 400m, limit: 1500m, idle: 100m, period: 50ms}", "preStop: 0.5|2", "workload: deployment|statefulset|daemonset",
		"probes: {}|{readiness: {period: 1, timeout: 0.1, failures: 1, successes: 2}}|{liveness: {period: 0.5, timeout: 0.2, operation: op, priority: 2}}|"+
			"{startup: {period: 0.5, failures: 4}, readiness: {period: 1, tcp: true}, liveness: {period: 1, failures: 1, delay: 1}}",
		"strategy: recreate|one-at-a-time|{maxSurge: 0, maxUnavailable: 1, minReady: 1}", "disruptionBudget: 1|{maxUnavailable: 50%, evictUnready: true}",
		"nodeLoss: {detection: 1, eviction: 2}", "quotas: [{class: a, concurrency: 2}]|{b: {rps: 2}}", "callers: {timeout: 0.3, balancer: random}")
	return fmt.Sprintf("- {name: s%d%s%s, operations: [{name: op%s, dependencies: [%s]}]}\n", i, service, pools, operation, strings.Join(dependencies, ", "))
}

func randomFault(t *rapid.T, n int) string {
	if rapid.IntRange(0, 15).Draw(t, "scale") == 15 {
		return fmt.Sprintf("{kind: scale, microservice: s%d, time: 3, instances: %s%s}", rapid.IntRange(0, n-1).Draw(t, "victim"), pick(t, "0|1|4"), keys(t, "duration: 1|4"))
	}
	if rapid.IntRange(0, 5).Draw(t, "site") == 5 {
		return fmt.Sprintf("{kind: %s, zone: %s, time: %s%s}", pick(t, "kill|drain"), pick(t, "a|b"), pick(t, "0|2|3"), keys(t, "duration: 1|5"))
	}
	kind := pick(t, "kill|kill, graceful: true|kill, restart: true|start|rollout|rollout, graceful: false|pause|latency, delay: 0.3|loss, rate: 0.3|"+
		"partition|errors, rate: 0.5|errors, on: both|cpu|cpu, hogs: 2|memory|io, rate: 0.3|io, errors: {read: hang}|load, factor: 3|load, factor: 3, shape: linear")
	scope := keys(t, "duration: 0|1|4")
	if strings.HasPrefix(kind, "rollout") {
		scope = ""
	} else if strings.HasSuffix(kind, "linear") {
		scope = ", duration: 3"
	}
	if !strings.HasPrefix(kind, "load") {
		scope += keys(t, "instances: 1", "zone: a|b")
	}
	return fmt.Sprintf("{kind: %s, microservice: s%d, time: %s%s}", kind, rapid.IntRange(0, n-1).Draw(t, "victim"), pick(t, "0|2|2.5|3.01|6"), scope)
}

func randomModel(t *rapid.T) *model.Model {
	n := rapid.IntRange(1, 4).Draw(t, "services")
	architecture := "zones: [a, b]\n" + pick(t, "||nodes: [{name: n1, cores: 1}, {name: n2, cores: 1}, {name: n3, cores: 600m}]") + "\nnetwork: {" + pick(t, "latency: 0|latency: 0.01|latency: 0.01+-0.01, crossZone: 0.01") + "}\nmicroservices:\n"
	for i := range n {
		architecture += randomService(t, i, n)
	}
	var faults []string
	for range rapid.IntRange(0, 5).Draw(t, "faults") {
		faults = append(faults, randomFault(t, n))
	}
	experiment := "request_generators: [{microservice: s0, " + pick(t, "rps: 10|rps: 20, arrivals: poisson|users: 3, think: 0.1|interval: 1, burst: 8") + randomPolicy(t) +
		keys(t, "class: a", "keys: {count: 5, skew: 1}") + "}" + pick(t, "|, {microservice: s0, rps: 4, class: b, priority: 1}") + "]\n" +
		"faults: [" + strings.Join(faults, ", ") + "]\nobjectives: [{metric: p90, max: 1, window: 3}, {metric: recovery, max: 1}]"
	t.Log("\n", architecture, experiment)
	return load(t, architecture, "15"+keys(t, "warmup: 1"), experiment)
}

func audited(t *rapid.T, m *model.Model, options sim.Options) *sim.Result {
	r, err := runAudited(t.Context(), m, options)
	if _, tooBig := errors.AsType[*sim.LimitError](err); tooBig {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestNoRequestOrMessageIsLost(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		r := audited(t, m, sim.Options{})
		if total := r.Total; total.Sent != total.Succeeded+total.Degraded+total.Failed+total.Unfinished {
			t.Errorf("requests: %+v", total.Outcomes)
		}
		if judged := r.Total.Judged; judged.Requests() != r.Total.Sent+judged.Unsent || r.Total.Late+r.Total.Failed > r.Total.Sent {
			t.Errorf("judged: %+v of %+v", judged, r.Total.Outcomes)
		}
		for name, s := range r.Services {
			failures := int64(0)
			for _, n := range s.Failures {
				failures += n
			}
			if failures > s.Attempts {
				t.Errorf("%s has %d failures of %d attempts", name, failures, s.Attempts)
			}
		}
		for name, q := range r.Queues {
			if q.Published != q.Consumed+q.Dead+q.Backlog || q.Backlog < 0 {
				t.Errorf("%s: %+v", name, q)
			}
		}
	})
}

func TestNoCPUDoesMoreWorkThanItsCapacityAllows(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		m.Experiment.Meta.Warmup = 0
		resolved, err := m.Resolved()
		if err != nil {
			t.Fatal(err)
		}
		worked := map[string]map[int]float64{} // the work that each instance has completed
		note := func(s record.Served) {
			service := resolved.Architecture.Service(s.Service)
			demand := service.Operations[0].Demand
			if worked[s.Service] == nil {
				worked[s.Service] = map[int]float64{}
			}
			if !demand.IsConstant() {
				return
			}
			worked[s.Service][s.Instance] += demand.Expected()
			most := min(s.End.Seconds()*float64(service.Cores), (s.End.Seconds()+0.1)*service.UsableCores()) // a quota can be a period ahead
			if done := worked[s.Service][s.Instance]; done > most+1e-6 || (s.End-s.Arrived).Seconds() < demand.Expected()-1e-8 {
				t.Fatalf("%v s of work by %+v", done, s)
			}
		}
		audited(t, m, sim.Options{Observer: record.Observer{Served: note}})
	})
}

func TestOneSeedGivesTheSameBytesWhateverIsMeasured(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		encode := func(r *sim.Result, findings bool) []byte {
			if !findings {
				r.Findings = nil
			}
			text, err := json.Marshal(r.Summary)
			if err != nil {
				t.Fatal(err)
			}
			return text
		}
		first := audited(t, m, sim.Options{})
		m.Experiment.Meta.Datapoints = new(37)
		watched := sim.Options{Progress: func(float64) {}, Observer: record.Observer{Sample: func(record.Sample) {}, SampleEvery: 123 * time.Millisecond}}
		if a, b := encode(first, true), encode(audited(t, m, watched), true); !bytes.Equal(a, b) {
			t.Fatalf("watching changed the run:\n%s\n%s", a, b)
		}
		if a, b := encode(first, false), encode(audited(t, m, sim.Options{Brief: true}), false); !bytes.Equal(a, b) {
			t.Fatalf("tracing changed the run:\n%s\n%s", a, b)
		}
	})
}

func TestLoneAttemptsChangeNoResult(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		quick := audited(t, m, sim.Options{})
		s := start(t, m, sim.Options{})
		s.Engine().ExchangeAlways()
		plain, err := s.Finish(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(quick.Summary, worded(plain).Summary) || !reflect.DeepEqual(quick.Record.Traces, plain.Record.Traces) ||
			!reflect.DeepEqual(quick.Record.Breakers, plain.Record.Breakers) {
			t.Fatalf("%+v\n%+v", quick.Summary, plain.Summary)
		}
	})
}

// With thousands of events pending, the kernel keeps them on its wheel and the engine reads ahead.
func TestACrowdElsewhereChangesNoResult(t *testing.T) {
	const architecture = `services:
- {name: app, instances: 2, operations: [{name: op, demand: {distribution: exponential, mean: 5ms}, dependencies: [
    {service: db, timeout: 0.05, retry: 2, circuitBreaker: {}}, {service: db}]}]}
- {name: db, instances: 3, operations: [{name: op, demand: {distribution: exponential, mean: 10ms}}]}
- {name: crowd, operations: [{name: op, demand: 0, delay: {distribution: exponential, mean: 1}}]}`
	const experiment = `faults: [{kind: kill, service: db, instances: 1, time: 4, duration: 1}]
generators: [{operation: app.op, rps: 80, arrivals: poisson}`
	for _, latency := range []string{"network.latency=0", "network.latency=1ms"} {
		alone := simulate(t, architecture, "8", experiment+"]", latency)
		crowded := simulate(t, architecture, "8", experiment+", {operation: crowd.op, rps: 5000}]", latency)
		for _, name := range []string{"app", "db"} {
			if a, b := alone.Services[name], crowded.Services[name]; a.Calls == 0 || !reflect.DeepEqual(a, b) {
				t.Errorf("%s with %s:\n%+v\n%+v", name, latency, a, b)
			}
		}
	}
}
