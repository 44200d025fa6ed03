package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

// A family is counters that count the same thing.
type family struct {
	counters []string
	// names has the labels that may name the service, or the pod, and namespace the one for its namespace.
	names     []string
	namespace string
	// filter is a label, and the values of it that count. A series without the label counts too.
	filter string
	values []string

	isCPU, isFromSpans bool
}

func istio(reporter string) family {
	return family{
		counters: []string{"istio_requests_total"}, names: []string{"destination_workload", "destination_service_name"},
		namespace: "destination_workload_namespace", filter: "reporter", values: []string{reporter},
	}
}

// families has the best source of call rates first. A mesh reports each call twice, and a span of a client is no call
// into its service.
var families = []family{
	istio("destination"), istio("waypoint"), istio("source"),
	{
		counters: []string{"traces_span_metrics_calls_total", "traces_spanmetrics_calls_total", "calls_total"},
		names:    []string{"service_name", "service"}, namespace: "k8s_namespace_name", isFromSpans: true,
		filter: "span_kind", values: []string{"SPAN_KIND_SERVER", "SPAN_KIND_CONSUMER"},
	},
	{counters: []string{"traces_service_graph_request_total"}, names: []string{"server"}, isFromSpans: true},
	{
		counters: []string{"container_cpu_usage_seconds_total"}, names: []string{"pod", "pod_name"},
		namespace: "namespace", isCPU: true,
	},
}

func allCounters() (counters []string) {
	for _, f := range families {
		counters = append(counters, f.counters...)
	}
	return slices.Compact(counters)
}

// query asks for the rate of one of its counters, with no more labels than are needed.
func (f *family) query(counter string) string {
	by := slices.Clone(f.names)
	if f.namespace != "" {
		by = append(by, f.namespace)
	}
	combine := "sum"
	switch {
	case f.isCPU: // two jobs may scrape one container
		combine, by = "max", append(by, "container", "container_name")
	case f.filter != "":
		counter += "{" + f.filter + `=~"` + strings.Join(f.values, "|") + `|"}`
	}
	return combine + " by (" + strings.Join(by, ", ") + ") (rate(" + counter + "[" + rateWindow.String() + "]))"
}

// An identity tells a series from all others, so that one which is read twice counts once.
type identity struct {
	family int
	// name is that of the service or the workload, and rest the other labels that matter.
	name, namespace, pod, rest string
}

func (id identity) compare(other identity) int {
	return cmp.Or(cmp.Compare(id.family, other.family), cmp.Compare(id.name, other.name),
		cmp.Compare(id.pod, other.pod), cmp.Compare(id.rest, other.rest))
}

// familyOf tells what a series holds, or returns -1. A rate has lost its counter's name, and is known by its labels.
func familyOf(labels *doc.Node) int {
	counter := labels.Get("__name__").String()
	isOfContainer := labels.Get("container", "pod") != nil && labels.Get("span_kind", "span_name") == nil
	return slices.IndexFunc(families, func(f family) bool {
		names := f.names
		if counter == "" && isOfContainer { // whose "service" is the one that was scraped
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "service" })
		}
		value := labels.Get(f.filter).String()
		return (counter == "" || slices.Contains(f.counters, counter)) && labels.Get(names...) != nil &&
			(f.filter != "reporter" || value == "" || slices.Contains(f.values, value))
	})
}

// podSuffix matches what controllers add to a workload's name, in an alphabet without vowels.
var podSuffix = lazy.Regexp(`(-[bcdfghj-np-tv-xz24-9]{6,10})?-[bcdfghj-np-tv-xz24-9]{5}$|-\d+$`)

// identify reports whether a series of a family counts, and as what.
func identify(index int, labels *doc.Node) (id identity, counts bool) {
	f := &families[index]
	id = identity{family: index, namespace: labels.Get(f.namespace).String()}
	for _, label := range f.names {
		if name := labels.Get(label).String(); name != "unknown" {
			id.name = cmp.Or(id.name, name)
		}
	}
	if id.namespace == "unknown" {
		id.namespace = ""
	}
	if f.isCPU {
		id.pod, id.name = id.name, podSuffix().ReplaceAllString(id.name, "")
		id.rest = labels.Get("container", "container_name").String()
		return id, id.name != "" && id.rest != "POD" && !kube.IsSidecar(id.rest)
	}
	var rest []string
	for _, label := range labels.Items {
		rest = append(rest, label.Key+"="+label.Text)
	}
	slices.Sort(rest)
	id.rest = strings.Join(rest, "\x00")
	value := labels.Get(f.filter).String()
	return id, id.name != "" && (value == "" || slices.Contains(f.values, value))
}

// isPodSum reports whether a series is the CPU of a whole pod, and not of one of its containers.
func (id identity) isPodSum() bool { return families[id.family].isCPU && id.rest == "" }
