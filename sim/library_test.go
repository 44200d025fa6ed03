package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/internal/property"
	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/gate"
	"github.com/misim/misim/sim/record"
)

// written returns what each writer makes of a result.
func written(t fataler, r *sim.Result, writers ...func(io.Writer, *sim.Result) error) string {
	t.Helper()
	var out strings.Builder
	for _, write := range append(writers, report.JSON[*sim.Result], report.CSV[*sim.Result]) {
		if err := write(&out, r); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return out.String()
}

func finish(t *rapid.T, s *sim.Simulation) *sim.Result {
	r, err := s.Finish(t.Context())
	if _, tooBig := errors.AsType[*sim.LimitError](err); tooBig {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return r
}

func bounded(t *rapid.T, m *model.Model) *sim.Simulation {
	return start(t, withFewCalls(m), sim.Options{})
}

func TestASavedResultGivesTheSameReport(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		if !corpus.InCI() {
			m.Experiment.Meta.Datapoints = new(20) // most of a page's time goes into its charts
		}
		r := finish(t, bounded(t, m))
		saved, err := json.Marshal(r)
		again := new(sim.Result)
		if err := errors.Join(err, json.Unmarshal(saved, again)); err != nil {
			t.Fatal(err)
		}
		if written(t, r, report.HTML[*sim.Result]) != written(t, again, report.HTML[*sim.Result]) || !reflect.DeepEqual(sim.Explain(again), r.Findings) {
			t.Fatalf("%s\n%s", written(t, r), written(t, again))
		}
	})
}

func TestStepsChangeNothingAndAnInjectedFaultIsLikeAPlannedOne(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		planned := finish(t, bounded(t, m))
		var last []model.Fault
		if n := len(m.Experiment.Faults); n > 0 {
			m.Experiment.Faults, last = m.Experiment.Faults[:n-1], m.Experiment.Faults[n-1:]
		}
		s := bounded(t, m)
		for _, f := range last {
			early := time.Duration(rapid.IntRange(0, 2).Draw(t, "early")) * time.Second
			if err := errors.Join(s.Step(t.Context(), max(f.Time.Std()-early, 0)), s.Inject(f)); err != nil {
				t.Fatal(err)
			}
		}
		for !s.Done() {
			if err := s.Step(t.Context(), 700*time.Millisecond); err != nil {
				t.Fatal(err)
			}
		}
		if got, want := written(t, finish(t, s)), written(t, planned); got != want {
			t.Fatalf("%s\n%s", got, want)
		}
	})
}

func TestARunCanBeCutShortAtAnyMoment(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	property.Check(t, func(t *rapid.T) {
		s := bounded(t, randomModel(t))
		at := time.Duration(rapid.IntRange(0, 300).Draw(t, "at")) * 50 * time.Millisecond
		if s.Step(t.Context(), at) != nil {
			t.Skip()
		}
		r, err := s.Finish(ended)
		if !errors.Is(err, context.Canceled) || !r.Partial || r.Conclusive() || r.Passed() || gate.Run(&r.Summary, false) != gate.Inconclusive || r.Record.End != max(at, 1) {
			t.Fatalf("%v at %v: %+v", err, at, r.Summary)
		}
		if judged := r.Total.Judged.Requests() - r.Total.Judged.Unsent; judged > r.Total.Sent || judged < r.Total.Sent-r.Total.Unfinished {
			t.Errorf("%d are judged of %+v", judged, r.Total.Outcomes)
		}
		for _, f := range r.Faults {
			if f.Time > r.Duration && f.NoEffect == "no instance matched it" {
				t.Errorf("%+v", f)
			}
		}
		if s := r.Services["s0"]; at == 0 && s.MinInstances == 0 {
			t.Errorf("%+v", s)
		}
		if _, err := json.Marshal(r); err != nil || !strings.Contains(written(t, r, report.HTML[*sim.Result]), "was cut short") {
			t.Errorf("%v, or the page does not say that the run was cut short", err)
		}
	})
}

