package sweep_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/misim/misim/internal/ballast"
	"github.com/misim/misim/model"
)

// BenchmarkMemory reports what stays in memory for each run of the A-E example with Poisson arrivals.
func BenchmarkMemory(b *testing.B) {
	source, err := model.Read(model.Files{
		Architecture: []model.File{{Path: "../../Examples/architecture_model.json"}},
		Experiment:   model.File{Path: "../../Examples/experiment_model.json"},
	})
	if err != nil {
		b.Fatal(err)
	}
	ballast.Take() // or the first sweep would seem to keep it
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, runs := range []int{1000, 10000} {
		b.Run("runs="+strconv.Itoa(runs), func(b *testing.B) {
			p, err := plan(b, source.Resolve, model.Sweep{Runs: runs}, "request_generators[0].arrivals,request_generators[1].arrivals=poisson")
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				before := live()
				results := execute(b, p, source.Resolve, 0)
				b.ReportMetric((live()-before)/float64(results.Count()), "kept-B/run")
				b.ReportMetric(float64(8*len(results.Run(0).Figures)), "figures-B/run")
			}
		})
	}
}
