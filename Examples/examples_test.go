package examples_test

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"testing"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/finding"
	"github.com/misim/misim/sim/record"
)

func file(t *testing.T, name string) model.File {
	t.Helper()
	data, err := examples.FS.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return model.File{Path: name, Data: data}
}

func run(t *testing.T, files model.Files, settings ...model.Setting) *sim.Result {
	t.Helper()
	files.Strict = true
	source, err := model.Read(files)
	if err != nil {
		t.Fatal(err)
	}
	m, err := source.Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	result, err := sim.Run(t.Context(), m.Architecture, m.Experiment, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(m.Warnings)+len(result.Warnings) > 0 {
		t.Errorf("warnings: %v %v", m.Warnings, result.Warnings)
	}
	return result
}

func inFolder(t *testing.T, folder string, overlays ...string) model.Files {
	t.Helper()
	files := model.Files{Experiment: file(t, folder+"/experiment.json")}
	for _, name := range append([]string{"architecture.json"}, overlays...) {
		files.Architecture = append(files.Architecture, file(t, folder+"/"+name))
	}
	return files
}

func found(r *sim.Result, kind, service string) bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Kind == kind && f.Service == service })
}

func TestEveryExampleRunsAndSaysWhatItTeaches(t *testing.T) {
	experiments, _ := fs.Glob(examples.FS, "*/experiment.json")
	if len(experiments) < 14 {
		t.Fatalf("only %d examples are embedded", len(experiments))
	}
	for _, name := range experiments {
		if r := run(t, inFolder(t, path.Dir(name))); r.Total.Sent == 0 || r.Experiment.Meta.Description == "" {
			t.Errorf("%s: %d requests, description %q", name, r.Total.Sent, r.Experiment.Meta.Description)
		}
	}
}

func TestTheAToESystemIsOverloadedBeforeTheMonkeyStrikes(t *testing.T) {
	r := run(t, model.Files{Architecture: []model.File{file(t, examples.Architecture)}, Experiment: file(t, examples.Experiment)})
	for name, percent := range map[string]float64{"C": 113, "E": 122} {
		if got := math.Round(100 * r.Services[name].Offered); got != percent || !found(r, "overload", name) {
			t.Errorf("%s is offered %v %%, want %v; findings: %v", name, got, percent, r.Findings)
		}
	}
}

func TestEachExampleShowsItsLessonAndItsCureWorks(t *testing.T) {
	slow.Skip(t)
	within := func(got, want, margin float64) bool { return math.Abs(got-want) <= margin }
	lessons := map[string]func(sick, cured *sim.Result) bool{
		"retry-storm": func(sick, _ *sim.Result) bool {
			return found(sick, "collapse", "db") && found(sick, "amplification", "db")
		},
		"slow-dependency": func(sick, cured *sim.Result) bool {
			return sick.Entries["web.search"].Failures[record.Rejected] > 1000 && found(cured, "breaker", "web")
		},
		"hedged-fan-out": func(sick, cured *sim.Result) bool {
			load := float64(cured.Services["shard"].Calls) / float64(sick.Services["shard"].Calls)
			return sick.Total.Latency.P50 > 1 && within(load, 1.01, 0.002)
		},
		"autoscaling": func(sick, _ *sim.Result) bool {
			api := sick.Services["api"]
			return api.MaxInstances >= 8 && api.Instances < float64(api.MaxInstances)
		},
		"failing-disk": func(sick, cured *sim.Result) bool { // a quarter of 60 s at 200 a second, of which 1 - 0.8^4 fail
			return within(float64(sick.Total.Failures[record.IO]), 1771, 170) && found(cured, "wrong", "")
		},
		"cold-cache": func(sick, _ *sim.Result) bool {
			return found(sick, "collapse", "redis") && found(sick, "cache", "redis")
		},
		"consumer-outage": func(sick, _ *sim.Result) bool {
			// The mailers take 10 s to start, and then gain 60 a second on the messages of 610 s.
			return sick.Total.Failed == 0 && within(*sick.Queues["mailer.send"].Drain, 10+61_000.0/60, 1)
		},
		"liveness-spiral": func(sick, cured *sim.Result) bool {
			// The rush leaves 40 s of 25 calls a second undone, on which the cured instances gain 50 a second.
			return found(sick, "probe", "api") && sick.Services["api"].Restarts > 4 && sick.Recovery() == nil &&
				cured.Services["api"].Restarts == 0 && within(*cured.Recovery(), 40*25/50, 8)
		},
		"pinned-connections": func(sick, cured *sim.Result) bool { // three instances do 150 of 200 a second, for 120 s
			return found(sick, "imbalance", "api") && within(float64(sick.Total.Failed), 120*50, 600) &&
				cured.Total.Failed == 0
		},
		"throttled-tail": func(sick, cured *sim.Result) bool { // 360 ms of work a second, on two halves of a core
			api := sick.Services["api"]
			return found(sick, "throttling", "api") && within(api.Utilization, 0.36, 0.03) &&
				within(cured.Entries["api.get"].Latency.P99, 0.002, 0.0001)
		},
		"priority-shedding": func(sick, cured *sim.Result) bool { // half of 400 a second, for 60 s, in either order
			return within(float64(sick.Classes["checkout"].Failed), 1200, 200) && cured.Classes["checkout"].Failed == 0 &&
				within(float64(cured.Classes["browse"].Failed), 12_000, 600) && found(cured, "class", "")
		},
		"hot-shard": func(sick, _ *sim.Result) bool { // the first key alone asks 118 calls a second of an instance
			return found(sick, "imbalance", "store") && sick.Total.Failed > 120*18 &&
				sick.Services["store"].Utilization < 0.4
		},
		"zone-loss": func(sick, cured *sim.Result) bool {
			return found(sick, "saturation", "api") && within(cured.Impact.Seconds, 2+5, 0.5)
		},
	}
	for folder, shown := range lessons {
		sick, cured := run(t, inFolder(t, folder)), run(t, inFolder(t, folder, "cure.json"))
		if sick.Passed() || !cured.Passed() || !shown(sick, cured) {
			t.Errorf("%s: passed %v, and %v with its cure\n%v\n%v", folder, sick.Passed(), cured.Passed(), sick.Findings, cured.Findings)
		}
	}
}

func TestADeployAtPeakIsHarmlessWithNoInstanceUnavailable(t *testing.T) {
	careful, err := model.ParseSetting("faults[0].maxUnavailable=0")
	if err != nil {
		t.Fatal(err)
	}
	files := inFolder(t, "deploy-at-peak")
	if hasty, cured := run(t, files), run(t, files, careful); hasty.Passed() || cured.Total.Failed > 0 {
		t.Errorf("%d requests failed, and %d with care", hasty.Total.Failed, cured.Total.Failed)
	}
}
