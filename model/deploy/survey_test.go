package deploy_test

import (
	"strings"
	"testing"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy"
)

const (
	imported = `
services:
- {name: web, workload: deployment, operations: [{name: get, demand: 0ms, dependencies: [api.get]}]}
- {name: api, workload: deployment, memory: 128, operations: [{name: get, demand: 1ms}]}`
	apiPods = `
---
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api, version: v1}}
    spec:
      initContainers: [{name: migrate, image: "api:1"}]
      containers:
      - name: main
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /ready, port: 8080}}
        resources: {requests: {memory: 8Mi}, limits: {memory: 128Mi}}`
	apiService = `
---
{kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 80, targetPort: http}]}}`
	apiSubsets = `
---
{kind: DestinationRule, metadata: {name: api}, spec: {host: api, subsets: [{name: v1, labels: {version: v1}}]}}`
	// wired is a system in which each call gets through.
	wired = apiPods + apiService + apiSubsets + `
---
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, env: [{name: API_ADDR, value: "api:80"}, {name: OLD_ADDR, value: "gone:80"}]}]}
---
{kind: Service, metadata: {name: shop}, spec: {selector: {app: web}, ports: [{port: 443}]}}
---
kind: VirtualService
metadata: {name: api}
spec:
  hosts: [api]
  http:
  - route: [{destination: {host: api, subset: v1}}]
`
)

func survey(t *testing.T, manifests, overlay string) (*deploy.Survey, *model.Architecture) {
	t.Helper()
	folder := t.TempDir()
	write(t, folder, "k.yaml", manifests)
	config, err := deploy.Read([]string{folder})
	must(t, err)
	s := config.Survey()
	source, err := model.Read(model.Files{Deployed: s, Architecture: []model.File{
		{Path: "a.yaml", Data: []byte(imported)}, {Path: "o.yaml", Data: []byte("services: [{name: api" + overlay + "}]")},
	}})
	must(t, err)
	m, err := source.Resolve()
	must(t, err)
	return s, m.Architecture
}

func namesOf(gaps []deploy.Gap) (names string) {
	for _, g := range gaps {
		names += g.Name + ";"
	}
	return names
}

// In a cluster, each of these fails the calls to a service, or keeps its new pods from serving.
func TestChangeThatCutsOffAServiceIsAGap(t *testing.T) {
	const rule = "  - route:"
	base, _ := survey(t, wired, "")
	for _, c := range []struct{ name, from, to, alone, onBase string }{
		{"deleted Deployment", apiPods, "", "deployed: api workload", "changed: api workload"},
		{"deleted Service", apiService, "", "deployed: api Service", "changed: api Service"},
		{"renamed Service", "Service, metadata: {name: api}", "Service, metadata: {name: v2}", "deployed: api address", ""},
		{"selector", "{selector: {app: api}", "{selector: {app: apy}", "deployed: api Service", ""},
		{"entry's selector", "{selector: {app: web}", "{selector: {app: wep}", "", "changed: web Service"},
		{"target's name", "targetPort: http", "targetPort: grpc", "deployed: api port", ""},
		{"target's number", "targetPort: http", "targetPort: 8081", "deployed: api port", ""},
		{"Service's port", "port: 80,", "port: 81,", "deployed: api address", "changed: api Service"},
		{"address", `"api:80"`, `"apy:80"`, "deployed: api address", ""},
		{"namespace", "{name: api}\nspec:\n  sel", "{name: api, namespace: b}\nspec:\n  sel", "", "changed: api workload"},
		{"probe's port", "port: 8080}}", "port: 8081}}", "deployed: api probe", ""},
		{"probe's path", "/ready", "/redy", "", "changed: api probe"},
		{"memory", "128Mi", "8Mi", "deployed: api memory", ""},
		{"deleted subsets", apiSubsets, "", "deployed: api route", ""},
		{"route's host", "{host: api, subset: v1}", "{host: apy}", "deployed: api route", ""},
		{"route's port", "subset: v1}", "subset: v1, port: {number: 81}}", "deployed: api route", ""},
		{"route's match", rule, "  - match: [{uri: {prefix: /v2}}]\n    route:", "deployed: api route", ""},
		{"direct response", rule, "  - directResponse: {status: 503}\n" + rule, "deployed: api route", ""},
		{"node selector", "      initC", "      nodeSelector: {pool: none}\n      initC", "", "changed: api workload"},
		{"policy", apiService, apiService + object("NetworkPolicy", "podSelector: {}"), "deployed: NetworkPolicy",
			"changed: NetworkPolicy api"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, a := survey(t, strings.Replace(wired, c.from, c.to, 1), "")
			contains(t, namesOf(s.Gaps(a, nil)), c.alone)
			contains(t, namesOf(s.Gaps(a, base)), c.alone, c.onBase)
			equal(t, "gaps against itself", namesOf(s.Gaps(a, s)), "")
		})
	}
}

func TestHarmlessOrSimulatedChangeIsNoGap(t *testing.T) {
	base, _ := survey(t, wired, "")
	for _, c := range []struct{ name, from, to, overlay string }{
		{"image", "api:1", "api:2", ""},
		{"more memory", "128Mi", "1Gi", ""},
		{"less memory, of known use", "128Mi", "64Mi", ", memory: {base: 30}"},
		{"renamed Deployment", "{name: api}\nspec:\n  sel", "{name: api-v1}\nspec:\n  sel", ""},
		{"full address", `"api:80"`, `"api.shop.svc.cluster.local:80"`, ""},
		{"target's number", "targetPort: http", "targetPort: 8080", ""},
		{"probe's period", "{httpGet", "{periodSeconds: 5, httpGet", ""},
		{"job", apiService, apiService + object("Job", "backoffLimit: 1"), ""},
		{"other workload", apiService, apiService + workload("batch", "app: batch", "paused: true", ""), ""},
	} {
		s, a := survey(t, strings.Replace(wired, c.from, c.to, 1), c.overlay)
		equal(t, c.name, namesOf(s.Gaps(a, nil))+namesOf(s.Gaps(a, base)), "")
	}
}

func TestWhatTheAPIServerRefusesIsAnError(t *testing.T) {
	for from, to := range map[string]string{"{matchLabels: {app: api}}": "{matchLabels: {app: apy}}", "128Mi": "128m"} {
		_, err := deployed(strings.Replace(wired, from, to, 1)).load(t)
		if err == nil {
			t.Fatalf("%s was accepted", to)
		}
		contains(t, err.Error(), "Kubernetes refuses")
	}
}
