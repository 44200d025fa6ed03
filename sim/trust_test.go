package sim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/misim/misim/internal/property"
	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/verdict"
)

func randomObjectives(t *rapid.T) string {
	var objectives []string
	for range 4 {
		objective := pick(t, "availability, min: 0.9|availability, min: 0.999|success, min: 0.8|p50, max: 0.2|p90, max: 0.5|"+
			"p99, max: 2|mean, max: 0.1|mean, max: 1|recovery, max: 1|recovery, max: 8|drain, max: 2")
		if !strings.HasPrefix(objective, "recovery") && !strings.HasPrefix(objective, "drain") {
			objective += keys(t, "window: 3|7.3", "from: 4", "allowDegraded: true")
		}
		objectives = append(objectives, "{metric: "+objective+keys(t, "within: 0.5|20")+"}")
	}
	return "[" + strings.Join(objectives, ", ") + "]"
}

// randomGate returns a random model with objectives, and a run that is long enough for a recovery to show.
func randomGate(t *rapid.T) *model.Model {
	m := randomModel(t)
	m.Experiment.Objectives = load(t, pair("", "async: true"), "40", steady("1")+"objectives: "+randomObjectives(t)).Experiment.Objectives
	m.Experiment.Meta.Duration = model.Seconds(40)
	return m
}

func withFault(t *rapid.T, m *model.Model, f model.Fault) *model.Model {
	f.Time = model.Seconds(rapid.SampledFrom([]float64{0, 1, 2.5, 8, 20, 39}).Draw(t, "time"))
	f.Duration = new(model.Seconds(rapid.SampledFrom([]float64{1, 9, 25, 100}).Draw(t, "duration")))
	more := m.Clone()
	more.Experiment.Faults = slices.Insert(more.Experiment.Faults, 0, f)
	return more
}

func noneTurnsMet(t *rapid.T, before, after *sim.Result) {
	for i, v := range after.Objectives {
		if v.Met && !before.Objectives[i].Met {
			t.Fatalf("objective %d (%s) went from missed (%s) to met at %v, with the faults %+v", i, v.Metric,
				describe(&before.Objectives[i]), *v.Value, after.Faults)
		}
	}
}

func describe(v *verdict.Verdict) string {
	if v.Value == nil {
		return v.Reason
	}
	return fmt.Sprint(*v.Value)
}

func TestAFaultThatChangesNothingChangesNoVerdict(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := randomGate(t)
		nothing := rapid.SampledFrom([]model.Fault{
			{Kind: model.LoadFault, Factor: new(1.0)}, {Kind: model.ErrorsFault, Service: "s0", Rate: new(model.Share)},
			{Kind: model.KillFault, Service: "s0", Percent: new(model.Percent)}, {Kind: model.LatencyFault, Service: "s0"},
			{Kind: model.CPUFault, Service: "s0", Share: new(model.Share)},
		}).Draw(t, "fault")
		before, after := audited(t, m, sim.Options{Brief: true}), audited(t, withFault(t, m, nothing), sim.Options{Brief: true})
		for i := range before.Objectives {
			if was, is := describe(&before.Objectives[i]), describe(&after.Objectives[i]); was != is {
				t.Fatalf("objective %d went from %s to %s", i, was, is)
			}
		}
		if after.Conclusive() {
			t.Fatal("the run is conclusive")
		}
	})
}

// This one is no fault on paper. It acts, on a service that nobody calls, and so takes part in the judging.
func TestAFaultThatHarmsNobodyTurnsNoVerdictToMet(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := randomGate(t)
		m.Architecture.Services = append(m.Architecture.Services, model.Service{Name: "idle", Operations: []model.Operation{{Name: "op"}}})
		more := withFault(t, m, model.Fault{Kind: pick(t, "kill|cpu"), Service: "idle"})
		noneTurnsMet(t, audited(t, m, sim.Options{Brief: true}), audited(t, more, sim.Options{Brief: true}))
	})
}

// Failing a request also takes load off the others, which can really help them. So here no request waits for another,
// and each takes the same time in both runs unless the further fault hits it.
func TestMoreFailedOrHungRequestsTurnNoVerdictToMet(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var faults []string
		for range rapid.IntRange(0, 3).Draw(t, "faults") {
			faults = append(faults, fmt.Sprintf("{service: db, time: %s, kind: %s%s}", pick(t, "0|5|12|31"),
				pick(t, "kill|pause|errors|latency, delay: 0.3|latency, delay: 4|latency, delay: 12"), pick(t, "|, duration: 0.5|, duration: 3")))
		}
		objectives := strings.ReplaceAll(randomObjectives(t), "drain", "recovery")
		m := load(t, pair("delay: "+pick(t, "0.01|0.15|0.6"), pick(t, "timeout: 0|timeout: 2|timeout: 1, fallback: true")), "40",
			"request_generators: [{operation: app.op, "+pick(t, "rps: 10|rps: 1|rps: 20, arrivals: poisson|users: 5, think: 0.2")+"}]\n"+
				"faults: ["+strings.Join(faults, ", ")+"]\nobjectives: "+objectives, "db.startup="+pick(t, "0|9"))
		harm := model.Fault{Kind: pick(t, "errors|kill|latency"), Service: "app"}
		// A user who would have waited long is really better off with an error, so closed users are only made to hang.
		if harm.Kind == model.LatencyFault || m.Experiment.Generators[0].Users != nil {
			harm.Kind = model.LatencyFault
			harm.Delay, harm.On = model.Fixed(1000), model.OnAnswers
		}
		noneTurnsMet(t, audited(t, m, sim.Options{Brief: true}), audited(t, withFault(t, m, harm), sim.Options{Brief: true}))
	})
}

func TestNoResultDependsOnWhichOfSeveralEqualInstancesIsHit(t *testing.T) {
	slow.Skip(t)
	const seeds = 12
	property.Check(t, func(t *rapid.T) {
		instances := rapid.SampledFrom([]int{2, 3, 10, 40}).Draw(t, "instances")
		architecture := pair("demand: "+pick(t, "1ms|{distribution: exponential, mean: 10ms}"), pick(t, "timeout: 1|timeout: 1, retry: 2|timeout: 1, hedge: 0.1"))
		experiment := "request_generators: [{operation: app.op, " + pick(t, "rps: 1|rps: 20|rps: 20, arrivals: poisson|users: 2, think: 0.1") + "}]\n" +
			"faults: [{service: db, instances: 1, time: 1, duration: 8, kind: " + pick(t, "kill|pause|errors|latency, delay: 2") + "}]"
		settings := []string{fmt.Sprint("db.instances=", instances), "app.instances=" + pick(t, "1|3"), "db.detection=8",
			"db.balancer=" + pick(t, "round-robin|least-outstanding|two-choices|random|even|util")}
		var mean, variance [2]float64
		for i, victim := range []string{"oldest", "newest"} {
			m := load(t, architecture, "10", experiment, append(settings, "faults[0].pick="+victim)...)
			for seed := range int64(seeds) {
				hurt := audited(t, m, sim.Options{Seed: &seed, Brief: true}).Impact.Share
				mean[i] += hurt / seeds
				variance[i] += hurt * hurt / seeds
			}
			variance[i] -= mean[i] * mean[i]
		}
		if chance := 5*math.Sqrt(max(variance[0]+variance[1], 0)/(seeds-1)) + 0.02; math.Abs(mean[0]-mean[1]) > chance {
			t.Fatalf("%v of requests are hurt if it is the oldest, and %v if the newest", mean[0], mean[1])
		}
	})
}
