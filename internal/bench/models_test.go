//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/misim/misim/internal/corpus"
)

// A workload is the paths of an architecture and an experiment.
type workload struct{ architecture, experiment string }

// standard returns small, mesh or overload, with its duration times a scale.
func standard(b *testing.B, name, scale string) workload {
	folder := b.TempDir()
	execute(b, "python3", corpus.Path(b, "..", "bench", "make_models.py"), folder, scale)
	return workload{filepath.Join(folder, name+"_architecture.json"), filepath.Join(folder, name+"_experiment.json")}
}

type object = map[string]any

func each(parent object, key string, visit func(object)) {
	for _, item := range parent[key].([]any) {
		visit(item.(object))
	}
}

func (w workload) read(b *testing.B) (architecture, experiment object) {
	for path, into := range map[string]*object{w.architecture: &architecture, w.experiment: &experiment} {
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, into) != nil {
			b.Fatalf("cannot read %s: %v", path, err)
		}
	}
	return architecture, experiment
}

func write(b *testing.B, architecture, experiment object) workload {
	folder := b.TempDir()
	w := workload{filepath.Join(folder, "architecture.json"), filepath.Join(folder, "experiment.json")}
	for path, content := range map[string]object{w.architecture: architecture, w.experiment: experiment} {
		data, err := json.Marshal(content)
		if err != nil || os.WriteFile(path, data, 0o644) != nil {
			b.Fatalf("cannot write %s: %v", path, err)
		}
	}
	return w
}

// enriched adds Poisson load, exponential demand, network delay, and a timeout, a retry and a breaker on every dependency.
func (w workload) enriched(b *testing.B) workload {
	architecture, experiment := w.read(b)
	architecture["network"] = object{"latency": 0.001}
	each(architecture, "microservices", func(service object) {
		each(service, "operations", func(operation object) {
			operation["demand"] = object{"distribution": "exponential", "mean": operation["demand"]}
			each(operation, "dependencies", func(d object) {
				d["timeout"], d["retry"], d["circuitBreaker"] = 1, object{"attempts": 3, "backoff": 0.1, "jitter": "full"}, object{}
			})
		})
	})
	each(experiment, "request_generators", func(g object) { g["arrivals"] = "poisson" })
	return write(b, architecture, experiment)
}

// copied puts n copies of the system and its load side by side.
func (w workload) copied(b *testing.B, n int) workload {
	var services, generators []any
	var architecture, experiment object
	for i := range n {
		rename := func(o object, key string) { o[key] = fmt.Sprint(o[key], "-", i) }
		architecture, experiment = w.read(b)
		each(architecture, "microservices", func(service object) {
			rename(service, "name")
			each(service, "operations", func(operation object) {
				each(operation, "dependencies", func(d object) { rename(d, "service") })
			})
			services = append(services, service)
		})
		each(experiment, "request_generators", func(g object) {
			rename(g, "microservice")
			generators = append(generators, g)
		})
	}
	architecture["microservices"], experiment["request_generators"] = services, generators
	return write(b, architecture, experiment)
}
