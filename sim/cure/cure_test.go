package cure_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/cure"
	"github.com/misim/misim/sim/internal/suitetest"
	"github.com/misim/misim/sim/suite"
)

func example(t testing.TB, name string) *model.Source {
	t.Helper()
	architecture, _ := examples.FS.ReadFile(name + "/architecture.json")
	experiment, _ := examples.FS.ReadFile(name + "/experiment.json")
	return suitetest.Source(t, string(architecture), string(experiment))
}

func search(t testing.TB, s *suite.Suite, options cure.Options) *cure.Summary {
	t.Helper()
	summary, err := cure.Run(t.Context(), s, options)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestEachCurePassesAndFailsWithoutAnyOneOfItsChanges(t *testing.T) {
	slow.Skip(t)
	for _, name := range []string{"retry-storm", "slow-dependency", "failing-disk", "zone-loss", "priority-shedding", "pinned-connections"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := example(t, name)
			s := search(t, suitetest.Own(source), cure.Options{Cures: 1})
			if !s.Cured {
				t.Fatalf("%+v", s)
			}
			settings, unseen := s.Cures[0].Settings(), suite.Options{Seed: new(int64(1000))}
			if got := suitetest.Test(t, suitetest.Own(source, settings...), nil, unseen).Verdict; got != suite.Pass {
				t.Errorf("%v: %s", settings, got)
			}
			for i := range settings {
				if suitetest.Test(t, suitetest.Own(source, slices.Delete(slices.Clone(settings), i, i+1)...), nil, suite.Options{}).Verdict == suite.Pass {
					t.Errorf("%v passes without %v", settings, settings[i])
				}
			}
		})
	}
}

func TestARetryStormHasThreeCuresOfOneChangeAndNoInstanceOnAnyNumberOfCores(t *testing.T) {
	slow.Skip(t)
	var texts []string
	for _, jobs := range []int{1, 4} {
		s := search(t, suitetest.Own(example(t, "retry-storm")), cure.Options{Options: suite.Options{Jobs: jobs}})
		if len(s.Cures) != 3 || slices.ContainsFunc(s.Cures, func(c cure.Cure) bool { return len(c.Changes) != 1 || c.Cores != 0 }) {
			t.Errorf("%+v", s.Cures)
		}
		text, _ := json.Marshal(s)
		texts = append(texts, string(text))
	}
	if texts[0] != texts[1] {
		t.Error(texts)
	}
}

// hasty gives up on a call of 100 ms after 50 ms. Users give up after 1 s, which leaves room for 700 ms and a retry.
const hasty = `services:
- {name: web, operations: [{name: get, dependencies: [{operation: api.get, timeout: 50ms, retry: {attempts: 2, elsewhere: true}}]}]}
- {name: api, instances: 2, balancer: round-robin, operations: [{name: get, delay: 110ms}]}`

const hang = `simulation_meta_data: {duration: 30, within: 1}
generators: [{operation: web.get, rps: 20}]
faults: [{kind: pause, service: api, instances: 1, time: 10}]
objectives: [{metric: availability, min: 100%}]`

func TestAValueHasRoomOnBothSides(t *testing.T) {
	c := search(t, suitetest.Own(suitetest.Source(t, hasty, hang)), cure.Options{Cures: 1}).Cures[0].Changes
	if len(c) != 1 || c[0].Least != "150ms" || c[0].Most != "700ms" || c[0].To != "300ms" || c[0].From != "0.05" {
		t.Errorf("%+v", c)
	}
}

func TestWhatIsFixedOrBoundedIsRespectedUnderAnyOfItsNames(t *testing.T) {
	source := suitetest.Source(t, hasty, hang)
	for _, path := range []string{"web.get.dependencies[api.get].timeout", "microservices[0].operations[0].dependencies[0].timeout", "*.timeout"} {
		s := search(t, suitetest.Own(source), cure.Options{Constraints: model.Constraints{Fix: []string{path}}})
		if s.Cured || len(s.Failing) != 1 {
			t.Errorf("fixing %s: %+v", path, s.Changes)
		}
		bound, _ := model.ParseRange(path + "=..200ms")
		s = search(t, suitetest.Own(source), cure.Options{Cures: 1, Constraints: model.Constraints{Bounds: []model.Range{bound}}})
		if x, _ := s.Changes["web.get.dependencies[api.get].timeout"].Number(); x < 0.11 || x > 0.2 {
			t.Errorf("bounding %s: %+v", path, s.Changes)
		}
	}
	_, err := cure.Run(t.Context(), suitetest.Own(source), cure.Options{Constraints: model.Constraints{Fix: []string{"web.timeot"}}})
	if err == nil || !strings.Contains(err.Error(), "leads nowhere") {
		t.Error(err)
	}
}

func TestNoCureInventsAFallbackOrTurnsUsersAwayAtAllTimes(t *testing.T) {
	slow.Skip(t)
	s := search(t, suitetest.Own(suitetest.Source(t, hasty, hang), model.Setting{Path: "faults[0].instances", Value: "none"}), cure.Options{})
	if s.Cured || len(s.Failing) != 1 || len(s.Changes) != 0 {
		t.Errorf("%+v", s)
	}
	// Refusing most calls would make any recovery quick.
	s = search(t, suitetest.Own(example(t, "retry-storm")), cure.Options{Cures: 1, Constraints: model.Constraints{Fix: []string{"shop.*"}}})
	for _, c := range s.Cures {
		calm := append(c.Settings(), model.Setting{Path: "faults", Value: "none"}, model.Setting{Path: "objectives", Value: "[{metric: success, min: 0.999}]"})
		if suitetest.Test(t, suitetest.Own(example(t, "retry-storm"), calm...), nil, suite.Options{}).Verdict != suite.Pass {
			t.Errorf("%v hurts without a fault", c.Settings())
		}
	}
}

func TestTheOverlayOfACureHasItsEffect(t *testing.T) {
	const grouped = `services:
- {name: web, pools: [{service: api, size: 1}], operations: [{name: get, dependencies: [{oneOf: [{operation: api.get, timeout: 1, retry: 2}, {service: api, operation: put}]}]}]}
- {name: api, zones: [a], probes: {liveness: {operation: get}}, operations: [{name: get}, {name: put}]}`
	var settings []model.Setting
	for _, text := range []string{
		"web.get.dependencies[api.get].timeout=2s", "web.get.dependencies[api.get].retry=none", "web.policies[api].retry.on=[timeout]",
		"web.pools[api].size=9", "api.probes.liveness.operation=none", "api.callers.hedge.after=1ms", "api.put.consumer.concurrency=3",
	} {
		s, _ := model.ParseSetting(text)
		settings = append(settings, s)
	}
	source := suitetest.Source(t, grouped, hang)
	overlay, err := source.Overlay(settings...)
	if err != nil {
		t.Fatal(err)
	}
	overlaid, err := model.Read(model.Files{
		Architecture: []model.File{{Path: "a.yaml", Data: []byte(grouped)}, {Path: "cure.json", Data: overlay}},
		Experiment:   model.File{Path: "e.yaml", Data: []byte(hang)}, Strict: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, s := range []*suite.Suite{suitetest.Own(source, settings...), suitetest.Own(overlaid)} {
		v, err := s.Variant()
		if err != nil {
			t.Fatal(err, string(overlay))
		}
		text, _ := json.Marshal(v.Resolved.Architecture)
		texts = append(texts, string(text))
	}
	if texts[0] != texts[1] {
		t.Errorf("%s\n%s\n%s", overlay, texts[0], texts[1])
	}
}
