package sim_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
)

func simulateFiles(t *testing.T, folder, architecture, experiment string) *sim.Result {
	t.Helper()
	m, err := model.Load(filepath.Join(folder, architecture), filepath.Join(folder, experiment))
	if err != nil {
		t.Fatal(err)
	}
	result, err := sim.Run(t.Context(), m.Architecture, m.Experiment, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestProbesGiveMiSim2sAnswers(t *testing.T) {
	for probe, want := range map[string]map[string]float64{
		"01-idle": {"A.a": 0.1}, "02-two-concurrent": {"A.a": 0.2, "A.b": 0.4}, "03-five-concurrent": {"A.a": 0.5},
		"04-chain": {"A.a": 0.6}, "05-siblings": {"A.a": 0.4},
	} {
		r := simulateFiles(t, corpus.Path(t, "misim", "probes", probe), "arch.json", "exp_v2.json")
		for entry, seconds := range want {
			equal(t, probe+": the mean", r.Entries[entry].Latency.Mean, seconds)
			equal(t, probe+": the maximum", r.Entries[entry].Latency.Max, seconds)
		}
	}
}

func TestMiSim2sExamplesRun(t *testing.T) {
	for _, suffix := range []string{".json", "_abcde.json"} {
		r := simulateFiles(t, corpus.Path(t, "misim", "v2", "Examples"), "architecture_model"+suffix, "experiment_model"+suffix)
		if r.Total.Succeeded == 0 || r.Dialect != model.Native {
			t.Errorf("%s: %+v in the dialect %s", suffix, r.Total.Outcomes, r.Dialect)
		}
	}
}

// The wanted values are those on which SimGrid and the benchmark's floor agree.
func TestBenchmarkModelsGiveTheReferenceMeans(t *testing.T) {
	slow.Skip(t)
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil {
		corpus.Missing(t, "python3")
	}
	run := func(name, scale string) *sim.Result {
		folder := t.TempDir()
		if out, err := exec.Command("python3", corpus.Path(t, "..", "bench", "make_models.py"), folder, scale).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return simulateFiles(t, folder, name+"_architecture.json", name+"_experiment.json")
	}
	small, mesh, overload := run("small", "1"), run("mesh", "1"), run("overload", "0.05")
	near(t, "small's A.a1", small.Entries["A.a1"].Latency.Mean, 0.73899, 0.002)
	near(t, "small's A.a2", small.Entries["A.a2"].Latency.Mean, 0.25323, 0.002)
	// Those two give ties to the first instance. Spreading them moves this by about 2 %, and the seed by 1 %.
	near(t, "mesh's s0-1.op", mesh.Entries["s0-1.op"].Latency.Mean, 0.08516, 0.03)
	near(t, "overload's mean", overload.Total.Latency.Mean, 43.719078, 1e-6)
	equal(t, "overload's finished requests", overload.Total.Succeeded, 6257)
	t.Log(small.Entries["A.a1"].Latency.Mean, small.Entries["A.a2"].Latency.Mean, mesh.Entries["s0-1.op"].Latency.Mean, overload.Total.Latency.Mean)
}
