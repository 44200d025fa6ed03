package kube_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/kube"
)

const manifests = `
kind: Deployment
metadata: {name: shop, labels: {owner: x}}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: shop}, creationTimestamp: null}
    spec:
      containers:
        - name: istio-proxy
        - name: server
          resources: {limits: {cpu: 1500m, memory: 1Gi}}
          readinessProbe: {initialDelaySeconds: 7}
          env:
            - {name: DB_ADDR, value: "db:5432"}
            - {name: CART_ADDR, value: "dns:///cart.prod.svc:80, http://user@pay/x"}
            - {name: LISTEN_ADDR, value: ":8080"}
            - {name: SECRET_ADDR, valueFrom: {secretKeyRef: {name: s}}}
---
kind: ConfigMap
data: {replicas: many}
---
kind: StatefulSet
metadata: {name: db, namespace: data}
spec: {template: {spec: {terminationGracePeriodSeconds: 0}}}
---
kind: HorizontalPodAutoscaler
metadata: {name: h}
spec:
  scaleTargetRef: {kind: Deployment, name: shop}
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {averageUtilization: 60}}}]
`

const podList = `{"kind": "List", "items": [
 {"kind": "Pod", "metadata": {"name": "shop-7d9f-a", "namespace": "prod", "labels": {"pod-template-hash": "7d9f"},
   "ownerReferences": [{"kind": "ReplicaSet", "name": "shop-7d9f"}]}, "spec": {"nodeName": "n1"}, "status": {"phase": "Running"}},
 {"kind": "Pod", "metadata": {"name": "db-0", "namespace": "prod", "ownerReferences": [{"kind": "StatefulSet", "name": "db"}]}},
 {"kind": "Pod", "metadata": {"name": "shop-7d9f-b", "namespace": "prod", "labels": {"pod-template-hash": "7d9f"},
   "ownerReferences": [{"kind": "ReplicaSet", "name": "shop-7d9f"}]}, "status": {"phase": "Pending"}}]}`

