package traces_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/traces"
)

const manifests = `
kind: Deployment
metadata: {name: web-service, namespace: shop}
spec:
  replicas: 3
  template:
    metadata: {labels: {tier: front}}
    spec:
      containers:
      - resources: {limits: {cpu: 500m, memory: 256Mi}, requests: {cpu: 250m}}
        readinessProbe: {initialDelaySeconds: 12}
        env: [{name: DB_ADDR, value: "db.shop.svc.cluster.local:5432"}, {name: MAIL_ADDR, value: "mail:25"}]
---
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {name: web-service}, minReplicas: 3, maxReplicas: 9, targetCPUUtilizationPercentage: 80}
---
kind: Service
metadata: {name: db}
spec: {selector: {role: store}}
---
kind: StatefulSet
metadata: {name: blue}
spec: {replicas: 2, template: {metadata: {labels: {role: store, version: blue}}}}
---
kind: StatefulSet
metadata: {name: green}
spec: {template: {metadata: {labels: {role: store, version: green}}, spec: {containers: [{env: [{name: WEB_ADDR, value: web-service}]}]}}}
---
kind: Deployment
metadata: {name: batch}
spec: {template: {spec: {}}}
`

func TestManifestsSizeTheServicesThatTheyMatch(t *testing.T) {
	roots := slices.Repeat([]node{server("Web.get", 0, 100, rpc("db.read", 0, 20))}, 5)
	r := load(t, traces.Options{SampleRate: 0.02}, writeSpans(t, zipkin(roots...)), write(t, "k8s.yaml", manifests))
	web, db := r.Architecture.Service("Web"), r.Architecture.Service("db")
	got := fmt.Sprint(*web.Instances, web.Labels, web.CPU.Limit, web.Capacity, web.Memory.Limit, web.Probes.Readiness.Delay.Seconds(), web.Autoscaler.Max, web.Autoscaler.Target)
	if want := "3 map[tier:front] 0.5 1000 256 12 9 0.8"; got != want {
		t.Errorf("Web has %s, want %s", got, want)
	}
	if *db.Instances != 3 || !maps.Equal(db.Labels, map[string]string{"role": "store"}) {
		t.Errorf("db has %d instances and the labels %v", *db.Instances, db.Labels)
	}
	wantWarning(t, r, "left out: batch")
	// 50 requests a second with 80 ms of own time would overload three cores, were it all work.
	result := simulate(t, r)
	near(t, "the utilisation", result.Services["Web"].Utilization, 0.3, 0.05)
	near(t, "the mean", result.Total.Latency.Mean, 0.1, 0.03)
}

func TestAServiceHasTheKindThatItsWorkloadsShare(t *testing.T) {
	spans := writeSpans(t, zipkin(server("db.read", 0, 100)))
	for want, files := range map[string][]string{
		"statefulset": {manifests},
		"daemonset":   {strings.ReplaceAll(manifests, "StatefulSet", "DaemonSet")},
		"":            {strings.Replace(manifests, "StatefulSet", "Deployment", 1), strings.ReplaceAll(manifests, "StatefulSet", "Rollout")},
	} {
		for _, text := range files {
			if got := load(t, traces.Options{}, spans, write(t, "k8s.yaml", text)).Architecture.Service("db").Workload; got != want {
				t.Errorf("db is a %q, want %q", got, want)
			}
		}
	}
}

func TestATracedServiceHasAnInstance(t *testing.T) {
	r := load(t, traces.Options{}, writeSpans(t, zipkin(server("web.get", 0, 100))), write(t, "k8s.yaml", strings.Replace(manifests, "replicas: 3", "replicas: 0", 1)))
	if n := *r.Architecture.Service("web").Instances; n != 3 {
		t.Errorf("web has %d instances, not its autoscaler's least", n)
	}
	r = load(t, traces.Options{}, writeSpans(t, zipkin(server("batch.run", 0, 100))), write(t, "k8s.yaml", strings.Replace(manifests, "{template: {spec: {}}}", "{replicas: 0, template: {}}", 1)))
	wantWarning(t, r, "get one instance: batch")
}

func TestManifestsAloneGiveASkeleton(t *testing.T) {
	r := load(t, traces.Options{}, write(t, "k8s.yaml", manifests))
	var called []string
	model.WalkDependencies(operation(t, r, "web-service.call").Dependencies[0].OneOf, func(d *model.Dependency) { called = append(called, d.Service) })
	if !slices.Equal(called, []string{"blue", "green"}) {
		t.Errorf("web-service calls one of %v", called)
	}
	wantWarning(t, r, "left out: mail")
	wantWarning(t, r, "cycle, and are left out: green -> web-service")
}

