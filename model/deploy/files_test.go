package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/model/deploy"
)

func TestWhatIsNotReadIsNamedOnceForEachFileAndKind(t *testing.T) {
	mirror := virtualService("mirror: {host: shadow}, corsPolicy: {maxAge: 1h}")
	c := trial{files: map[string]string{
		"k.yaml": mirror + strings.ReplaceAll(mirror, "api", "gone") + object("ServiceProfile", "") + object("Ingress", "") +
			object("Role", "") + workload("api", "", "", "}, {name: other, livenessProbe: {grpc: {port: 1}}") + workload("batch", "", "", ""),
		"nginx.conf": "upstream api {\n  server a;\n}", "haproxy.cfg": "backend api\n  retries 3",
	}}
	contains(t, c.warnings(t),
		"k.yaml:3: not read of VirtualService: http.mirror\n",
		"k.yaml:5: not read, as they match no service of the model: VirtualService gone, Deployment batch (line 15)\n",
		"k.yaml:7: these kinds are not read: ServiceProfile api, Ingress api (line 9)\n",
		"k.yaml:13: not read of Deployment: containers.livenessProbe\n",
		"nginx.conf: nginx's configuration is not read", "haproxy.cfg: HAProxy's configuration is not read")
	equal(t, "the warnings", len(c.resolve(t).Warnings), 6)
}

func TestSecretsReachNeitherTheModelNorAWarning(t *testing.T) {
	const secret = "open" + "sesame"
	c := trial{files: map[string]string{
		"k.yaml": workload("api", "", "", `env: [{name: DB_TIMEOUT, value: `+secret+`}], args: [`+secret+`],
  lifecycle: {preStop: {exec: {command: [stop, `+secret+`]}}}, livenessProbe: {httpGet: {path: "/get?token=`+secret+`"}}`) +
			object("ScaledObject", "scaleTargetRef: {name: api}, triggers: [{type: prometheus, metadata: {password: "+secret+"}}]") +
			"\n---\n{kind: Secret, metadata: {name: s}, stringData: {a: " + secret + "}}" +
			"\n---\n{kind: ConfigMap, metadata: {name: c}, data: {app.yml: 'resilience4j: " + secret + "'}}" +
			virtualService("match: [{headers: {token: {exact: "+secret+"}}}]"),
		"web=application.properties": "spring.datasource.pool.password=" + secret + "\nresilience4j.retry.instances.api.other=" + secret,
	}}
	all, err := json.Marshal(c.resolve(t))
	must(t, err)
	contains(t, string(all), "DB_TIMEOUT", "preStop", "prometheus", "app.yml", "headers", "pool.password", "api.other")
	if strings.Contains(string(all), secret) {
		t.Errorf("the secret is in %s", all)
	}
}