func read(t *testing.T, texts ...string) *kube.Cluster {
	t.Helper()
	var files []model.File
	for _, text := range texts {
		files = append(files, model.File{Path: "k.yaml", Data: []byte(text)})
	}
	c, err := kube.Read(files...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func names(pods []kube.Pod) (list []string) {
	for _, p := range pods {
		list = append(list, p.Name)
	}
	return list
}

func TestManifestsGiveLabelsAndTheMainContainersAddresses(t *testing.T) {
	c := read(t, manifests)
	shop := c.Workloads[0]
	equal(t, shop.Labels, map[string]string{"app": "shop"})
	equal(t, shop.Containers[0], kube.Container{
		Name: "server",
		Addresses: []kube.Address{
			{Variable: "DB_ADDR", Host: "db", Port: "5432"}, {Variable: "CART_ADDR", Host: "cart.prod.svc", Port: "80"},
			{Variable: "CART_ADDR", Host: "pay"}, {Variable: "LISTEN_ADDR", Port: "8080"}, {Variable: "SECRET_ADDR"},
		},
	})
}

func TestEachReplicaIsAPodOfItsNamespace(t *testing.T) {
	c := read(t, manifests, manifests)
	equal(t, names(c.Pods("")), []string{"shop-0", "shop-1", "db-0"})
	equal(t, names(c.Pods("prod")), []string{"shop-0", "shop-1"})
}

func TestListedPodsKeepTheirOrderAndNameTheirWorkloads(t *testing.T) {
	c := read(t, podList)
	equal(t, names(c.Pods("prod")), []string{"shop-7d9f-a", "db-0", "shop-7d9f-b"})
	equal(t, c.Pods("")[0].Node, "n1")
	shop := c.Workloads[0]
	equal(t, []any{shop.Kind, shop.Name, shop.Replicas, len(c.Workloads)}, []any{"deployment", "shop", 1, 2})
}

func TestKindsMatchInAnyLetterCase(t *testing.T) {
	loud := strings.NewReplacer("Deployment", "deployment", "StatefulSet", "STATEFULSET", "HorizontalPod", "horizontalpod", `"List"`, `"list"`, `"Pod"`, `"POD"`)
	got, want := read(t, loud.Replace(manifests), loud.Replace(podList)), read(t, manifests, podList)
	equal(t, names(got.Pods("")), names(want.Pods("")))
	equal(t, len(got.Workloads), len(want.Workloads))
}

func TestAddressesMayComeFromConfigMaps(t *testing.T) {
	c := read(t, `{kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, envFrom: [{configMapRef: {name: all}}, {secretRef: {name: s}}],
  env: [{name: B_ADDR, value: "own:80"}, {name: C_ADDR, valueFrom: {configMapKeyRef: {name: all, key: third}}}, {name: LISTEN_ADDR, value: "0.0.0.0:80"},
    {name: D_URL, value: "http://$(B_ADDR)/d"}]}]}}}}`,
		`{kind: ConfigMap, metadata: {name: all}, data: {A_ADDR: "a:80", B_ADDR: "b:80", third: "c:80"}}`)
	equal(t, c.Workloads[0].Containers[0].Addresses, []kube.Address{
		{Variable: "A_ADDR", Host: "a", Port: "80"}, {Variable: "B_ADDR", Host: "own", Port: "80"},
		{Variable: "C_ADDR", Host: "c", Port: "80"}, {Variable: "LISTEN_ADDR"}, {Variable: "D_URL", Host: "own", Port: "80"},
	})
}

func TestAPatchNeverReplacesItsWorkload(t *testing.T) {
	const base = "{kind: Deployment, metadata: {name: web}, spec: {replicas: 3, selector: {}, template: {metadata: {labels: {app: web}}}}}"
	const patch = "{kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, image: new}]}}}}"
	for _, c := range []*kube.Cluster{read(t, base, patch), read(t, patch, base), read(t, base, "{kind: Deployment, metadata: {name: web}, spec: {replicas: 9}}")} {
		equal(t, []int{len(c.Workloads), c.Workloads[0].Replicas, len(c.Warnings)}, []int{1, 3, 1})
	}
}

func TestTheLastOfARepeatedKeyCounts(t *testing.T) {
	c := read(t, "apiVersion: v1\nkind: ConfigMap\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 2, replicas: 3, template: {}}")
	equal(t, c.Workloads[0].Replicas, 3)
	equal(t, c.Warnings.Error(), `k.yaml:1: "apiVersion" is given again on line 3, and only the last counts; is a "---" missing between two objects?
k.yaml:2: "kind" is given again on line 4, and only the last counts
k.yaml:6: "replicas" is given again on line 6, and only the last counts`)
}

func TestEachDocumentMayHaveAByteOrderMark(t *testing.T) {
	for _, joint := range []string{"\n---\n\ufeff", "\n\ufeff---\n"} {
		equal(t, read(t, strings.ReplaceAll(manifests, "\n---\n", joint)), read(t, manifests))
	}
}

func TestAWorkloadOfAnUnknownKindGetsAWarning(t *testing.T) {
	for kind, warnings := range map[string]int{"Deploymnet": 1, "CloneSet": 1, "Job": 0, "Deployment": 0} {
		equal(t, len(read(t, strings.Replace(manifests, "Deployment", kind, 1)).Warnings), warnings)
	}
}

func TestBadManifestsNameTheirLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"{{- if .Values.on }}\n" + manifests: "template of a Helm chart",
		"a: 1":                               "holds no Kubernetes object",
		strings.Replace(manifests, "replicas: 2", "replicas: 2000000", 1): "k.yaml:5: spec.replicas: replicas must be",
	} {
		if _, err := kube.Read(model.File{Path: "k.yaml", Data: []byte(text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRealManifestsGiveEveryDeployment(t *testing.T) {
	for file, want := range map[string]int{"k8s-online-boutique.yaml": 12, "k8s-sock-shop.yaml": 14} {
		c, err := kube.Read(model.File{Path: corpus.Path(t, "argo", file)})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, len(c.Workloads), want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(manifests)
	f.Add(podList)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := kube.Read(model.File{Path: "k.yaml", Data: []byte(text)}); err == nil && len(c.Pods("prod")) > len(c.Pods("")) {
			t.Error("a namespace has more pods than the cluster")
		}
	})
}