func TestAPasswordInAnAddressIsNoHost(t *testing.T) {
	const secret = "open" + "sesame"
	for _, address := range []string{
		"mail:25,password=" + secret, "smtp://ann:a," + secret + ",b@mail", secret + "/a@mail",
	} {
		r := load(t, traces.Options{}, write(t, "k8s.yaml", strings.Replace(manifests, "mail:25", address, 1)))
		wantWarning(t, r, "left out: mail")
		if strings.Contains(r.Warnings.Error(), secret) {
			t.Errorf("%s gives %v", address, r.Warnings)
		}
	}
}

func TestImportStatesNoPlatformThatItDoesNotKnow(t *testing.T) {
	quick := strings.Replace(manifests, "initialDelaySeconds: 12", "initialDelaySeconds: 3", 1)
	r := load(t, traces.Options{}, writeSpans(t, zipkin(server("web.get", 0, 1))), write(t, "k8s.yaml", quick))
	for _, key := range []string{"balancer", "startup", "detection"} {
		if text := encoded(t, r); strings.Contains(text, key) {
			t.Errorf("the model has a %s: %s", key, text)
		}
	}
}

// Requests of 20 ms are traced once a second, so the sample rate says how many of them are open for each core.
func TestTracedTimesAreKeptWhenInstancesTakeTurns(t *testing.T) {
	slow.Skip(t)
	const workload = "{kind: Deployment, metadata: {name: %s}, " +
		"spec: {replicas: %d, template: {spec: {containers: [%s]}}}}"
	const requests, mean = 200, 20.0
	for i, c := range []struct{ callers, instances, cores int }{{0, 2, 1}, {0, 6, 1}, {0, 3, 2}, {2, 4, 1}, {8, 4, 1}} {
		const tolerance = 0.05
		limit := fmt.Sprintf("{resources: {limits: {cpu: %d}}}", c.cores)
		if c.cores == 1 && c.instances > 2 { // import then chooses the cores, and there is no quota
			limit = ""
		}
		cluster := write(t, "k8s.yaml",
			fmt.Sprintf(workload, "db", c.instances, limit)+"\n---\n"+fmt.Sprintf(workload, "web", c.callers, ""))
		for k, varies := range []bool{false, true} {
			var roots []node
			for i := range requests {
				length := mean
				if varies { // the quantiles of an exponential distribution
					length *= -math.Log((float64(i) + 0.5) / requests)
				}
				root := server("db.read", 0, length)
				if c.callers > 0 {
					root = server("web.get", 0, length, rpc("db.read", 0, length))
				}
				roots = append(roots, root)
			}
			spans := writeSpans(t, zipkin(roots...))
			for j, busy := range []struct{ open, utilization float64 }{
				{0.5, 0.3}, {2, 0.3}, {2, 0.6}, {4, 0.6}, {5, 0.8},
			} {
				if (i+j+k)%2 == 1 && !corpus.InCI() { // half of the cases still have every pair of values
					continue
				}
				r := load(t, traces.Options{
					SampleRate:  mean / 1000 / (busy.open * float64(c.instances*c.cores)),
					Utilization: map[string]float64{"db": busy.utilization},
				}, spans, cluster)
				what := fmt.Sprintf("the mean for %+v at %+v, varying %v,", c, busy, varies)
				got := meanOverSeeds(t, r, max(2*c.callers, 1))
				t.Logf("%s is off by %+.1f %%", what, 100*(1000*got/mean-1))
				near(t, what, got, mean/1000, tolerance)
			}
		}
	}
}

// meanOverSeeds averages runs, since where each caller begins its rotation holds for a whole run.
func meanOverSeeds(t *testing.T, r *traces.Result, seeds int) (mean float64) {
	t.Helper()
	r.Experiment.Meta.Duration /= model.Duration(min(seeds, 4))
	for seed := range int64(seeds) {
		r.Experiment.Meta.Seed = &seed
		mean += simulate(t, r).Total.Latency.Mean / float64(seeds)
	}
	return mean
}

func TestRealManifestsImportAndRun(t *testing.T) {
	boutique := load(t, traces.Options{}, corpus.Path(t, "argo", "k8s-online-boutique.yaml"))
	wantCalls(t, boutique, "cartservice.call", "redis-cart.call")
	if result := simulate(t, boutique); len(result.Services) != 12 || result.Services["emailservice"].Calls == 0 {
		t.Errorf("the services are %v", result.Services)
	}
	socks := load(t, traces.Options{}, corpus.Path(t, "argo", "k8s-sock-shop.yaml"), corpus.Path(t, "argo", "k8s-sock-shop-hpa.yaml"))
	if result := simulate(t, socks); result.Total.Succeeded == 0 || socks.Architecture.Service("front-end").Autoscaler.Max != 10 {
		t.Errorf("%d requests succeeded", result.Total.Succeeded)
	}
}
