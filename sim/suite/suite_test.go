package suite_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/suitetest"
	"github.com/misim/misim/sim/suite"
)

// sound rides through the loss of any one instance, since every caller tries another.
const sound = `
policy: {timeout: 200ms, retry: {attempts: 3, elsewhere: true}, propagate: true}
services:
- {name: web, instances: 3, startup: 5, detection: 2, operations: [{name: get, demand: 2ms, dependencies: [{operation: api.get}]}]}
- {name: api, instances: 3, startup: 5, detection: 2, operations: [{name: get, demand: 2ms}]}
- {name: idle, operations: [{name: get}]}`

const load = `simulation_meta_data: {duration: 60}
generators: [{operation: web.get, rps: 30, arrivals: poisson, timeout: 1, retry: {attempts: 3, elsewhere: true, on: [timeout, unavailable, killed, error]}}]
objectives: [{metric: availability, min: 99.9%}]
`

func set(texts ...string) (settings []model.Setting) {
	for _, text := range texts {
		s, _ := model.ParseSetting(text)
		settings = append(settings, s)
	}
	return settings
}

func named(s *suite.Summary, verdict string) (names []string) {
	for _, r := range s.Scenarios {
		if r.Counts(verdict) {
			names = append(names, r.Name)
		}
	}
	return names
}

func scenario(s *suite.Summary, name string) suite.Result {
	return s.Scenarios[slices.IndexFunc(s.Scenarios, func(r suite.Result) bool { return r.Name == name })]
}

func TestTheStandardScenariosFollowFromTheModel(t *testing.T) {
	v, err := suitetest.Standard(suitetest.Source(t, `
nodes: [{name: n1, zone: a}, {name: n2, zone: b}]
services:
- {name: web, instances: 2, operations: [{name: get, dependencies: [{operation: ads.get, fallback: true}, {operation: db.get, fallback: true}, {operation: cache.get, fallback: db.get}]}, {name: put, dependencies: [db.get]}]}
- {name: ads, operations: [{name: get}]}
- {name: db, operations: [{name: get}]}
- {name: cache, operations: [{name: get, cache: 0.9}]}
- {name: idle, operations: [{name: get}]}`, load)).Variant()
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"no fault", "cache: cache emptied", "ads: lost", "ads: slow", "web to db: lost", "web to db: slow",
		"node n1: drained", "node n2: drained", "zone a: lost", "zone b: lost", "surge"}
	for _, service := range []string{"web", "ads", "db", "cache"} {
		for _, fault := range []string{"instance lost", "instance hung", "instance slow", "instance failing", "rollout", "stall"} {
			want = append(want, service+": "+fault)
		}
	}
	if len(v.Tests) != len(want) || slices.ContainsFunc(want, func(name string) bool { return v.Test(name) == nil }) {
		t.Errorf("%d scenarios, want %q", len(v.Tests), want)
	}
}

func TestASoundSystemPassesAndEachWeaknessFailsItsOwnScenarios(t *testing.T) {
	source := suitetest.Source(t, sound, load)
	for setting, want := range map[string][]string{
		"web.cores=1":             nil,
		"api.instances=1":         {"api: instance lost", "api: instance hung", "api: instance slow", "api: instance failing"},
		"api.strategy=recreate":   {"api: rollout"},
		"generators[0].timeout=0": {"web: instance hung"},
	} {
		s := suitetest.Test(t, suitetest.Standard(source, set(setting)...), nil, suite.Options{})
		if got := named(s, suite.Fail); !slices.Equal(got, want) || (s.Verdict == suite.Pass) != (want == nil) {
			t.Errorf("%s: %s, failing %q, want %q", setting, s.Verdict, got, want)
		}
	}
}