func TestACancelledRunJudgesWhatItCanKnow(t *testing.T) {
	// Of the 10 requests a second until 45 s, those before 20 s are good, and those from 35 s on may yet be.
	m := load(t, pair("demand: 1ms", ""), "60", steady("10")+"faults: [{kind: pause, microservice: db, time: 20}]\nobjectives: [{metric: availability, min: 0.5}]")
	s := start(t, m, sim.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	err := s.Step(ctx, 45*time.Second)
	cancel()
	r, _ := s.Finish(ctx)
	if judged := r.Total.Judged; err != nil || r.Total.Sent != 450 || judged.Good != 200 || judged.Late != 150 {
		t.Fatalf("%v: %+v of %+v", err, judged, r.Total.Outcomes)
	}
	equal(t, "availability", *r.Objectives[0].Value, 200.0/350)
}

func slowBy(delay time.Duration, fails bool) patterns.Maker[patterns.Saboteur] {
	return func(*rand.Rand) patterns.Saboteur {
		return func(patterns.Call, patterns.Instance) patterns.Harm { return patterns.Harm{Delay: delay, Fails: fails} }
	}
}

func TestACustomFaultCanFailSlowlyAfterTheDependencies(t *testing.T) {
	m := load(t, pair("delay: 2", ""), "30", steady("10"))
	fault := sim.CustomFault{Scope: model.Fault{Service: "app", Time: model.Seconds(10), Duration: new(model.Seconds(5))}, Make: slowBy(time.Second, true)}
	r, err := sim.Run(t.Context(), m.Architecture, m.Experiment, sim.Options{Faults: []sim.CustomFault{fault}})
	if err != nil || r.Total.Failures[record.Error] != 50 {
		t.Fatal(err, r.Total)
	}
	equal(t, "the time to fail", r.Total.FailedLatency.Mean, 3)
}

func TestACustomFaultDelaysOnlyTheInstancesThatItHits(t *testing.T) {
	m := load(t, pair("delay: 0.01", ""), "10", steady("10"), "db.instances=2")
	scope := model.Fault{Service: "db", Instances: new(1), Time: model.Seconds(2), Duration: new(model.Seconds(4))}
	r, err := sim.Run(t.Context(), m.Architecture, m.Experiment, sim.Options{Faults: []sim.CustomFault{{Scope: scope, Make: slowBy(time.Second, false)}}})
	if err != nil || !r.Conclusive() {
		t.Fatal(err, r.Untested)
	}
	equal(t, "the mean", r.Total.Latency.Mean, 0.01+20.0/100)
}

func TestAProgramsMistakesAreErrors(t *testing.T) {
	m := load(t, pair("demand: 1ms", ""), "10", steady("1"))
	s := start(t, m, sim.Options{})
	_, unknown := s.State("cache")
	_, balancer := sim.Start(m.Architecture, m.Experiment, sim.Options{Balancers: map[string]patterns.Maker[patterns.Picker]{"cache": nil}})
	_, fault := sim.Start(m.Architecture, m.Experiment, sim.Options{Faults: []sim.CustomFault{{Scope: model.Fault{Service: "db"}}}})
	none := func(*rand.Rand) patterns.Scaler { return nil }
	_, scaler := sim.Start(m.Architecture, m.Experiment, sim.Options{Autoscalers: map[string]patterns.Maker[patterns.Scaler]{"db": none}})
	_, scope := sim.Start(m.Architecture, m.Experiment, sim.Options{Faults: []sim.CustomFault{{Scope: model.Fault{Kind: "mine", Service: "db"}, Make: slowBy(0, false)}}})
	for i, err := range []error{unknown, balancer, fault, scaler, scope, s.Step(t.Context(), -1), s.Resize("db", -1), s.Inject(model.Fault{Kind: model.KillFault, Service: "cache"})} {
		if err == nil {
			t.Errorf("mistake %d passed", i)
		}
	}
	if r, err := s.Finish(t.Context()); err != nil || r.Total.Succeeded != 10 || s.Step(t.Context(), 1) == nil {
		t.Error(err, "or the mistakes left a trace")
	}
}

func TestTheSteadyStateAllocatesNothing(t *testing.T) {
	const policies = "timeout: 0.05, retry: {attempts: 2, backoff: 0.01}, hedge: 0.02, bulkhead: 50, circuitBreaker: {windowSize: 20}, fallback: true"
	for _, dependency := range []string{"", policies, "async: true"} {
		architecture := "network: {latency: 0.001}\n" + pair("demand: {distribution: exponential, mean: 4ms}, errorRate: 0.01", dependency)
		m := load(t, architecture, "600", "request_generators: [{microservice: app, rps: 200, arrivals: poisson}]\nobjectives: [{metric: p99, max: 1}]", "db.instances=2")
		s := start(t, m, sim.Options{Brief: true})
		step := func(length time.Duration) {
			if err := s.Step(t.Context(), length); err != nil {
				t.Fatal(err)
			}
		}
		step(300 * time.Second)
		// Each step has 400 requests. What is left is rare growth, such as a histogram's for a new longest time.
		if n := testing.AllocsPerRun(100, func() { step(2 * time.Second) }); n != 0 {
			t.Errorf("with {%s}, a step makes %v allocations", dependency, n)
		}
	}
}
