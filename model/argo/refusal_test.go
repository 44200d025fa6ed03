package argo_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo"
)

// bombs are small files that stand for more work than anyone can wait for, with what their refusal says.
func bombs() map[string][2]string {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	const twice = "{name: a, template: main}, {name: b, template: main}"
	return map[string][2]string{
		"recursion":         {workflow("", steps("{name: a, template: main}")), "100 levels"},
		"forking recursion": {workflow("", steps(twice)), "100 levels"},
		"slow recursion":    {workflow("", steps("{name: r, template: rest}", twice)), "100000 steps"},
		"mesh recursion":    {meshObject("Workflow", "entry: e, templates: [{name: e, templateType: Parallel, children: [e, e]}]"), "100 levels"},
		"huge loop":         {workflow("", steps("{name: a, template: hit, withSequence: {count: 1000000000000}}")), "100000 steps"},
		"nested loops": {workflow("parallelism: 1", steps("{name: a, template: inner, withSequence: {count: 1000}}"),
			"{name: inner, steps: [[{name: b, template: hit, withSequence: {count: 1000}}]]}"), "100000 steps"},
		"doubling parameter": {workflow("", "{name: main, inputs: {parameters: [{name: p, value: x}]}, steps: [[{name: a, template: main, "+
			"arguments: {parameters: [{name: p, value: '{{inputs.parameters.p}}{{inputs.parameters.p}}'}]}}]]}"), "MiB of text"},
		"aliases":                {aliases + workflow("", steps()), "aliases expand"},
		"aliases of a long text": {"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a, ", 1025) + "]", "limit of 64 MiB"},
		"aliases of a long key":  {"a: &a {? " + strings.Repeat("x", 1<<16) + "}\nb: [" + strings.Repeat("*a, ", 1025) + "]", "limit of 64 MiB"},
		"aliases in a step":      {workflow("", fmt.Sprintf("{name: main, resource: {action: create, manifest: %q}}", aliases+"kind: ChaosEngine")), "aliases expand"},
		"shell loop":             {script("for i in $(seq 1000000000); do sleep 1; done"), "commands"},
		"shell recursion":        {script("f() { f | f & }; f"), "too deeply"},
		"shell evaluation":       {script(`x='eval "$x"'; eval "$x"`), "too deeply"},
		"a trap within itself":   {script(`x='trap "$x" EXIT'; eval "$x"`), "too deeply"},
		"doubling shell file":    {script("echo x > f; for i in {1..99}; do cat f >> f; done"), "MiB of text"},
	}
}

func refusal(t testing.TB, text string) string {
	t.Helper()
	_, err := argo.Read(argo.Options{}, model.File{Path: "w.yaml", Data: []byte(text)})
	if _, ok := errors.AsType[model.Problems](err); !ok {
		t.Fatalf("got %v, want a refusal", err)
	}
	return err.Error()
}

func TestBombsAreRefused(t *testing.T) {
	slow.Skip(t)
	for name, c := range bombs() {
		t.Run(name, func(t *testing.T) {
			if got := refusal(t, c[0]); !strings.Contains(got, c[1]) {
				t.Errorf("%q does not say %q", got, c[1])
			}
		})
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, c := range bombs() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				refusal(b, c[0])
			}
		})
	}
}