// Kubernetes shrinks a service that uses 0.06 cores to its minimum within some five minutes.
func TestAnAutoscalersMinimumMustSurviveTheLossOfAnInstance(t *testing.T) {
	source := suitetest.Source(t, sound, load)
	for least, want := range map[string][]string{"1": {"api: instance lost after scale-in"}, "2": nil} {
		s := suitetest.Test(t, suitetest.Standard(source, set("api.autoscaler.min="+least)...), nil, suite.Options{})
		if got := named(s, suite.Fail); !slices.Equal(got, want) || (s.Verdict == suite.Pass) != (want == nil) {
			t.Errorf("at least %s: %s, failing %q, want %q", least, s.Verdict, got, want)
		}
	}
}

func TestAFaultWeighsTheSameHoweverLongTheExperimentIsAndComesAtItsPeak(t *testing.T) {
	// A third of the calls fail for 20 of the 60 s.
	for _, setting := range []string{"duration=60", "duration=3000"} {
		s := suitetest.Test(t, suitetest.Standard(suitetest.Source(t, sound, load), set(setting, "generators[0].retry=none", "generators[0].arrivals=even")...), nil, suite.Options{Runs: 1})
		if got := *scenario(s, "web: instance failing").Objectives[0].Value; math.Abs(got-8.0/9) > 0.001 {
			t.Errorf("%s: %v", setting, got)
		}
	}
	v, err := suitetest.Standard(suitetest.Source(t, sound, load), set("duration=600", "generators[0].profile=[{time: 300, rps: 90}, {time: 400, rps: 30}]")...).Variant()
	if at := v.Test("api: stall").Experiment.Faults[0].Time.Seconds(); err != nil || at < 299 || at > 380 {
		t.Errorf("the stall is at %v s: %v", at, err)
	}
}

func TestASuiteWithoutObjectivesIsRefused(t *testing.T) {
	_, err := suite.Run(t.Context(), suitetest.Standard(suitetest.Source(t, sound, load), set("objectives=none")...), nil, suite.Options{})
	if _, isInput := errors.AsType[model.Problems](err); !isInput || !strings.Contains(err.Error(), `no "objectives"`) {
		t.Error(err)
	}
}

func TestAPassOnAnAssumedValueSaysHowFarItMayBeOff(t *testing.T) {
	// The one instance is away for its startup, which is assumed to be 10 s of the 100.
	for bound, limit := range map[string]float64{"70%": 30, "85%": 15} {
		s := suitetest.Test(t, suitetest.Own(suitetest.Source(t, "services: [{name: api, detection: 0, operations: [{name: get}]}]", `simulation_meta_data: {duration: 100}
generators: [{operation: api.get, rps: 100}]
faults: [{kind: kill, service: api, time: 20, duration: 0}]
objectives: [{metric: availability, min: `+bound+"}]")), nil, suite.Options{})
		m := s.Margins[0]
		if m.Path != "api.startup" || m.Limit > limit || m.Limit < limit/1.1 || (s.Verdict == suite.Inconclusive) != (limit < 20) {
			t.Errorf("%s: %s with %+v, want a limit near %v", bound, s.Verdict, m, limit)
		}
	}
}

func TestAScenarioThatTestsNothingIsInconclusiveUnlessItIsWaived(t *testing.T) {
	s := suitetest.Own(suitetest.Source(t, sound, load+"faults: [{kind: kill, service: idle, time: 5}]"))
	if got := suitetest.Test(t, s, nil, suite.Options{}); got.Verdict != suite.Inconclusive {
		t.Error(got.Verdict)
	}
	s.Waivers = []model.Waiver{{Name: "o*", Reason: "unused"}}
	if got := suitetest.Test(t, s, nil, suite.Options{}); got.Verdict != suite.Inconclusive || got.Scenarios[0].Waived != "unused" {
		t.Errorf("with nothing left to pass: %s", got.Verdict)
	}
	s.Standard = true
	if got := suitetest.Test(t, s, nil, suite.Options{}); got.Verdict != suite.Pass {
		t.Error(got.Verdict)
	}
}

func against(t *testing.T, base, head *model.Source, options suite.Options) *suite.Summary {
	t.Helper()
	m, err := base.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return suitetest.Test(t, suitetest.Standard(head), &suite.Base{Name: "base", Model: m, Changes: head.ChangesFrom(base)}, options)
}

