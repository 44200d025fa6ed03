package model

import (
	_ "embed" // for presets.json
	"fmt"
	"reflect"
	"sync"

	"github.com/misim/misim/model/internal/doc"
)

//go:embed presets.json
var presetsJSON []byte

var presets = sync.OnceValues(func() (*doc.Node, error) { return doc.Parse("preset", presetsJSON) })

// inheritPolicies writes out, on every call in an architecture, the policy that
// it has from its preset, its groups, its service and the architecture, in that order.
func inheritPolicies(log *doc.Log) {
	general := log.Root.Get("policy")
	expandPreset(log, general)
	for _, service := range log.Root.Get("microservices").Elements() {
		policy := service.Get("policy")
		expandPreset(log, policy)
		if policy == nil {
			policy = general
		} else {
			policy.Fill(general)
		}
		for _, operation := range service.Get("operations").Elements() {
			inherit(log, operation.Get("dependencies"), nil, policy)
		}
	}
}

func inherit(log *doc.Log, dependencies, group, policy *doc.Node) {
	for _, d := range dependencies.Elements() {
		if d.Kind != doc.Map {
			continue
		}
		expandPreset(log, d)
		d.Fill(group)
		if d.Get("dependencies", "oneOf") != nil {
			own := takePolicy(d)
			inherit(log, d.Get("dependencies"), own, policy)
			inherit(log, d.Get("oneOf"), own, policy)
		}
		if d.Get("service", "operation") == nil {
			continue
		}
		if fallback := d.Get("fallback"); fallback.Get("service", "operation") != nil {
			inherit(log, fallback, nil, policy)
		}
		if policy.IsSet() && doc.Fold(d.Get("async").String()) != "true" {
			if d.Get("scope", "retry", "circuitBreaker", "bulkhead", "outlierEjection") == nil && policy.Get("scope") == nil {
				d.Put("scope", d.NewScalar(PerService))
			}
			d.Fill(policy)
		}
	}
}

// takePolicy moves a group's policy and fallback into an object of their own, for its members to inherit.
func takePolicy(group *doc.Node) *doc.Node {
	policy := group.New(doc.Map)
	for _, key := range append(doc.ShapeOf(reflect.TypeFor[Policy]()).Keys(), "fallback") {
		policy.Put(key, group.Take(key))
	}
	return policy
}

func expandPreset(log *doc.Log, policy *doc.Node) {
	name := policy.Get("preset")
	if !name.IsSet() {
		return
	}
	all, err := presets()
	if err != nil {
		log.Error(name, err.Error())
		return
	}
	preset := all.Get(name.Text)
	if preset == nil {
		known := doc.ShapeOf(reflect.TypeFor[Policy]()).Field("preset").Enum()
		log.Error(name, fmt.Sprintf("unknown preset %q%s", name.Text, doc.Suggest(name.Text, known)))
	}
	policy.Take("preset")
	policy.Fill(preset)
}
