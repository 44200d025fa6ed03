package dialect_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/record"
)

// A pair is a row of reference.json: two of MiSim's own files, and what MiSim made of them.
type pair struct {
	Version, Architecture, Experiment string
	Cut                               float64 `json:"duration_cut_to_s"`
	Operations                        map[string]struct {
		Sent int64
		Mean float64
	}
}

func (p pair) name() string { return strings.TrimSuffix(path.Base(p.Experiment), ".json") }

func (p pair) files(t testing.TB) model.Files {
	locate := func(name string) string {
		if strings.HasPrefix(name, "Examples/") {
			return corpus.Path(t, "misim", "v"+p.Version[:1], name)
		}
		return corpus.Path(t, "misim", name)
	}
	return model.Files{Architecture: []model.File{{Path: locate(p.Architecture)}}, Experiment: model.File{Path: locate(p.Experiment)}}
}

func readJSON[T any](t testing.TB, path string) (value T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func reference(t testing.TB) (ran, didNotRun []pair) {
	rows := readJSON[struct {
		Runs      []pair
		DidNotRun []pair `json:"did_not_run"`
	}](t, corpus.Path(t, "misim", "reference.json"))
	return rows.Runs, rows.DidNotRun
}

func resolve(t testing.TB, files model.Files, settings ...model.Setting) *model.Model {
	t.Helper()
	source, err := model.Read(files)
	if err != nil {
		t.Fatal(err)
	}
	m, err := source.Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func run(t testing.TB, m *model.Model, seed int64, observer record.Observer) *sim.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), m.Architecture, m.Experiment, sim.Options{Seed: &seed, Brief: true, Observer: observer})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// asMiSimReads returns an architecture without the keys that MiSim 4.1.5 ignores.
func asMiSimReads(t testing.TB, file model.File) model.File {
	var strip func(value any)
	strip = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				strip(item)
			}
		case map[string]any:
			if config, ok := value["config"].(map[string]any); ok && value["type"] == "retry" {
				delete(config, "base")
				delete(config, "jittering")
			}
			maps.DeleteFunc(value, func(key string, _ any) bool { return key == "network_latency" || key != strings.ToLower(key) })
			for _, item := range value {
				strip(item)
			}
		}
	}
	tree := readJSON[any](t, file.Path)
	strip(tree)
	var err error
	if file.Data, err = json.Marshal(tree); err != nil {
		t.Fatal(err)
	}
	return file
}

// With -v this prints the rows behind the table in docs/accuracy.md.
func TestExamplesAgreeWithMiSim4(t *testing.T) {
	const seeds = 20
	ran, _ := reference(t)
	for _, p := range slices.DeleteFunc(ran, func(p pair) bool { return p.Version == "2.0" }) {
		t.Run(p.name(), func(t *testing.T) {
			files := p.files(t)
			files.Architecture[0] = asMiSimReads(t, files.Architecture[0])
			m := resolve(t, files)
			if slices.ContainsFunc(m.Warnings, func(w model.Problem) bool { return strings.Contains(w.Message, "would have ignored") }) {
				t.Fatalf("the file still has keys that MiSim ignores: %v", m.Warnings)
			}
			if p.Cut > 0 {
				m.Experiment.Meta.Duration = model.Seconds(p.Cut)
			}
			sent, means, generators := map[string]int64{}, map[string]float64{}, map[string]int64{}
			for i := range m.Experiment.Generators {
				generators[m.Experiment.Generators[i].Target().Name()]++
			}
			for seed := range int64(seeds) {
				for name, entry := range run(t, m, seed+1, record.Observer{}).Entries {
					sent[name] = entry.Sent
					means[name] += entry.Latency.Mean / seeds
				}
			}
			// Under round-robin, simultaneous bursts pin operations to instances by the order of their generators,
			// which in MiSim is that of a hash set. Only the operations taken together can be compared.
			inLockStep := slices.ContainsFunc(m.Architecture.Services, func(s model.Service) bool { return s.Balancer == model.CentralRoundRobin })
			var total, wanted float64
			for _, name := range slices.Sorted(maps.Keys(p.Operations)) {
				want, mean := p.Operations[name], means[name]
				if testing.Verbose() {
					fmt.Printf("| %s | %s | %d | %d | %s | %s | %s |\n", p.name(), name, want.Sent, sent[name],
						milliseconds(want.Mean), milliseconds(mean), difference(mean, want.Mean))
				}
				if off := sent[name] - want.Sent; max(off, -off) > generators[name] {
					t.Errorf("%s: sent %d, MiSim %d", name, sent[name], want.Sent)
				}
				total, wanted = total+mean, wanted+want.Mean
				if !agrees(mean, want.Mean) && !inLockStep {
					t.Errorf("%s: mean %.6f, MiSim %.6f", name, mean, want.Mean)
				}
			}
			if !agrees(total, wanted) {
				t.Errorf("the means add up to %.6f, MiSim's to %.6f", total, wanted)
			}
		})
	}
}

func agrees(mean, reference float64) bool {
	return math.Abs(mean-reference) <= max(0.1*reference, 1e-4)
}

func difference(mean, reference float64) string {
	if reference == 0 { // below MiSim's resolution of a microsecond
		return ""
	}
	return strings.Replace(fmt.Sprintf("%+.1f %%", 100*(mean/reference-1)), "-0.0", "+0.0", 1)
}

func milliseconds(seconds float64) string { return strconv.FormatFloat(seconds*1000, 'f', 2, 64) }
