package cure_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/cure"
	"github.com/misim/misim/sim/internal/suitetest"
	"github.com/misim/misim/sim/suite"
)

const plantedLoad = `simulation_meta_data: {duration: 60}
generators: [{operation: s0.op, rps: 8, arrivals: poisson, timeout: 4, retry: {attempts: 3, elsewhere: true}, outlierEjection: 3}]
objectives: [{metric: availability, min: 99.9%}, {metric: p95, max: 5}]`

// generated returns a sound system of 30 services: an entry, five that it calls, and 24 behind those.
func generated(random *rand.Rand) string {
	var text strings.Builder
	text.WriteString("policy: {propagate: true, retry: {attempts: 3, elsewhere: true}, outlierEjection: 3}\nservices:\n")
	for i := range 30 {
		var calls []string
		timeout := "300ms"
		switch {
		case i == 0:
			calls, timeout = []string{"s1.op", "s2.op", "s3.op", "s4.op", "s5.op"}, "1200ms"
		case i <= 5:
			for leaf := 5 + i; leaf < 30; leaf += 5 {
				calls = append(calls, fmt.Sprintf("s%d.op", leaf))
			}
		}
		fmt.Fprintf(&text, "- {name: s%d, instances: %d, cores: 2, startup: %d, detection: 2, preStop: 5, probes: {readiness: 5, liveness: {}}, "+
			"policy: {timeout: %s}, operations: [{name: op, demand: {distribution: exponential, mean: %dms}, dependencies: [%s]}]}\n",
			i, 3+random.IntN(2), 3+random.IntN(10), timeout, 2+random.IntN(8), strings.Join(calls, ", "))
	}
	return text.String()
}

// mistakes are what people get wrong. LEAF, MIDDLE and ANY stand for services, and MIDDLE calls LEAF.
// Each must be a mistake in every system: an instance needs at least 4m of CPU, for two calls a second of 2 ms.
var mistakes = []string{
	"ANY.callers.timeout=1ms", "ANY.strategy=recreate", "LEAF.instances=1", "ANY.rateLimit=0.5", "ANY.probes.liveness={period: 1, failures: 2}",
	"MIDDLE.pools[LEAF]={size: 1, wait: 0}, MIDDLE.policies[LEAF].retry=none, LEAF.op.delay=150ms", "ANY.cpu=3m",
	"s0.policies[MIDDLE].timeout=0", "ANY.callers.inject={aborted: 0.6}",
	"s0.policies[MIDDLE].circuitBreaker={windowSize: 2, minimumCalls: 2, sleepWindow: 60}",
}

// planted returns the n-th system, and the settings that spoil it.
func planted(t testing.TB, n int) (*model.Source, []model.Setting) {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	source, leaf := suitetest.Source(t, generated(random), plantedLoad), 6+random.IntN(24)
	middle := (leaf-6)%5 + 1
	names := strings.NewReplacer("LEAF", fmt.Sprint("s", leaf), "MIDDLE", fmt.Sprint("s", middle), "ANY", fmt.Sprint("s", []int{leaf, middle}[n/len(mistakes)%2]))
	var settings []model.Setting
	for text := range strings.SplitSeq(strings.NewReplacer(", MIDDLE", "|MIDDLE", ", LEAF", "|LEAF").Replace(mistakes[n%len(mistakes)]), "|") {
		s, _ := model.ParseSetting(names.Replace(text))
		settings = append(settings, s)
	}
	return source, settings
}

func TestAPlantedMistakeIsFoundAndMended(t *testing.T) {
	slow.Skip(t)
	source, mistake := planted(t, 1)
	options := suite.Options{Runs: 1}
	if s := search(t, suitetest.Standard(source, mistake...), cure.Options{Options: options, Cures: 1}); !s.Cured || s.Failed == 0 || len(s.Changes) > 1 {
		t.Errorf("%v: %+v", mistake, s)
	}
}

func TestALimitThatIsFarTooLowIsRaisedWithoutNewInstances(t *testing.T) {
	source := suitetest.Source(t, `services: [{name: s0, instances: 3, startup: 5, detection: 2, preStop: 5, rateLimit: 0.5, operations: [{name: op, demand: 5ms}]}]`, plantedLoad)
	if s := search(t, suitetest.Standard(source), cure.Options{Cures: 1}); !s.Cured || s.Failed == 0 || len(s.Changes) != 1 {
		t.Errorf("%+v", s)
	}
}

// BenchmarkPlanted prints the table of docs/testing.md.
func BenchmarkPlanted(b *testing.B) {
	const systems = 20
	var caught, falseAlarms, cured, curedBlind int
	var runs, blindRuns []int
	for n := range systems {
		source, mistake := planted(b, n)
		healthy, sick := suitetest.Test(b, suitetest.Standard(source), nil, suite.Options{}), suitetest.Test(b, suitetest.Standard(source, mistake...), nil, suite.Options{})
		s := search(b, suitetest.Standard(source, mistake...), cure.Options{Cures: 1})
		blind := search(b, suitetest.Standard(source, mistake...), cure.Blind(cure.Options{Cures: 1}))
		for counter, counts := range map[*int]bool{&caught: sick.Verdict == suite.Fail, &falseAlarms: healthy.Verdict != suite.Pass, &cured: s.Cured && s.Failed > 0, &curedBlind: blind.Cured && s.Failed > 0} {
			if counts {
				*counter++
			}
		}
		runs, blindRuns = append(runs, s.Moves), append(blindRuns, blind.Moves)
		fmt.Printf("%v: %s, healthy %s, %d failing; %d moves, blind %d; %d runs, blind %d; cured %v, blind %v, with %v\n", mistake, sick.Verdict, healthy.Verdict, s.Failed, runs[n], blindRuns[n], s.Runs, blind.Runs, s.Cured, blind.Cured, s.Changes)
	}
	slices.Sort(runs)
	slices.Sort(blindRuns)
	for unit, value := range map[string]int{
		"caught": caught, "false-alarms": falseAlarms, "cured": cured, "cured-blind": curedBlind, "median-moves": runs[systems/2], "median-moves-blind": blindRuns[systems/2],
	} {
		b.ReportMetric(float64(value), unit)
	}
}
