package hunt_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/hunt"
)

// In twoDoors, pay needs db, and web can do without it. fx falls back on a replica for its rates.
const twoDoors = `microservices:
- {name: home, operations: [{name: get, demand: 0}]}
- {name: web, operations: [{name: get, demand: 0, dependencies: [{service: db, fallback: true}]}]}
- {name: pay, operations: [{name: get, demand: 0, dependencies: [{service: db}]}]}
- {name: fx, operations: [{name: get, demand: 0, dependencies: [{service: rates, fallback: {service: replica}}]}]}
- {name: db, startup: 0, detection: 0, operations: [{name: get, demand: 0.1ms}]}
- {name: rates, startup: 0, detection: 0, operations: [{name: get, demand: 0.1ms}]}
- {name: replica, startup: 0, detection: 0, operations: [{name: get, demand: 0.1ms}]}`

const available = "{metric: availability, min: 0.99}"

func experiment(duration int, generators, objectives string) string {
	return fmt.Sprintf("{simulation_meta_data: {duration: %d, seed: 1}, request_generators: [%s], objectives: [%s]}",
		duration, generators, objectives)
}

func only(kinds ...string) func(*hunt.Options) { return func(o *hunt.Options) { o.Kinds = kinds } }

// checkReproduces runs each finding's experiment as a user would, with its faults and without.
func checkReproduces(t *testing.T, m *model.Model, s *hunt.Summary) {
	t.Helper()
	for _, f := range s.Findings {
		if simulate(t, m, f.Experiment, f.Experiment.Faults...).Passed() || !simulate(t, m, f.Experiment).Passed() {
			t.Errorf("the experiment of %s must fail with its faults, and pass without", name(f.Faults))
		}
	}
}

func TestFaultsBeginWhereTheirTargetHasTraffic(t *testing.T) {
	slow.Skip(t)
	const home = "{service: home, rps: 5}, "
	for title, c := range map[string]struct {
		generators       string
		earliest, latest float64
	}{
		"a steady load":        {"{service: pay, rps: 20, arrivals: poisson}", 10, 10},
		"a late generator":     {home + "{service: pay, rps: 50, start: 30}", 40, 40},
		"one that stops early": {home + "{service: pay, rps: 50, stop: 8}", 0, 0},
		"one at the very end":  {home + "{service: pay, rps: 50, start: 595}", 590, 590},
		"late closed users":    {home + "{service: pay, users: 20, think: 1, start: 200}", 210, 210},
		"a late random load":   {home + "{service: pay, rps: 50, arrivals: poisson, start: 100}", 110, 130},
		"a burst":              {home + "{service: pay, schedule: [{time: 345.5, requests: 100}]}", 345, 345},
		"the larger burst": {
			"{service: pay, schedule: [{time: 15.5, requests: 5}, {time: 400.5, requests: 500}]}", 400, 400,
		},
		// The rate is within a twentieth of its last from 570 s on.
		"a ramp": {"{service: pay, rps: 1, profile: [{time: 600, rps: 50, ramp: true}]}", 555, 590},
		// The busy entry would make 100 failures 0.3 % of a minute's requests. The window begins 10 s before the fault.
		"a quiet entry after a busy one": {"{service: home, rps: 500, stop: 100}, {service: pay, rps: 10}", 110, 120},
		// Most calls to db come from web, which survives its loss.
		"a quiet caller at another time": {
			"{service: web, rps: 200, stop: 100}, {service: pay, rps: 2, start: 300}", 310, 310,
		},
	} {
		t.Run(title, func(t *testing.T) {
			m := load(t, twoDoors, experiment(600, c.generators, available))
			s := run(t, m, only("kill"))
			if at := find(t, s, "kill db").Faults[0].Time.Seconds(); at < c.earliest || at > c.latest {
				t.Errorf("the fault begins at %v s, not from %v s to %v s", at, c.earliest, c.latest)
			}
			if len(s.Moments) > 3 {
				t.Errorf("%d moments", len(s.Moments))
			}
			checkReproduces(t, m, s)
		})
	}
}

func TestAStandInIsHitWhenItsCallerHasTraffic(t *testing.T) {
	m := load(t, twoDoors, experiment(300, "{service: pay, rps: 20, stop: 100}, {service: fx, rps: 20, start: 200}",
		available))
	s := run(t, m, only("kill"))
	if at := find(t, s, "kill rates + kill replica").Faults[1].Time.Seconds(); at != 210 || len(s.Uncalled) > 0 {
		t.Errorf("the pair begins at %v s; without calls: %q", at, s.Uncalled)
	}
	if at := find(t, s, "kill db").Faults[0].Time.Seconds(); at != 10 {
		t.Errorf("the kill of db begins at %v s", at)
	}
}

// The database serves 100 queries a second: twice 10 it bears, and twice 70 it does not.
func TestASurgeComesAtThePeakOfTheLoad(t *testing.T) {
	m := load(t, twoDoors, experiment(400,
		"{service: pay, rps: 10, timeout: 1, profile: [{time: 200, rps: 70}, {time: 260, rps: 10}]}", available),
		set("db.get.demand", "10ms"))
	if at := find(t, run(t, m, only("load")), "load").Faults[0].Time.Seconds(); at != 210 {
		t.Errorf("the surge begins at %v s", at)
	}
}

func TestEachObjectiveGetsFaultsInTheTimeThatItJudges(t *testing.T) {
	m := load(t, twoDoors, experiment(600, "{service: pay, rps: 10}",
		"{metric: availability, min: 0.5, to: 100}, {metric: availability, min: 0.99, from: 400}"))
	s := run(t, m, only("kill"))
	if at := find(t, s, "kill db").Faults[0].Time.Seconds(); at != 410 {
		t.Errorf("the fault begins at %v s", at)
	}
	checkReproduces(t, m, s)
}

func TestATargetWithoutCallsIsNamedAndIsNotCountedAsHarmless(t *testing.T) {
	m := load(t, twoDoors, experiment(60, "{service: fx, rps: 10}", available))
	s := run(t, m, func(o *hunt.Options) { o.MaxFaults, o.Kinds = 1, []string{"kill"} })
	replica := s.Map[slices.IndexFunc(s.Map, func(c hunt.Cell) bool { return c.Fault.Service == "replica" })]
	if !slices.Equal(s.Uncalled, []string{"replica"}) || !replica.Uncalled || replica.Damage != nil || !s.Conclusive() {
		t.Errorf("without calls: %q; %+v; inconclusive: %q", s.Uncalled, replica, s.Inconclusive)
	}
}

func TestAHuntThatTestedNothingIsInconclusive(t *testing.T) {
	const late = "{service: home, rps: 5}, {service: pay, rps: 5, start: 60}"
	for want, c := range map[string]struct {
		generators, objectives string
		change                 func(*hunt.Options)
	}{
		"no service that was aimed at": {late, available, func(o *hunt.Options) { o.Start = new(model.Seconds(10)) }},
		"no fault met a request": {
			"{service: pay, rps: 5, stop: 20}", available, func(o *hunt.Options) { o.Start = new(model.Seconds(90)) },
		},
		"the budget": {late, available, func(o *hunt.Options) { o.MaxRuns = 1 }},
	} {
		t.Run(want, func(t *testing.T) {
			s := run(t, load(t, twoDoors, experiment(120, c.generators, c.objectives)), c.change)
			if !s.Passed() || s.Conclusive() || !strings.Contains(s.Inconclusive, want) {
				t.Errorf("found %q; inconclusive: %q", names(s), s.Inconclusive)
			}
		})
	}
}
