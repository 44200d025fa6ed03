package kubernetes

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A Workload is a set of identical pods.
type Workload struct {
	*kube.Workload
	// Sidecar is where the pods are given Istio's sidecar, and nil if nothing does that.
	Sidecar *doc.Node
	// OptsOut says that they refuse one.
	OptsOut bool
	// Handlers are what the probes ask.
	Handlers []Handler
	// Main is the main container as it is written, or nil.
	Main *doc.Node
	// Needs are the objects without which the pods do not start.
	Needs []Need

	// settings holds the keys of a service that follow from the workload alone.
	settings *doc.Node
	replicas *doc.Node
	resources
	probes    []probe
	ports     map[string]string // the number of each that the containers declare, by its number and by its name
	placement placement
}

func (m *Manifests) readWorkload(r *keys.Reader, source *kube.Workload) *Workload {
	root := Open(r, source.Object)
	w := &Workload{Workload: source, settings: root.Object(), replicas: root.Is(float64(source.Replicas))}
	w.ports = map[string]string{}
	template := root // a listed pod is its own
	if spec := root.Get("spec"); spec.Get("template").IsSet() {
		template, w.replicas = spec.Get("template"), spec.Get("replicas").Is(float64(source.Replicas))
		noteAnnotations(r, source.Object, template.Node().Get("metadata"))
		spec.Skip("selector", "revisionHistoryLimit", "progressDeadlineSeconds", "serviceName", "volumeClaimTemplates",
			"persistentVolumeClaimRetentionPolicy", "podManagementPolicy", "ordinals")
		if selector := spec.Get("selector"); !matches(readSelector(selector), w.Labels) {
			selector.Refuse("Kubernetes refuses a selector that does not match the labels of the template")
		}
		keys.Put(w.settings, "strategy", readStrategy(spec, source.Kind))
	}
	template.Skip("metadata")
	if kind := source.ModelKind(); kind != "" {
		keys.Put(w.settings, "workload", root.Word(kind))
	}
	m.readInjection(w, template.Get("metadata"))
	pod := template.Get("spec")
	pod.Skip("volumes", "serviceAccount", "serviceAccountName", "automountServiceAccountToken", "securityContext",
		"imagePullSecrets", "dnsPolicy", "dnsConfig", "hostAliases", "enableServiceLinks", "restartPolicy", "hostname",
		"subdomain", "schedulerName", "shareProcessNamespace", "hostNetwork", "hostPID", "os", "nodeName")
	grace := pod.Get("terminationGracePeriodSeconds")
	keys.Put(w.settings, "grace", cmp.Or(grace.Count(), grace.Is(30)))
	w.readContainers(pod)
	w.addInjected(template.Get("metadata", "annotations"))
	w.placement, w.Needs = readPlacement(pod), needsOf(pod.Node())
	return w
}

func (m *Manifests) readInjection(w *Workload, metadata keys.Value) {
	const key = "sidecar.istio.io/inject"
	isMeshed := func(namespace string) bool { return kube.SameNamespace(namespace, w.Namespace) }
	isProxy := func(c kube.Container) bool { return c.Name == "istio-proxy" }
	switch asked := cmp.Or(w.Labels[key], w.Annotations[key]); {
	case asked == "false":
		w.OptsOut = true
	case asked == "true", w.Labels["istio.io/rev"] != "", slices.ContainsFunc(m.meshed, isMeshed),
		slices.ContainsFunc(w.Containers, isProxy):
		w.Sidecar = metadata.Place()
	}
}

func (w *Workload) readContainers(pod keys.Value) {
	containers := pod.Get("containers").Items()
	main := slices.IndexFunc(containers, func(c keys.Value) bool {
		return len(w.Containers) > 0 && c.Get("name").Node().String() == w.Containers[0].Name
	})
	for _, c := range pod.Get("initContainers").Items() {
		if c.Get("restartPolicy").Text() == "Always" { // a sidecar
			containers = append(containers, c)
		} else {
			c.Unread()
		}
	}
	for i, c := range containers {
		c.Skip("name", "image", "imagePullPolicy", "ports", "command", "args", "env", "envFrom", "volumeMounts",
			"securityContext", "workingDir", "terminationMessagePath", "terminationMessagePolicy", "stdin", "tty")
		w.addContainer(c, i == main)
		w.addPorts(c)
		for _, variable := range c.Get("env").Items() {
			if name := variable.Node().Get("name").String(); bearing().MatchString(name) {
				variable.NoteAs("environment variables are not read", name)
			}
		}
	}
	if main >= 0 {
		w.Main = containers[main].Node()
		w.probes, w.Handlers = readProbes(containers[main]), readHandlers(containers[main])
		keys.Put(w.settings, "preStop", readPreStop(containers[main].Get("lifecycle", "preStop")))
	}
}

var sleep = lazy.Regexp(`\bsleep\s+(\d+(?:\.\d+)?)s?\b`)

func readPreStop(v keys.Value) *doc.Node {
	if seconds := v.Get("sleep", "seconds").Count(); seconds != nil {
		return seconds
	}
	command := v.Get("exec", "command")
	if m := sleep().FindStringSubmatch(commandLine(command)); m != nil {
		return command.Word(m[1])
	}
	v.Unread()
	return nil
}

func readStrategy(spec keys.Value, kind string) *doc.Node {
	v := spec.First("strategy", "updateStrategy")
	strategy, bounds := v.Object(), v.Get("rollingUpdate")
	keys.Put(strategy, "maxSurge", portion(bounds.Get("maxSurge")))
	keys.Put(strategy, "maxUnavailable", portion(bounds.Get("maxUnavailable")))
	if partition := bounds.Get("partition"); keys.Float(partition.Count()) > 0 {
		partition.Unread()
	}
	switch word := v.Get("type"); {
	case word.Text() == "Recreate":
		strategy.Items = nil
		keys.Put(strategy, "kind", word.Word(model.Recreate))
	case word.IsSet() && word.Text() != "RollingUpdate":
		word.Unread()
	case kind == model.DaemonSet, kind == model.StatefulSet && strategy.Items != nil: // neither has a surge unasked
		keys.Put(strategy, "maxSurge", cmp.Or(strategy.Get("maxSurge"), v.Is(0)))
		keys.Put(strategy, "maxUnavailable", cmp.Or(strategy.Get("maxUnavailable"), v.Is(1)))
	}
	keys.Put(strategy, "minReady", keys.Positive(spec.Get("minReadySeconds").Count()))
	if strategy.Items == nil {
		return nil
	}
	return strategy
}

// portion reads a number of pods or a percentage.
func portion(v keys.Value) *doc.Node {
	if !v.IsSet() {
		return nil
	}
	if new(model.Portion).UnmarshalText([]byte(v.Text())) != nil {
		v.Refuse(`expected a number of pods or a percentage such as "25%"`)
	}
	return v.Word(v.Text())
}

// Program returns the main container's image without its registry, folders and tag.
func (w *Workload) Program() string {
	name, _, _ := strings.Cut(path.Base(w.Main.Get("image").String()), ":")
	return strings.TrimSuffix(name, "@sha256")
}