func TestBadWorkflowsAreRefusedWithTheirPlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "holds no Argo workflow",
		"{kind: Deployment}":                   "holds no Argo workflow",
		"{{- if .Values.on }}\nkind: Workflow": "template of a Helm chart",
		"{kind: Workflow}":                     `no "entrypoint"`,
		workflow("", steps("{name: a, template: hti}")):                        `w.yaml:8: a: there is no template "hti"; did you mean "hit"?`,
		workflow("", dag("name: a, template: hit, depends: b")):                `there is no task "b"`,
		workflow("", dag("name: a, template: hit, depends: a")):                "cycle",
		workflow("", steps("{name: a, template: hit, withParam: one}")):        "expected a JSON list",
		workflow("", "{name: main, suspend: {duration: {{workflow.x}} }}"):     "must be in quotes",
		engine("pod-delete", "app=a", "TOTAL_CHAOS_DURATION=-5"):               `TOTAL_CHAOS_DURATION: expected a time`,
		engine("pod-cpu-hog", "app=a", "CPU_CORES=many"):                       `CPU_CORES: expected a number`,
		meshObject("PodChaos", "action: pod-kill, mode: fixed"):                `needs a "value"`,
		meshObject("PodChaos", "selector: app=a"):                              "selector: expected an object",
		meshObject("PodChaos", "selector: {labelSelectors: [{app: a}]}"):       "labelSelectors: expected an object",
		meshObject("Workflow", "entry: e, templates: [{name: e}]"):             `no "templateType"`,
		meshObject("Schedule", "schedule: soon, type: PodChaos, podChaos: {}"): "not a cron expression",
		"{kind: Workflow, spec: {workflowTemplateRef: {name: lib}}}":           "give its file too",
	} {
		if got := refusal(t, text); !strings.Contains(got, want) {
			t.Errorf("%q does not say %q", got, want)
		}
	}
}

// Whatever is read must make a valid model, unless a selector matches nothing or a limit is passed.
func checkReplay(t *testing.T, text string) {
	timeline, err := argo.Read(argo.Options{}, model.File{Path: "w.yaml", Data: []byte(text)})
	if err != nil {
		return
	}
	if err := timeline.Apply(load(t, shop, 1), nil); err != nil && !strings.Contains(err.Error(), " matches ") && !strings.Contains(err.Error(), "the limit of") {
		t.Fatal(err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(workflow("onExit: rest", dag(hit("a", "api")+", withSequence: {count: 2}, when: '{{item}} < 1'", "name: b, template: fail, depends: 'a.Succeeded || !a'")))
	f.Add(engine("pod-delete", "app in (api,db)", "CHAOS_INTERVAL=5-9", "RANDOMNESS=true", "SEQUENCE=serial", "PODS_AFFECTED_PERC=50"))
	f.Add(probed(engine("pod-network-latency", "app=api", "JITTER=5", "DESTINATION_HOSTS=db"), "Edge"))
	f.Add(meshObject("Schedule", "schedule: '*/2 * * * *', type: NetworkChaos, networkChaos: {action: netem, mode: fixed-percent, value: 50, duration: 9s, "+
		"selector: {labelSelectors: {app: api}}, delay: {latency: 1s}, loss: {loss: 5}, direction: both, target: {mode: one, selector: {pods: {n: [db-0]}}}}"))
	f.Add(meshObject("Workflow", "entry: e, templates: [{name: e, templateType: Serial, deadline: 1m, children: [s]}, {name: s, templateType: StatusCheck, statusCheck: {http: {url: web}}}]"))
	f.Add("{apiVersion: chaos-mesh.org/v1alpha1, spec: {}}")
	f.Fuzz(checkReplay)
}

func FuzzScript(f *testing.F) {
	f.Add("x=(1 2); for i in ${x[@]}; do sleep $((i*2))m & done; wait; cat <<-E | sed s/a/api/ | kubectl apply -f -\n\t$(cat /tmp/e.yaml)\nE")
	f.Add(`until [[ -n $a && $b = c ]]; do timeout 3 kubectl scale deploy/api --replicas=9; case $a in *) break;; esac; done; printf '%d' 1 > f`)
	f.Add(`f() { test 1 -lt 2 -a x; kubectl delete po -lapp=db; }; f || exit; kubectl drain n1; sh -ec 'seq 3 -1 1'`)
	f.Add(`trap 'kubectl delete -f /tmp/e.yaml' EXIT; sed -i -E 's/(a)/&\1/g' /tmp/e.yaml; kubectl get po -lapp=db | xargs -I % kubectl delete %; echo -ne "$(expr 1 + 2)\n"`)
	f.Fuzz(func(t *testing.T, source string) { checkReplay(t, script(source)) })
}
