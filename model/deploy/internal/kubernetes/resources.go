package kubernetes

import (
	"cmp"
	"math"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/doc"
)

// resources are those of a pod. The limits are the main container's, which does the work that a model knows.
type resources struct {
	limit, memory *doc.Node
	// memoryRequest is the sum over all containers, in bytes.
	memoryRequest float64
	// requests has the CPU of each container, the main one first.
	requests []request
}

// A request has no cores if its container states none.
type request struct {
	container string
	cores     *doc.Node
}

func (r *resources) addContainer(container keys.Value, isMain bool) {
	v := container.Get("resources")
	limits, requests := v.Get("limits"), v.Get("requests")
	limits.Skip("ephemeral-storage")
	requests.Skip("ephemeral-storage", "memory")
	limit := keys.Positive(limits.Get("cpu").Quantity())
	own := request{container.Get("name").Text(), keys.Positive(cmp.Or(requests.Get("cpu").Quantity(), limit))}
	if limit != nil && keys.Float(own.cores) > keys.Float(limit) {
		requests.Get("cpu").Refuse("Kubernetes refuses a request above the limit")
	}
	bytes := keys.Positive(limits.Get("memory").Quantity())
	if bytes != nil && keys.Float(requests.Get("memory").Quantity()) > keys.Float(bytes) {
		requests.Get("memory").Refuse("Kubernetes refuses a request above the limit")
	}
	r.memoryRequest += keys.Float(cmp.Or(requests.Get("memory").Quantity(), bytes))
	if !isMain {
		limits.Unread()
		r.requests = append(r.requests, own)
		return
	}
	r.limit, r.requests = limit, slices.Insert(r.requests, 0, own)
	if bytes != nil {
		r.memory = keys.NumberAt(bytes, keys.Float(bytes)/doc.Mebibyte)
	}
}

// Memory returns the main container's limit in megabytes, or nil.
func (w *Workload) Memory() *doc.Node { return w.memory }

// Requests returns the cores and the bytes that a pod needs free on its node.
func (w *Workload) Requests() [2]float64 { return [2]float64{keys.Float(w.request()), w.memoryRequest} }

// addInjected adds the request of a sidecar that Istio will put into the pod.
func (w *Workload) addInjected(annotations keys.Value) {
	const name, standard = "istio-proxy", 0.1
	if w.Sidecar != nil && !slices.ContainsFunc(w.requests, func(r request) bool { return r.container == name }) {
		cores := cmp.Or(annotations.Get("sidecar.istio.io/proxyCPU").Quantity(), keys.NumberAt(w.Sidecar, standard))
		w.requests = append(w.requests, request{name, cores})
	}
}

// request returns the sum over all containers, or nil.
func (r *resources) request() *doc.Node {
	var place *doc.Node
	var sum float64
	for _, own := range r.requests {
		place, sum = cmp.Or(place, own.cores), sum+keys.Float(own.cores)
	}
	if place == nil {
		return nil
	}
	return keys.NumberAt(place, sum)
}

// coreSize returns how much of a real core one of a service's cores is. That is 1, but for a model imported before
// limits were quotas: its limit is its cores times their capacity in millicores, and it has no "cpu".
func coreSize(service *doc.Node) (size float64, holdsLimit bool) {
	const millicores = 1000
	capacity := keys.Float(service.Get("capacity"))
	has := func(key string) bool { return service.Get(key) != nil }
	if has("cpu") || has("probes") || has("workload") || !has("cores") || !has("scheduler") ||
		!has("grace") || capacity <= 0 || capacity > millicores {
		return 1, false
	}
	return capacity / millicores, true
}

func scaled(cores *doc.Node, size float64) *doc.Node {
	if cores == nil {
		return nil
	}
	return keys.NumberAt(cores, keys.Float(cores)/size)
}

// layResources changes neither the capacity nor what an instance uses when idle, which were measured.
func (l *laying) layResources(r *resources) {
	cpu := l.service.Get("cpu").Clone()
	if !cpu.IsSet() {
		cpu = cmp.Or(r.limit, r.request(), l.service).New(doc.Map)
	}
	before := float64(keys.Decode[model.Cores](cpu.Get("limit")))
	if l.holdsLimit {
		before = keys.Float(l.service.Get("cores"))
	}
	limit := scaled(r.limit, l.coreSize)
	if limit != nil && keys.Float(limit) < 0.001 { // the least quota
		limit = keys.NumberAt(limit, 0.001)
	}
	keys.Replace(cpu, "limit", limit)
	keys.Replace(cpu, "request", scaled(r.request(), l.coreSize))
	if cpu.Items == nil || cpu.Get("request", "limit", "idle") == nil {
		cpu = nil
	}
	keys.Replace(l.service, "cpu", cpu)
	l.moveCores(before, limit, cpu.Get("request"))
	if r.memory == nil {
		l.service.Take("memory")
	}
	keys.Put(l.service, "memory.limit", r.memory)
}

// moveCores gives a service the threads to use a greater limit, unless it had fewer than its old limit allowed or had
// no limit: those are what its code can use. A lower limit is a smaller quota for as many threads.
func (l *laying) moveCores(limitBefore float64, limit, request *doc.Node) {
	written, room := l.service.Get("cores"), cmp.Or(limit, request)
	cores, needed := max(keys.Float(written), 1), math.Ceil(keys.Float(room)-1e-9)
	switch follows := limitBefore > 0 && cores >= math.Ceil(limitBefore); {
	case l.IsMiSim4: // its capacity is divided by its cores
	case !written.IsSet():
		if most := max(needed, math.Ceil(limitBefore)); most > max(math.Ceil(keys.Float(limit)), 1) {
			keys.Put(l.service, "cores", keys.NumberAt(cmp.Or(room, l.service), most))
		}
	case needed <= cores:
	case follows:
		keys.Put(l.service, "cores", keys.NumberAt(room, needed))
	case limit != nil:
		l.Notes.Add(limit, `these limits are above the "cores" of their service, which cannot use more`, l.name())
	}
}