// weak fails most scenarios, and some of them by chance.
const weak = `
services:
- {name: web, instances: 2, operations: [{name: get, demand: 2ms, dependencies: [{operation: api.get}]}]}
- name: api
  instances: 2
  workers: 4
  operations: [{name: get, errorRate: 0.001, demand: {distribution: exponential, mean: 10ms}}]`

const weakLoad = `simulation_meta_data: {duration: 30}
generators: [{operation: web.get, rps: 10, arrivals: poisson}]
objectives: [{metric: availability, min: 99.9%}, {metric: p99, max: 60ms}]`

func TestAChangeThatDoesNoHarmRaisesNoAlarm(t *testing.T) {
	slow.Skip(t)
	base := suitetest.Source(t, weak, weakLoad)
	// The second draws every random number anew, which is the most that a harmless change can do.
	renamed := suitetest.Source(t, strings.ReplaceAll(weak, "get", "read"), strings.NewReplacer("get", "read").Replace(weakLoad))
	for seed := range int64(100) {
		var heads []*model.Source
		if seed%25 == 0 {
			heads = []*model.Source{base, renamed}
		} else if corpus.InCI() {
			heads = []*model.Source{base}
		}
		for i, head := range heads {
			if s := against(t, base, head, suite.Options{Seed: new(100 * seed)}); s.Verdict != suite.Pass {
				t.Errorf("head %d, seed %d: %q", i, 100*seed, named(s, suite.Fail))
			}
		}
	}
}

func TestARegressionIsTracedToItsLineEvenInAKnownWeakness(t *testing.T) {
	head := strings.NewReplacer("workers: 4", "workers: 1", "{name: web,", "{name: web, labels: {team: a},").Replace(weak)
	s := against(t, suitetest.Source(t, weak, weakLoad), suitetest.Source(t, head, weakLoad), suite.Options{})
	r, want := scenario(s, "api: instance lost"), model.Change{Path: "api.workers", From: "4", To: "1", File: "a.yaml", Line: 6}
	if s.Verdict != suite.Fail || len(s.Changes) != 2 || r.Base.Verdict != suite.Fail || r.Base.Outcome != suite.Worse {
		t.Errorf("%s, %+v, %+v", s.Verdict, s.Changes, r.Base)
	}
	if causes := scenario(s, suite.NoFault).Base.Causes; !slices.Equal(causes, []model.Change{want}) {
		t.Errorf("%+v", causes)
	}
	if better := against(t, suitetest.Source(t, head, weakLoad), suitetest.Source(t, weak, weakLoad), suite.Options{}); better.Verdict != suite.Pass {
		t.Errorf("undoing it: %q", named(better, suite.Fail))
	}
}

func TestTheAnswerIsTheSameOnAnyNumberOfCoresAndWithinABudget(t *testing.T) {
	for _, budget := range []int{0, 20} {
		var texts []string
		for _, jobs := range []int{1, 5} {
			s := suitetest.Test(t, suitetest.Standard(suitetest.Source(t, sound, load)), nil, suite.Options{Jobs: jobs, MaxRuns: budget})
			text, _ := json.Marshal(s)
			texts = append(texts, string(text))
			if budget > 0 && (s.Runs != budget || !s.Partial || s.Verdict != suite.Inconclusive) {
				t.Errorf("%d runs, %s", s.Runs, s.Verdict)
			}
		}
		if texts[0] != texts[1] {
			t.Error(texts)
		}
	}
}

func TestAnInterruptedTestKeepsItsFailures(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	s, err := suite.Run(ctx, suitetest.Standard(suitetest.Source(t, weak, weakLoad)), nil, suite.Options{Jobs: 1, Progress: func(done float64) {
		if done > 0.2 {
			interrupt()
		}
	}})
	if !errors.Is(err, context.Canceled) || !s.Partial || s.Verdict != suite.Fail || len(named(s, suite.Inconclusive)) == 0 {
		t.Errorf("%v, %+v", err, s)
	}
}
