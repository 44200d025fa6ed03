package deploy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy"
)

const (
	imported = `
services:
- {name: web, workload: deployment, operations: [{name: page, demand: 0ms, dependencies: [api.get]}]}
- {name: api, workload: deployment, memory: 128, operations: [{name: get, demand: 1ms}]}`
	apiPods = `
---
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api, version: v1, team: a}}
    spec:
      initContainers: [{name: migrate, image: "api:1"}]
      containers:
      - name: main
        image: "registry.example/api:1"
        env: [{name: PORT, value: "8080"}, {name: MODE, valueFrom: {configMapKeyRef: {name: api, key: mode}}}]
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /ready, port: 8080}}
        resources: {requests: {memory: 8Mi}, limits: {memory: 128Mi}}`
	apiService = `
---
{kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 80, targetPort: http}]}}`
	apiSubsets = `
---
{kind: DestinationRule, metadata: {name: api}, spec: {host: api, subsets: [{name: v1, labels: {version: v1}}]}}`
	apiSettings = `
---
{kind: ConfigMap, metadata: {name: api}, data: {mode: fast}}`
	// wired is a system in which each call gets through.
	wired = apiPods + apiService + apiSubsets + apiSettings + `
---
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {labels: {app: web, team: a}}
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

func survey(t testing.TB, manifests, overlay string) (*deploy.Survey, *model.Architecture) {
	t.Helper()
	s, a, err := surveyIn(t, t.TempDir(), manifests, overlay)
	must(t, err)
	return s, a
}

func surveyIn(t testing.TB, folder, manifests, overlay string) (*deploy.Survey, *model.Architecture, error) {
	write(t, folder, "k.yaml", manifests)
	config, err := deploy.Read([]string{folder})
	if err != nil {
		return nil, nil, err
	}
	s := config.Survey()
	source, err := model.Read(model.Files{Deployed: s, Architecture: []model.File{
		{Path: "a.yaml", Data: []byte(imported)}, {Path: "o.yaml", Data: []byte("services: [{name: api" + overlay + "}]")},
	}})
	if err != nil {
		return nil, nil, err
	}
	m, err := source.Resolve()
	if err != nil {
		return nil, nil, err
	}
	return s, m.Architecture, nil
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
		{"address of another", `"api:80"`, `"shop:443"`, "deployed: api address", "changed: api address"},
		{"address of itself", `"api:80"`, `"localhost:80"`, "deployed: api address", "changed: api address"},
		{"address elsewhere", `"api:80"`, `"api.staging.svc:80"`, "", "changed: api address"},
		{"address as a URL", `API_ADDR, value: "api:80"}, {name: OLD_ADDR`, `API_URL, value: "http://apy"}, {name: OLD`,
			"deployed: api address", "changed: api address"},
		{"no address", `{name: API_ADDR, value: "api:80"}, {name: OLD_ADDR`, `{name: OLD`, "", "changed: api address"},
		{"route to another", "{host: api, subset: v1}", "{host: web}", "deployed: api route", ""},
		{"wide selector", "{selector: {app: api}", "{selector: {team: a}", "deployed: api Service", ""},
		{"copied label", apiService, apiService + workload("debug", "app: api", "", "image: busybox"),
			"deployed: api Service", ""},
		{"protocol", "targetPort: http", "targetPort: http, protocol: UDP", "deployed: api port", ""},
		{"port to listen at", `value: "8080"`, `value: "9090"`, "deployed: api port", ""},
		{"deleted ConfigMap", apiSettings, "", "", "changed: api workload"},
		{"ConfigMap's key", "{mode: fast}", "{Mode: fast}", "deployed: api workload", ""},
		{"command", "        ports:", "        command: [sleep, infinity]\n        ports:", "", "changed: api workload"},
		{"unit", "{memory: 8Mi}, limits: {memory: 128Mi}", "{memory: 8Gi}, limits: {memory: 128Gi}", "",
			"changed: api workload"},
		{"plain text", "spec: {host: api, subsets: [{name: v1, labels: {version: v1}}]}}",
			"spec: {host: api, trafficPolicy: {tls: {mode: DISABLE}}, subsets: [{name: v1, labels: {version: v1}}]}}" +
				object("PeerAuthentication", "mtls: {mode: STRICT}"), "deployed: api TLS", "changed: DestinationRule api"},
		{"gateway", apiService, apiService + object("Gateway", "servers: []"), "", "changed: Gateway api"},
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
		{"full address", `"api:80"`, `"api.default.svc.cluster.local:80"`, ""},
		{"own namespace", `"api:80"`, `"api.$(NAMESPACE).svc:80"`, ""},
		{"renamed variable", "API_ADDR", "BACKEND_URL", ""},
		{"alias", `"api:80"}, {name: OLD_ADDR, value: "gone:80"}]}]}`, `"api-svc:80"}]}]}` +
			"\n---\n{kind: Service, metadata: {name: api-svc}, spec: {type: ExternalName, externalName: api.default.svc}}", ""},
		{"probe's default and port's name", "port: 8080}}", "port: http, scheme: HTTP}}", ""},
		{"canary", apiService, apiService + workload("api-next", "app: api", "", `image: "other.example/api:2"`), ""},
		{"optional ConfigMap", "{name: api, key: mode}", "{name: extra, key: mode, optional: true}", ""},
		{"secret kept elsewhere", "configMapKeyRef", "secretKeyRef", ""},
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

func TestStatingTheOneNamespaceIsNoGap(t *testing.T) {
	base, _ := survey(t, wired, "")
	stated := strings.ReplaceAll(wired, "metadata: {name:", "metadata: {namespace: shop, name:")
	s, a := survey(t, stated, "")
	equal(t, "gaps", namesOf(s.Gaps(a, base)), "")
	moved, a := survey(t, strings.ReplaceAll(stated, "namespace: shop", "namespace: store"), "")
	contains(t, namesOf(moved.Gaps(a, s)), "changed: api workload")
}

func TestDeletingWhatAPodNeedsIsAGap(t *testing.T) {
	const secret = "volumes: [{name: v, secret: {secretName: api}}]"
	for kind, need := range map[string]string{
		"ServiceAccount":        "serviceAccountName: api",
		"PersistentVolumeClaim": "volumes: [{name: v, persistentVolumeClaim: {claimName: api}}]",
		"Secret":                secret, "SealedSecret": secret, "ExternalSecret": secret,
	} {
		needy := strings.Replace(wired, "      initC", "      "+need+"\n      initC", 1)
		base, a := survey(t, needy+object(kind, ""), "")
		without, _ := survey(t, needy, "")
		equal(t, kind+" deleted", namesOf(without.Gaps(a, base)), "changed: api workload;")
		equal(t, kind+" added", namesOf(base.Gaps(a, without)), "")
	}
}

// Istio lets the narrowest policy decide.
func TestOnlyAStrictSidecarRefusesPlainText(t *testing.T) {
	plain := strings.Replace(wired, "team: a}}\n    spec: {", `team: a, sidecar.istio.io/inject: "false"}}`+"\n    spec: {", 1)
	const policy = "\n---\n{kind: PeerAuthentication, metadata: {name: %s}, spec: {mtls: {mode: %s}, %s}}"
	strict := fmt.Sprintf(policy, "all, namespace: istio-system", "STRICT", "")
	for more, want := range map[string]string{
		"":     "",
		strict: "deployed: api TLS;",
		strict + fmt.Sprintf(policy, "own", "UNSET", "selector: {matchLabels: {app: api}}, portLevelMtls: {8080: {mode: DISABLE}}"): "",
		strict + fmt.Sprintf(policy, "own", "PERMISSIVE", "selector: {matchLabels: {app: api}}"):                                    "",
		strict + fmt.Sprintf(policy, "own", "PERMISSIVE", "selector: {matchLabels: {app: web}}"):                                    "deployed: api TLS;",
	} {
		s, a := survey(t, plain+more, "")
		equal(t, more, namesOf(s.Gaps(a, nil)), want)
	}
}

func FuzzGaps(f *testing.F) {
	f.Add(wired)
	f.Add(wired + object("PeerAuthentication", "mtls: {mode: STRICT}") + object("Service", "externalName: web"))
	folder := f.TempDir()
	base, before := survey(f, wired, "")
	f.Fuzz(func(t *testing.T, manifests string) {
		s, a, err := surveyIn(t, folder, manifests, "")
		if err != nil {
			return
		}
		equal(t, "gaps against itself", namesOf(s.Gaps(a, s)), "")
		for _, g := range append(s.Gaps(a, base), base.Gaps(before, s)...) {
			if g.Name == "" || g.Message == "" {
				t.Errorf("%+v", g)
			}
		}
	})
}
