package sweep_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/schemas"
	"github.com/misim/misim/sim/sweep"
)

// queue is M/M/1 with a service rate of 100 and an arrival rate of 50.
func queue(t testing.TB, settings ...string) sweep.Resolver {
	t.Helper()
	source, err := model.Read(model.Files{
		Architecture: []model.File{{Path: "a.yaml", Data: []byte(`microservices:
- {name: s, scheduler: fifo, operations: [{name: o, demand: {distribution: exponential, mean: 10ms}}]}
- {name: idle, operations: [{name: o, demand: 1ms}]}`)}},
		Experiment: model.File{Path: "e.yaml", Data: []byte(`
simulation_meta_data: {duration: 21, warmup: 1}
request_generators: [{microservice: s, rps: 50, arrivals: poisson}]
objectives: [{metric: mean, max: 50ms}]`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	var fixed []model.Setting
	for _, text := range settings {
		path, value, _ := strings.Cut(text, "=")
		fixed = append(fixed, model.Setting{Path: path, Value: value})
	}
	return func(more ...model.Setting) (*model.Model, error) {
		return source.Resolve(slices.Concat(fixed, more)...)
	}
}

func plan(t testing.TB, resolve sweep.Resolver, s model.Sweep, axes ...string) (*sweep.Plan, error) {
	t.Helper()
	for _, text := range axes {
		axis, err := model.ParseAxis(text)
		if err != nil {
			t.Fatal(err)
		}
		s.Vary = append(s.Vary, axis)
	}
	p, err := sweep.NewPlan(&s, resolve)
	if err == nil {
		err = p.Check(t.Context(), resolve, 0)
	}
	return p, err
}

func execute(t testing.TB, p *sweep.Plan, resolve sweep.Resolver, jobs int) *sweep.Results {
	t.Helper()
	results := sweep.NewResults(p)
	err := p.Execute(t.Context(), resolve, results.Missing(sweep.Shard{Index: 1, Of: 1}), jobs, func(run sweep.Record) error {
		results.Add(run)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func summarize(t testing.TB, resolve sweep.Resolver, s model.Sweep, axes ...string) *sweep.Summary {
	t.Helper()
	p, err := plan(t, resolve, s, axes...)
	if err != nil {
		t.Fatal(err)
	}
	summary, err := execute(t, p, resolve, 0).Summarize()
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func covers(i sweep.Interval, x float64) bool { return *i.Low <= x && x <= *i.High }

// M/M/1's mean response time is 1 / (mu - lambda): 20 ms at a rate of 50, and 12.5 ms at 20.
// Of 400 honest intervals 380 cover it, with a standard deviation of 4.4.
func TestIntervalsCoverTheTrueMeanOfMM1(t *testing.T) {
	slow.Skip(t)
	const repetitions, runs = 400, 5
	resolve, covered := queue(t), map[string]int{}
	for i := range repetitions {
		s := summarize(t, resolve, model.Sweep{Runs: runs, Seed: new(int64(i * runs))}, "load=1,0.4")
		for name, ok := range map[string]bool{
			"mean":        covers(s.Points[0].Metrics["mean"], 0.020),
			"utilization": covers(s.Points[0].Metrics["utilization.s"], 0.5),
			"difference":  covers(s.Points[1].Differences["mean"], 0.0125-0.020),
		} {
			if ok {
				covered[name]++
			}
		}
	}
	t.Log(covered)
	for _, name := range []string{"mean", "utilization", "difference"} {
		if n := covered[name]; n < 367 || n > 393 {
			t.Errorf("%d of %d intervals cover the true %s", n, repetitions, name)
		}
	}
}

func TestPairingBySeedCancelsTheSharedLuck(t *testing.T) {
	p := summarize(t, queue(t), model.Sweep{Runs: 10}, "s.o.delay=0,1ms").Points[1]
	own, paired := p.Metrics["mean"], p.Differences["mean"]
	if *own.High-*own.Low < 20*(*paired.High-*paired.Low) || math.Abs(*paired.Mean-0.001) > 1e-4 {
		t.Errorf("the mean is within %v to %v, and its difference within %v to %v", *own.Low, *own.High, *paired.Low, *paired.High)
	}
}

func TestTheSummaryDoesNotDependOnJobsOrOnATripThroughJSON(t *testing.T) {
	resolve := queue(t)
	p, err := plan(t, resolve, model.Sweep{Runs: 3}, "s.instances=0..2", "objectives[0].max=15ms,1")
	if err != nil {
		t.Fatal(err)
	}
	alone, stored := execute(t, p, resolve, 1), sweep.NewResults(roundTrip(t, p))
	together := execute(t, p, resolve, 4)
	for i := p.Total() - 1; i >= 0; i-- {
		stored.Add(*roundTrip(t, together.Run(i)))
	}
	want, _ := alone.Summarize()
	if got, err := stored.Summarize(); err != nil || !reflect.DeepEqual(roundTrip(t, got), roundTrip(t, want)) {
		t.Errorf("the summaries differ: %v", err)
	}
	if want.Points[2].Met || !want.Points[3].Met || *want.Points[3].Objectives[0].Max != 1 {
		t.Errorf("each point must be judged by its own bound: %+v", want.Points[3].Objectives)
	}
	data, _ := json.Marshal(want)
	if err := schemas.Validate(schemas.SweepSummary, data); err != nil {
		t.Error(err)
	}
}

func roundTrip[T any](t *testing.T, value *T) *T {
	t.Helper()
	data, err := json.Marshal(value)
	back := new(T)
	if err = errors.Join(err, json.Unmarshal(data, back)); err != nil {
		t.Fatal(err)
	}
	return back
}

// At 250 requests a second, two instances that serve 100 each are overloaded and three are not.
func TestTheCheapestSettingHasTheFewestCoresThatMeetTheObjectives(t *testing.T) {
	s := summarize(t, queue(t, "load=5", "objectives[0].max=0.1"), model.Sweep{Runs: 4}, "s.instances=5..1")
	if len(s.Cheapest) != 1 || s.Points[s.Cheapest[0]].Set["s.instances"] != "3" {
		t.Errorf("the cheapest points are %v", s.Cheapest)
	}
	// Wilson's interval of 4 in 4 begins at 4 / (4 + 1.96²).
	if passed := s.Points[0].Passed; *passed.Mean != 1 || math.Abs(*passed.Low-0.5101) > 1e-4 || *passed.High != 1 {
		t.Errorf("4 of 4 gives %v, from %v to %v", *passed.Mean, *passed.Low, *passed.High)
	}
}

// A core serves 100 requests a second, so 50 need one, 250 need three, and 2,000 more than any setting has.
func TestTheCheapestSettingIsFoundByCoresAndForEachLoad(t *testing.T) {
	for _, load := range []string{"load=1,5,40", "generators[0].rps=50,250,2000", "request_generators[0].rps=50,250,2000"} {
		s := summarize(t, queue(t, "duration=6", "objectives[0].max=0.1"), model.Sweep{Runs: 2}, "s.instances=1,3", "s.cores=1,4", load)
		var got []string
		for _, i := range s.Cheapest {
			got = append(got, fmt.Sprint(s.Points[i].Set["s.instances"], "×", s.Points[i].Set["s.cores"], "+1=", *s.Points[i].Metrics[sweep.Cores].Mean))
		}
		if loads := s.Loads(); !slices.Equal(got, []string{"1×1+1=2", "3×1+1=4"}) || len(loads) != 3 || len(loads[2].Cheapest) > 0 {
			t.Errorf("%s: the cheapest are %q, at %+v", load, got, loads)
		}
	}
	if s := summarize(t, queue(t), model.Sweep{Runs: 1}, "generators[0].timeout=1,2"); len(s.Loads()) != 1 {
		t.Errorf("a user's timeout is no load: %+v", s.Loads())
	}
}

// With a tries at each of two layers, a call that always fails is made a² times. One that fails half of the time is
// made 1 + 1/2 + 1/4 times with three tries.
func TestAttemptsPerRequestCountRetriesAtEveryDepth(t *testing.T) {
	resolve := queue(t, "s.o.demand=0", "s.o.dependencies=[{service: idle, retry: {attempts: 3}}]")
	s := summarize(t, resolve, model.Sweep{Runs: 4}, "generators[0].retry.attempts=1,3", "idle.o.errorRate=0,0.5,1")
	for point, want := range map[int]float64{0: 1, 1: 1.75, 2: 3, 3: 1, 5: 9} {
		if got := *s.Points[point].Metrics[sweep.Attempts].Mean; math.Abs(got/want-1) > 0.03 {
			t.Errorf("%v: %v attempts per request, want %v", s.Points[point].Set, got, want)
		}
	}
}

func TestAStoredPlanWithFewerMetricsGetsRunsThatFitIt(t *testing.T) {
	resolve := queue(t)
	p, _ := plan(t, resolve, model.Sweep{Runs: 1}, "s.instances=2,1")
	p.Metrics = slices.DeleteFunc(p.Metrics, func(name string) bool { return name == sweep.Cores || name == sweep.Attempts })
	s, err := execute(t, p, resolve, 1).Summarize()
	if err != nil {
		t.Fatal(err)
	}
	if used := *s.Points[1].Metrics["utilization.s"].Mean; math.Abs(used-0.5) > 0.1 || !slices.Equal(s.Cheapest, []int{1}) {
		t.Errorf("the utilisation is %v, and the cheapest are %v", used, s.Cheapest)
	}
}

func TestWithAllEveryPointMustBeMetAndTested(t *testing.T) {
	met, untested, missed := sweep.Point{Met: true}, sweep.Point{Met: true, Inconclusive: true}, sweep.Point{}
	for _, c := range []struct {
		other                     sweep.Point
		all, passed, inconclusive bool
	}{
		{met, true, true, false}, {missed, true, false, false}, {untested, true, true, true},
		{missed, false, true, false}, {untested, false, true, false},
	} {
		s := sweep.Summary{All: c.all, Points: []sweep.Point{met, c.other}}
		if s.Passed() != c.passed || s.Inconclusive() != c.inconclusive {
			t.Errorf("%+v: passed %v, inconclusive %v", c, s.Passed(), s.Inconclusive())
		}
	}
}

// The bound is the true mean, so about half of the runs meet it.
func TestAnObjectiveMustHoldInItsShareOfRuns(t *testing.T) {
	s := summarize(t, queue(t, "objectives[0].max=20ms"), model.Sweep{Runs: 60}, "objectives[0].share=25%,75%")
	if !s.Points[0].Met || s.Points[1].Met {
		t.Errorf("it held in %v of the runs; met: %v and %v", *s.Points[0].Passed.Mean, s.Points[0].Met, s.Points[1].Met)
	}
}

func TestAHypercubeHasOneSampleInEachPartOfEachAxis(t *testing.T) {
	p, err := plan(t, queue(t), model.Sweep{Runs: 1, Samples: 20}, "load=0.0..1.0", "s.o.delay=0.0..1.0", "s.instances=1..4")
	if err != nil {
		t.Fatal(err)
	}
	parts, instances, alike := map[[2]int]bool{}, map[string]int{}, 0
	for i := range p.Points {
		settings := p.Settings(i)
		for a, setting := range settings[:2] {
			x, _ := model.AxisValue(setting.Value).Number()
			parts[[2]int{a, int(x * 20)}] = true
		}
		if instances[settings[2].Value]++; settings[0].Value == settings[1].Value {
			alike++
		}
	}
	if len(parts) != 40 || alike > 5 || !reflect.DeepEqual(instances, map[string]int{"1": 5, "2": 5, "3": 5, "4": 5}) {
		t.Errorf("%d parts are filled, the axes agree %d times, and the instances are %v", len(parts), alike, instances)
	}
}

// Two delays add up, and one spans twice the other's range, so they explain 4/5 and 1/5 of the variance.
func TestEffectsSplitTheVarianceAmongTheAxes(t *testing.T) {
	resolve := queue(t, "duration=3", "load=0.1", "s.o.demand=1ms", "s.o.dependencies=[{service: idle}]")
	for design, margin := range map[*model.Sweep]float64{{Runs: 2}: 0.001, {Runs: 1, Samples: 400}: 0.08} {
		effects := summarize(t, resolve, *design, "idle.instances=1..3", "s.o.delay=0..100ms:25", "idle.o.delay=0..200ms:50").Effects["mean"]
		for i, want := range []sweep.Effect{{Axis: "idle.o.delay", Share: 0.8}, {Axis: "s.o.delay", Share: 0.2}, {Axis: "idle.instances"}} {
			if got := effects[i]; got.Axis != want.Axis || math.Abs(got.Share-want.Share) > margin {
				t.Errorf("%+v: effect %d is %+v, want %+v", design, i, got, want)
			}
		}
	}
}

func TestOnlyAModelWithoutRandomnessWarnsThatRunsAddNothing(t *testing.T) {
	fixed := summarize(t, queue(t, "s.o.demand=1ms", "request_generators[0].arrivals=even"), model.Sweep{Runs: 2})
	random := summarize(t, queue(t), model.Sweep{Runs: 2})
	if len(fixed.Warnings) != 1 || !strings.Contains(fixed.Warnings[0], "more runs add nothing") || len(random.Warnings) > 0 {
		t.Errorf("without randomness: %q; with it: %q", fixed.Warnings, random.Warnings)
	}
}

func TestARunThatHitsALimitIsRecordedAndTheRestGoOn(t *testing.T) {
	resolve := queue(t, "faults=[{kind: start, microservice: idle, time: 2}]")
	s := summarize(t, resolve, model.Sweep{Runs: 2}, "faults[0].instances=1000000,1")
	stopped, fine := s.Points[0], s.Points[1]
	if stopped.Stopped != 2 || stopped.Met || stopped.Metrics["mean"].Mean != nil || fine.Stopped != 0 || !fine.Met {
		t.Errorf("%d and %d runs stopped; met: %v and %v", stopped.Stopped, fine.Stopped, stopped.Met, fine.Met)
	}
	if !strings.Contains(strings.Join(s.Warnings, "\n"), "2 of 4 runs hit a limit") {
		t.Errorf("warnings: %q", s.Warnings)
	}
}

func TestAWrongSweepIsRefusedBeforeItRuns(t *testing.T) {
	for axes, want := range map[string]string{
		"s.instanses=1,2":                   `the nearest valid one is "s.instances"`,
		"s.instances=1,2,many":              `expected a whole number, found "many"`,
		"duration=5,10 warmup=1,7":          "the warm-up must be shorter",
		"load=1,2 load=3":                   "load is varied twice",
		"seed=1..3":                         "the seed cannot be varied",
		"objectives[0].metric=mean,p99":     "the same metrics",
		"s.instances=1..1000 s.cores=1..51": "more than the limit of 1000000 runs",
	} {
		_, err := plan(t, queue(t), model.Sweep{Runs: 20}, strings.Fields(axes)...)
		if _, ok := errors.AsType[model.Problems](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %q", axes, err, want)
		}
	}
}

func TestASweepThatWouldOutgrowMemoryIsRefusedAtOnce(t *testing.T) {
	_, err := plan(t, queue(t), model.Sweep{Runs: 1}, "s.instances=1..1000", "s.cores=1..101")
	if err == nil || !strings.Contains(err.Error(), "101000 settings, more than the limit of 100000") {
		t.Errorf("many settings give %v", err)
	}
	objectives := "objectives=[" + strings.Repeat("{metric: mean, max: 1}, ", 50) + "]"
	_, err = plan(t, queue(t, objectives), model.Sweep{Runs: model.MaxSweepRuns})
	if err == nil || !strings.Contains(err.Error(), "runs, not 1000000") {
		t.Errorf("many figures give %v", err)
	}
}

func TestAFailureToSaveStopsTheSweep(t *testing.T) {
	resolve, full, calls := queue(t), errors.New("the disk is full"), 0
	p, _ := plan(t, resolve, model.Sweep{Runs: 100})
	err := p.Execute(t.Context(), resolve, sweep.NewResults(p).Missing(sweep.Shard{Index: 1, Of: 1}), 1, func(sweep.Record) error {
		calls++
		return full
	})
	if !errors.Is(err, full) || calls != 1 {
		t.Errorf("%v after %d runs", err, calls)
	}
}
