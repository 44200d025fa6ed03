package hunt_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/schemas"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/hunt"
)

func load(t testing.TB, architecture, experiment string, settings ...model.Setting) *model.Model {
	t.Helper()
	source, err := model.Read(model.Files{
		Architecture: []model.File{{Path: "a.yaml", Data: []byte(architecture)}},
		Experiment:   model.File{Path: "e.yaml", Data: []byte(experiment)}, Strict: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	m, err := source.Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func set(path, value string) model.Setting { return model.Setting{Path: path, Value: value} }

func run(t testing.TB, m *model.Model, change func(*hunt.Options)) *hunt.Summary {
	t.Helper()
	options := hunt.Defaults()
	if change != nil {
		change(&options)
	}
	s, err := hunt.Run(t.Context(), m.Architecture, m.Experiment, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func simulate(t testing.TB, m *model.Model, e *model.Experiment, faults ...model.Fault) *sim.Result {
	t.Helper()
	variant := *e
	variant.Faults = faults
	result, err := sim.Run(context.Background(), m.Architecture, &variant, sim.Options{Brief: true})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// name writes faults without their sizes, but for those on one instance.
func name(faults []model.Fault) string {
	var names []string
	for _, f := range faults {
		kind := f.Kind
		if f.Instances != nil && *f.Instances == 1 {
			kind += "-one"
		}
		names = append(names, strings.TrimSpace(kind+" "+f.Service+f.Node+f.Zone))
	}
	slices.Sort(names)
	return strings.Join(names, " + ")
}

func find(t *testing.T, s *hunt.Summary, want string) *hunt.Finding {
	t.Helper()
	i := slices.IndexFunc(s.Findings, func(f hunt.Finding) bool { return name(f.Faults) == want })
	if i < 0 {
		t.Fatalf("%q is not among %q", want, names(s))
	}
	return &s.Findings[i]
}

func names(s *hunt.Summary) (all []string) {
	for _, f := range s.Findings {
		all = append(all, name(f.Faults))
	}
	slices.Sort(all)
	return all
}

// In shop, auth is a single point of failure, db and its replica stand in for each other, and ads is optional.
// Instances start and are missed at once, so that a kill lasts just as long as it says.
const (
	shop = `microservices:
- name: web
  operations:
  - name: get
    demand: 1ms
    dependencies:
    - {service: auth, timeout: 0.5}
    - {service: db, timeout: 0.5, fallback: {service: replica, timeout: 0.5}}
    - {service: ads, timeout: 0.1, fallback: true}
- {name: auth, startup: 0, detection: 0, operations: [{name: check, demand: 1ms}]}
- {name: db, startup: 0, detection: 0, operations: [{name: get, demand: 1ms}]}
- {name: replica, instances: 2, startup: 0, detection: 0, operations: [{name: get, demand: 1ms}]}
- {name: ads, operations: [{name: get, demand: 1ms}]}
- {name: unused, operations: [{name: get, demand: 1ms}]}`
	steady = `
simulation_meta_data: {duration: 50, seed: 1}
request_generators: [{microservice: web, rps: 10}]
objectives: [{metric: availability, min: 0.97}]`
)

// The objective allows 15 of 500 requests to fail. At 10 a second, that is an outage of 1.5 s.
func TestASinglePointOfFailureIsFoundAndCutToItsThreshold(t *testing.T) {
	s := run(t, load(t, shop, steady), func(o *hunt.Options) { o.MaxFaults = 1 })
	if want := []string{"errors auth", "kill auth", "latency auth", "pause auth"}; !slices.Equal(names(s), want) {
		t.Errorf("found %q, want %q", names(s), want)
	}
	if f := find(t, s, "kill auth"); *f.Faults[0].Duration != model.Seconds(1.6) || f.Share != 1 || !f.Recovers {
		t.Errorf("%v s break %v of the seeds; recovers: %v", f.Faults[0].Duration.Seconds(), f.Share, f.Recovers)
	}
	// The answer is held up once, and must come within the timeout of 0.5 s.
	if delay := find(t, s, "latency auth").Faults[0].Delay.Mean.Value; delay != 0.5 {
		t.Errorf("the latency is cut to %v s", delay)
	}
	if !slices.Equal(s.LeftOut, []string{"web"}) || s.Covered() != 1 ||
		slices.ContainsFunc(s.Map, func(c hunt.Cell) bool { return c.Fault.Service == "unused" }) {
		t.Errorf("left out: %v; covered: %v", s.LeftOut, s.Covered())
	}
}

func TestAPairOfFaultsThatAreEachHarmlessIsFoundMinimalAndReproducible(t *testing.T) {
	slow.Skip(t)
	m := load(t, shop, steady)
	s := run(t, m, nil)
	find(t, s, "kill db + kill replica")
	for _, f := range s.Findings {
		if simulate(t, m, f.Experiment, f.Experiment.Faults...).Passed() || f.Share < 0.5 {
			t.Errorf("%s does not break, or only %v of the seeds", name(f.Faults), f.Share)
		}
		for i := range f.Faults {
			if !simulate(t, m, f.Experiment, slices.Delete(slices.Clone(f.Faults), i, i+1)...).Passed() {
				t.Errorf("%s breaks without its fault %d", name(f.Faults), i)
			}
		}
	}
	first := name(s.Findings[0].Faults) + name(s.Findings[1].Faults)
	if !strings.Contains(first, "auth") || !strings.Contains(first, "replica") || !s.Findings[2].Variant {
		t.Errorf("the two weaknesses must come first: %s", first)
	}
	data, _ := json.Marshal(s)
	if err := schemas.Validate(schemas.HuntSummary, data); err != nil {
		t.Error(err)
	}
}

// The search here knows nothing of the hunt's: it runs every set, and keeps those of which no part breaks.
func TestTheFindingsEqualThoseOfExhaustiveSearch(t *testing.T) {
	slow.Skip(t)
	// Any two of the three stores may be lost, and one instance of auth bears the load but not a surge.
	m := load(t, `microservices:
- {name: web, operations: [{name: get, demand: 0, dependencies: [
    {service: auth, timeout: 0.5}, {service: a, timeout: 1, fallback: {service: proxy, timeout: 1}}]}]}
- {name: proxy, operations: [{name: get, demand: 0, dependencies: [
    {service: b, timeout: 0.4, fallback: {service: c, timeout: 0.4}}]}]}
- name: auth
  instances: 2
  balancer: least-outstanding
  startup: 0
  detection: 0
  operations: [{name: check, demand: 70ms}]
- {name: a, operations: [{name: get, demand: 1ms}]}
- {name: b, instances: 2, detection: 0, operations: [{name: get, demand: 1ms}]}
- {name: c, operations: [{name: get, demand: 1ms}]}`, steady)
	at := func(f model.Fault) model.Fault {
		f.Time, f.Duration = model.Seconds(10), new(model.Seconds(10))
		return f
	}
	all := []model.Fault{at(model.Fault{Kind: "load", Factor: new(2.0)})}
	for _, s := range m.Architecture.Services[1:] {
		all = append(all, at(model.Fault{Kind: "kill", Service: s.Name}),
			at(model.Fault{Kind: "pause", Service: s.Name}))
		if s.Instances != nil && *s.Instances > 1 {
			all = append(all, at(model.Fault{Kind: "kill", Service: s.Name, Instances: new(1)}),
				at(model.Fault{Kind: "pause", Service: s.Name, Instances: new(1)}))
		}
	}
	var breaking [][]model.Fault
	sets := map[int]float64{}
	var extend func(set, rest []model.Fault)
	extend = func(set, rest []model.Fault) {
		sets[len(set)]++
		if !simulate(t, m, m.Experiment, set...).Passed() {
			breaking = append(breaking, set)
		}
		for i, f := range rest {
			clashes := func(o model.Fault) bool {
				return o.Service == f.Service && (o.Kind == f.Kind || o.Kind == "kill" && o.Instances == nil)
			}
			if len(set) < 3 && !slices.ContainsFunc(set, clashes) {
				extend(append(slices.Clone(set), f), rest[i+1:])
			}
		}
	}
	extend(nil, all)
	includes := func(whole, part []model.Fault) bool {
		return !slices.ContainsFunc(part, func(p model.Fault) bool {
			return !slices.ContainsFunc(whole, func(w model.Fault) bool {
				return w.Kind == p.Kind && w.Service == p.Service && (w.Instances == nil || p.Instances != nil)
			})
		})
	}
	var want []string
	sizes := map[int]bool{}
	for _, set := range breaking {
		if !slices.ContainsFunc(breaking, func(part []model.Fault) bool {
			return name(part) != name(set) && includes(set, part)
		}) {
			want, sizes[len(set)] = append(want, name(set)), true
		}
	}
	slices.Sort(want)

	s := run(t, m, func(o *hunt.Options) { o.MaxFaults, o.Kinds = 3, []string{"kill", "pause", "load"} })
	if !slices.Equal(names(s), want) || len(sizes) != 3 {
		t.Errorf("found\n%q\nwant\n%q", names(s), want)
	}
	for _, c := range s.Coverage {
		if c.Sets != sets[c.Faults] || float64(c.Tried)+c.Skipped != c.Sets || c.Faults > 1 && c.Skipped == 0 {
			t.Errorf("%+v, of %v sets", c, sets[c.Faults])
		}
	}
}

// The database serves 30 queries a second. Once all of them time out each is sent twice, so
// it can catch up only below 15 requests a second: at less than 75 % of the load.
func TestARetryStormIsMarkedWithTheLoadBelowWhichItRecovers(t *testing.T) {
	m := load(t, `microservices:
- {name: web, operations: [{name: get, demand: 0, dependencies: [{service: db, timeout: 1, retry: {attempts: 2}}]}]}
- {name: db, scheduler: fifo, capacity: 30, operations: [{name: get, demand: 1}]}`, steady, set("load", "2"))
	s := run(t, m, func(o *hunt.Options) { o.MaxFaults, o.Kinds = 1, []string{"kill", "pause"} })
	storm := &s.Findings[0]
	if name(storm.Faults) != "pause db" || storm.Recovers || !find(t, s, "kill db").Recovers {
		t.Fatalf("the first finding is %s; recovers: %v", name(storm.Faults), storm.Recovers)
	}
	// At a rate r the pause leaves 19 r queries, which must drain to 30 at 30 - 2 r a second, within 110 s: r < 13.9.
	c := storm.Collapse
	if math.Abs(*c.LoadShare-13.9/20) > 0.03 || *c.Load != 2**c.LoadShare {
		t.Errorf("it recovers at the load %v, %v of the present one", *c.Load, *c.LoadShare)
	}
	tenfold := *c.Experiment
	tenfold.Meta.Duration *= 10
	if r := simulate(t, m, &tenfold, c.Faults...); r.Faults[0].Recovery != nil || c.Faults[0].Duration.Seconds() > 3 {
		t.Errorf("a pause of %v s ends in recovery after %v", c.Faults[0].Duration.Seconds(), r.Faults[0].Recovery)
	}
}

func TestARunThatEndsTooSoonOrFallsSilentIsNoCollapse(t *testing.T) {
	for _, setting := range []model.Setting{set("auth.startup", "40"), set("request_generators[0].stop", "20")} {
		s := run(t, load(t, shop, steady, setting),
			func(o *hunt.Options) { o.Kinds, o.Services = []string{"kill"}, []string{"auth"} })
		if !find(t, s, "kill auth").Recovers {
			t.Errorf("with %s it is said not to recover", setting)
		}
	}
}

func TestFaultsBeginOnceRequestsAreSentAndJudged(t *testing.T) {
	for _, path := range []string{"request_generators[0].start", "objectives[0].from"} {
		s := run(t, load(t, shop, steady, set("duration", "90"), set(path, "30")),
			func(o *hunt.Options) { o.Kinds, o.Services = []string{"kill"}, []string{"auth"} })
		if find(t, s, "kill auth"); s.Start != 40 {
			t.Errorf("with %s at 30 s, the faults begin at %v s", path, s.Start)
		}
	}
}

func TestALoadThatStopsWithTheRunHidesNoCollapse(t *testing.T) {
	m := load(t, `microservices:
- {name: web, operations: [{name: get, demand: 0, dependencies: [{service: db, timeout: 1, retry: {attempts: 2}}]}]}
- {name: db, scheduler: fifo, capacity: 15, operations: [{name: get, demand: 1}]}`, steady,
		set("duration", "60"), set("request_generators[0].stop", "60"))
	if s := run(t, m, func(o *hunt.Options) { o.Kinds = []string{"pause"} }); s.Findings[0].Recovers {
		t.Error("a retry storm is said to recover")
	}
}

func TestZonesAndNamedEntriesAreAimedAt(t *testing.T) {
	m := load(t, shop, steady, set("zones", "[east, west]"), set("web.instances", "2"), set("web.detection", "0"),
		set("auth.instances", "2"))
	// The lone db falls back to a replica in the other zone.
	if got := names(run(t, m, only("zone"))); !slices.Equal(got, []string{"kill east + kill west"}) {
		t.Errorf("found %q", got)
	}
	find(t, run(t, m, func(o *hunt.Options) { o.Services, o.MaxFaults = []string{"web"}, 1 }), "kill web")
}

func TestEqualSeedsAndBudgetsGiveEqualFindingsOnAnyNumberOfCores(t *testing.T) {
	m := load(t, shop, steady, set("request_generators[0].arrivals", "poisson"))
	var texts []string
	for _, jobs := range []int{1, 5} {
		s := run(t, m, func(o *hunt.Options) { o.MaxRuns, o.Jobs = 250, jobs })
		if s.Runs > 300 || s.Covered() >= 1 || len(s.Findings) < 3 || len(s.Unrefined) == 0 {
			t.Errorf("%d runs covered %v and gave %d findings and %d more sets",
				s.Runs, s.Covered(), len(s.Findings), len(s.Unrefined))
		}
		data, _ := json.Marshal(s)
		texts = append(texts, string(data))
	}
	if texts[0] != texts[1] {
		t.Errorf("the summaries differ:\n%s\n%s", texts[0], texts[1])
	}
}

func TestASystemThatMissesItsObjectivesWithoutFaultsIsNotSearched(t *testing.T) {
	s := run(t, load(t, shop, steady, set("auth.check.errorRate", "0.2")), nil)
	if s.Baseline.Met || s.Baseline.Objectives[0].Met || len(s.Findings) > 0 || s.Runs != s.Baseline.Runs {
		t.Errorf("%+v after %d runs", s.Baseline, s.Runs)
	}
}

func TestBadOptionsAreRefusedWithTheirCause(t *testing.T) {
	for want, change := range map[string]func(*hunt.Options, *model.Experiment){
		`Add one to the experiment`: func(_ *hunt.Options, e *model.Experiment) { e.Objectives = nil },
		`did you mean "auth"`:       func(o *hunt.Options, _ *model.Experiment) { o.Services = []string{"auht"} },
		`no kind of fault "io"`:     func(o *hunt.Options, _ *model.Experiment) { o.Kinds = []string{"io"} },
		`no fault to try`:           func(o *hunt.Options, _ *model.Experiment) { o.Kinds = []string{"zone"} },
		`do not fit into a run`:     func(o *hunt.Options, _ *model.Experiment) { o.Duration = model.Seconds(45) },
		`1 to 6 faults`:             func(o *hunt.Options, _ *model.Experiment) { o.MaxFaults = 7 },
		`a factor above 1`:          func(o *hunt.Options, _ *model.Experiment) { o.Surge = math.NaN() },
		`recovery takes 10 s`: func(o *hunt.Options, e *model.Experiment) {
			o.Duration, e.Objectives[0].Metric = model.Seconds(35), model.Recovery
		},
	} {
		m, options := load(t, shop, steady), hunt.Defaults()
		change(&options, m.Experiment)
		_, err := hunt.Run(t.Context(), m.Architecture, m.Experiment, options)
		if _, ok := errors.AsType[model.Problems](err); !ok || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v; want %q", err, want)
		}
	}
}

func TestACancelledHuntKeepsWhatItHas(t *testing.T) {
	m, options := load(t, shop, steady), hunt.Defaults()
	options.MaxFaults = 1
	reports := 0
	options.Progress = func(float64) { reports++ }
	whole, err := hunt.Run(t.Context(), m.Architecture, m.Experiment, options)
	if err != nil || whole.Partial || len(whole.Findings) == 0 {
		t.Fatal(whole, err)
	}
	before := 0
	for last := range reports - 1 {
		ctx, cancel := context.WithCancel(t.Context())
		left := last
		options.Progress = func(float64) {
			if left--; left < 0 {
				cancel()
			}
		}
		s, err := hunt.Run(ctx, m.Architecture, m.Experiment, options)
		cancel()
		found := len(s.Findings) + len(s.Unrefined)
		if !errors.Is(err, context.Canceled) || !s.Partial || s.Passed() && s.Conclusive() || found < before {
			t.Errorf("cancelled at report %d: %v, %+v", last, err, s)
		}
		before = found
	}
	if before < len(whole.Findings) {
		t.Errorf("%d sets were kept, of %d", before, len(whole.Findings))
	}
}