func TestBadInputNamesItsFilePlaceAndCause(t *testing.T) {
	for want, c := range map[string]trial{
		`k.yaml:3: spec.template.spec.containers.resources.limits.cpu: expected a quantity`: deployed(limited("lots")),
		`k.yaml:3: spec.http.timeout: expected a time with a unit`:                          deployed(virtualService("timeout: 5")),
		`k.yaml:3: spec.http.retries: expected an object`:                                   deployed(virtualService("retries: 3")),
		`k.yaml:3: spec: the most replicas must be`:                                         deployed(object("HorizontalPodAutoscaler", "minReplicas: 3, maxReplicas: 2")),
		`k.yaml:3: microservices[api].strategy: "maxSurge" and "maxUnavailable" cannot`: deployed(
			workload("api", "", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}", "")),
		`k.yaml:2: not valid YAML`:            deployed("kind: Service\n\tspec: {}"),
		`k.yaml: this is none of the formats`: deployed("a: 1"),
		`template of a Helm chart`:            deployed("{{- if .Values.on }}\nkind: Service\n"),
		`there is no configuration "shared"`:  spring(".retry.instances.api.baseConfig=shared"),
		`"a" builds on itself`:                spring(".retry.instances.api.baseConfig=a\n.retry.configs.a.baseConfig=a"),
		`application.properties:2: retry.instances.api.waitDuration: expected a time`: spring(".retry.instances.api.waitDuration=soon"),
		`unknown status "UNAVAILABLY"; did you mean "UNAVAILABLE"?`:                   ofWeb("g.json", `{"methodConfig": [`+serviceConfig(`{}`, `"UNAVAILABLY"`)+`]}`),
		`no such service; did you mean "web"?`:                                        {files: map[string]string{"wep=k.yaml": limited("1")}},
	} {
		_, err := c.load(t)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestAFolderGivesAllThatItHolds(t *testing.T) {
	root := t.TempDir()
	write(t, root, "app/k8s/api.yml", workload("api", "", "replicas: 4", ""))
	write(t, root, "app/.git/old.yaml", workload("api", "", "replicas: 9", ""))
	write(t, root, "app/package.json", `{"name": "x"}`)
	write(t, root, "app/web/src/main/application.yml", "resilience4j.retry.instances.api: {maxAttempts: 2, waitDuration: 1s}")
	write(t, root, "app/web/src/main/application.properties", "resilience4j.retry.instances.api.maxAttempts=3")
	write(t, root, "app/web/src/main/application-dev.yml", "resilience4j.retry.instances.api.maxAttempts: 8")
	write(t, root, "app/web/src/test/application.yml", "resilience4j.retry.instances.api.maxAttempts: 9")
	config, err := deploy.ReadFrom(root, []string{"app"})
	must(t, err)
	source, err := trial{}.over(config)
	must(t, err)
	m, err := source.Resolve()
	must(t, err)
	retry := m.Architecture.Services[0].Policies[0].Retry
	equal(t, "the model", fmt.Sprint(*m.Architecture.Services[1].Instances, retry.Attempts, retry.Backoff.Std()), "4 3 1s")
	contains(t, m.Warnings.Error(), "are not read: package.json", "application-dev.yml: the file of a profile")
}

func TestAKustomizationOrAChartIsRenderedByTheUsersOwnProgram(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins are shell scripts")
	}
	root, programs := t.TempDir(), t.TempDir()
	t.Chdir(root)
	t.Setenv("PATH", programs)
	write(t, root, "k8s/base/kustomization.yaml", "resources: [api.yaml]")
	write(t, root, "k8s/prod/kustomization.yaml", "resources: [../base]")
	write(t, root, "chart/Chart.yaml", "name: shop")
	read := func(path string) string {
		config, err := deploy.Read([]string{path})
		if err != nil {
			return err.Error()
		}
		source, err := trial{}.over(config)
		must(t, err)
		file, line, _ := source.Origin("api.instances")
		return fmt.Sprint(file, ":", line)
	}
	contains(t, read("k8s/prod"), `kubectl is not installed; run "kubectl kustomize k8s/prod > rendered.yaml"`)
	contains(t, read("chart"), `run "helm template shop chart > rendered.yaml"`)
	contains(t, read("k8s"), "give the one that is deployed: k8s/base, k8s/prod")
	write(t, programs, "kubectl", "#!/bin/sh\n[ \"$*\" = 'kustomize k8s/prod' ] && echo '"+limited("1")+"'")
	write(t, programs, "helm", "#!/bin/sh\necho 'password: x' >&2\necho 'Error: no values' >&2\nexit 1")
	equal(t, "the origin", read("k8s/prod/kustomization.yaml"), "$(kubectl kustomize k8s/prod):3")
	equal(t, "the error", read("chart"), `chart: "helm template shop chart" failed: Error: no values`)
}

// Each file is laid over a model that has services of the names which it speaks of.
func TestEveryRealFileIsReadOrNamed(t *testing.T) {
	names := strings.Fields(`backendA basic order neobank-payment-service vehiclemanagementapi customermanagementapi
		recommendation productcatalogservice color qwen3-8b infra-backend-v3 schlep greeter registry catalog-api backend
		vllm github podinfo frontend prometheus-adapter order-processor rest`)
	c := trial{experiment: "simulation_meta_data: {duration: 1}\ngenerators:"}
	var services, calls string
	for _, name := range names {
		services += "\n- {name: " + name + ", labels: {app.kubernetes.io/component: metrics-adapter, app.kubernetes.io/name: " +
			name + ", app.kubernetes.io/part-of: kube-prometheus}, operations: [{name: SayHello, demand: 1ms}]}"
		calls += fmt.Sprintf("{service: %s, async: %v}, ", name, name == "order-processor")
		c.experiment += "\n- {service: " + name + ", rps: 1}"
	}
	c.architecture = "services:\n- {name: web, operations: [{name: get, demand: 1ms, dependencies: [" + calls + "]}]}" + services
	written := func(paths ...string) (text, warnings string) {
		config, err := deploy.Read(paths)
		must(t, err)
		source, err := c.over(config)
		must(t, err)
		m, err := source.Resolve()
		must(t, err)
		return fmt.Sprint(marshal(t, m.Architecture), marshal(t, m.Experiment)), m.Warnings.Error()
	}
	plain, _ := written()
	files, _ := filepath.Glob(corpus.Path(t, "deploy", "*", "*"))
	for _, path := range files {
		text, warnings := written("web=" + path)
		format := filepath.Base(filepath.Dir(path))
		isNamedOnly := format == "nginx" || format == "haproxy" || format == "linkerd"
		isNamed := strings.Contains(warnings, path) && strings.Contains(warnings, "not read")
		if isNamedOnly && !isNamed || !isNamedOnly && text == plain {
			t.Errorf("%s is neither read nor named: %s", path, warnings)
		}
	}
	if len(files) < 36 {
		t.Errorf("only %d files were found", len(files))
	}
}

func marshal[T any](t testing.TB, value *T) string {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		whole + object("HorizontalPodAutoscaler", hpa), canary("9", "1"), bootstrap("", "outlier_detection: {}"),
		virtualService("retries: {attempts: 2, retryOn: 5xx}, fault: {delay: {fixedDelay: 1s, percent: 5}}"),
		object("HTTPRoute", "parentRefs: [{name: g}], rules: [{matches: [{path: {value: /}}], backendRefs: [{name: web}], retry: {}}]"),
		object("ScaledObject", "scaleTargetRef: {name: api}, triggers: [{type: cpu, metadata: {value: 5}}]"),
		`{"methodConfig": [` + serviceConfig(`{}`, `14`) + `], "loadBalancingConfig": [{"round_robin": {}}]}`,
		"resilience4j.retry.instances.api.maxAttempts: 2\nresilience4j.circuitbreaker.configs.default.slidingWindowSize: 5",
	} {
		f.Add(seed, false)
	}
	f.Add("resilience4j.bulkhead.instances[api].maxWaitDuration=PT1S\\\n", true)
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, isProperties bool) {
		path := filepath.Join(folder, map[bool]string{false: "k.yaml", true: "a.properties"}[isProperties])
		must(t, os.WriteFile(path, []byte(text), 0o666))
		config, err := deploy.Read([]string{"web=" + path})
		if err != nil {
			contains(t, err.Error(), path)
			return
		}
		source, err := trial{architecture: "policy: {retry: 2, timeout: 1}" + pair}.over(config)
		must(t, err)
		if m, err := source.Resolve(); err == nil {
			equal(t, "the demand", m.Architecture.Services[1].Operations[0].Demand.Mean.Value, 0.001)
		}
	})
}

// Where letter case is ignored, a folder "kustomization" answers to this name too.
func TestAFolderNamedKustomizationIsNoKustomization(t *testing.T) {
	root := t.TempDir()
	t.Setenv("PATH", t.TempDir())
	write(t, root, "Kustomization/api.yaml", limited("1"))
	_, err := deploy.Read([]string{root})
	must(t, err)
}
