package dialect

import (
	"strings"

	"github.com/misim/misim/model/internal/doc"
)

var (
	serviceKeys  = []string{"microservices", "services"}
	balancerKeys = []string{"loadbalancer_strategy", "load_balancer", "loadbalancer"}

	rotations       = vocabulary{{"round-robin", "robin", "round-robin_fast", "round_robin_quick", "round-robin-strict"}}
	dependencyTypes = vocabulary{{"basic"}, {"alternative"}, {"loop"}}
)

// Architecture rewrites an architecture file.
func (t *Translator) Architecture(file *doc.Node) {
	t.Root = file
	if latency := file.Take("network_latency", "network_delay", "delay", "latency"); latency.IsSet() {
		t.honour(latency, latency.Key)
		object(file, "network").Put("latency", latency)
	}
	for _, service := range objects(file.Get(serviceKeys...)) {
		t.rename(service, "instances", "starting_instance_count", "starting_instances")
		t.balancer(service)
		t.patterns(service)
		for _, operation := range objects(service.Get("operations")) {
			t.operation(operation, service.Get("name").String())
		}
	}
}

func (t *Translator) balancer(service *doc.Node) {
	balancer := t.rename(service, "balancer", balancerKeys...)
	if name := balancer.Get("type"); name != nil {
		service.Put("balancer", name)
	}
	if balancer != nil && rotations.meaning(balancer.Text) != "" {
		balancer.Text = "round-robin"
	}
}

func (t *Translator) operation(operation *doc.Node, service string) {
	if name := operation.Get("name"); t.MiSim4 && name != nil {
		name.Text = strings.TrimPrefix(name.Text, service+".")
	}
	t.operationPatterns(operation)
	t.honour(operation.Get("circuitBreaker"), "circuitBreaker")
	t.dependencies(operation)
}

func (t *Translator) dependencies(parent *doc.Node) {
	for _, d := range objects(parent.Get("dependencies", "oneOf")) {
		t.rename(d, "service", "target_service", "trg_service")
		t.rename(d, "operation", "target_operation", "trg_operation")
		t.rename(d, "weight", "alternative_probability")
		t.rename(d, "sendLatency", "custom_delay")
		t.rename(d, "repeat", "iterations")
		// A chance that is itself drawn at random comes to its mean.
		if chance := d.Get("probability"); strings.Contains(chance.String(), "-") {
			if mean, _, spread := strings.Cut(chance.Text, "+"); spread && mean != "" {
				chance.Text = mean
			}
		}
		t.dependencies(d)
		if kind := d.Get("type"); kind.IsSet() && t.choose(kind, "type of dependency", dependencyTypes) == "alternative" {
			t.rename(d, "oneOf", "dependencies")
		}
		d.Take("type")
	}
}
