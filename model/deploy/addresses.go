package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/kube"
)

// An address is one among the variables of a workload.
type address struct {
	kube.Address
	// to is the Service that answers there, or nil.
	to      *kubernetes.Service
	isLocal bool // to the cluster
}

func (l *layer) addressesOf(w *kubernetes.Workload) (all []address) {
	for _, c := range w.Containers {
		for _, a := range c.Addresses {
			found := address{Address: a}
			if a.Host != "" {
				found.to, found.isLocal = l.serviceFor(route.Host{Name: a.Host, Namespace: w.Namespace}, a.Port)
			}
			all = append(all, found)
		}
	}
	return all
}

// serviceFor returns the Service that answers at a host and a port, or nil, and whether the host is of the cluster.
// It follows an ExternalName that leads to another Service of the files.
func (l *layer) serviceFor(h route.Host, port string) (_ *kubernetes.Service, isLocal bool) {
	k, isLocal := l.serviceNamed(h, port)
	if k == nil || k.Alias == "" {
		return k, isLocal
	}
	other, _ := l.serviceNamed(route.Host{Name: k.Alias, Namespace: k.Namespace}, port)
	return cmp.Or(other, k), isLocal
}

func (l *layer) serviceNamed(h route.Host, port string) (_ *kubernetes.Service, isLocal bool) {
	name, namespace, isLocal := local(h)
	if strings.Contains(namespace, "$(") { // nearly always the pod's own, from the downward API
		namespace = h.Namespace
	}
	for _, k := range l.manifests.ServicesLike(name) {
		if isLocal && k.Name == name && kube.SameNamespace(k.Namespace, namespace) && k.Serves(port) {
			return k, true
		}
	}
	return nil, isLocal
}

// checkAddress passes over files without any Service, which are not meant to show how calls travel.
func (l *layer) checkAddress(caller, callee *service) {
	if callee.behind == nil || l.manifests.Services == nil {
		return
	}
	ways := l.manifests.ServicesOf(callee.name, callee.behind)
	if ways == nil {
		if w := callee.behind[0]; w.Kind != "service" && l.manifests.ServicesLike(callee.name) == nil { // Knative's
			l.addGap(w.Object, callee.name+" Service", "no Service selects the pods of "+w.Name+", which gets calls")
		}
		return
	}
	for _, w := range caller.behind {
		var isReached, isAstray bool
		for _, a := range l.addressesOf(w) {
			reaches, isMeant := slices.Contains(ways, a.to), kube.Stem(a.Subject()) == kube.Stem(callee.name)
			if isMeant && !reaches && l.isModelled(a.to) {
				l.addGap(w.Object, callee.name+" address",
					fmt.Sprintf("%s of %s leads to Service %s", a.Variable, w.Name, a.to.Name))
			}
			isReached, isAstray = isReached || reaches, isAstray || a.isLocal && a.to == nil && (isMeant || a.IsAddr())
		}
		if isAstray && !isReached {
			l.addGap(w.Object, callee.name+" address",
				fmt.Sprintf("no variable of %s has the name and a port of Service %s", w.Name, ways[0].Name))
		}
	}
}

// isModelled reports whether a Service, which may be nil, selects the pods of one of the model's services.
func (l *layer) isModelled(k *kubernetes.Service) bool {
	hasService := func(w *kubernetes.Workload) bool { return l.byWorkload[w] != nil }
	return k != nil && slices.ContainsFunc(k.Selected, hasService)
}

// addressesTo returns all of a caller's addresses, and those that lead to a callee.
func (l *layer) addressesTo(caller, callee *service) (all, reaching []address) {
	ways := l.manifests.ServicesOf(callee.name, callee.behind)
	for _, w := range caller.behind {
		all = append(all, l.addressesOf(w)...)
	}
	return all, slices.DeleteFunc(slices.Clone(all), func(a address) bool { return !slices.Contains(ways, a.to) })
}

// addressChanges finds the variables that led to a callee on the base, and no longer surely do. One may be renamed.
func (l *layer) addressChanges(base *layer) (gaps []Gap) {
	for _, pair := range l.pairs {
		caller, callee := pair[0], pair[1]
		if caller.behind == nil || base.byName[caller.name] == nil || base.byName[callee.name] == nil {
			continue
		}
		all, reaching := l.addressesTo(caller, callee)
		_, before := base.addressesTo(base.byName[caller.name], base.byName[callee.name])
		for _, old := range before {
			isIt := func(a address) bool { return a.Variable == old.Variable }
			var what string
			switch i := slices.IndexFunc(reaching, isIt); {
			case i < 0 && (len(reaching) == 0 || slices.ContainsFunc(all, isIt)):
				what = " no longer leads to " + callee.name
			case i >= 0 && reaching[i].assumes() != "" && reaching[i].assumes() != old.assumes():
				what = " names another namespace, and the files do not say that " + callee.name + " is in it"
			default:
				continue
			}
			gaps = append(gaps,
				gapAt(caller.behind[0].Object, changed+callee.name+" address", old.Variable+" of "+caller.name+what))
		}
	}
	return gaps
}

// assumes returns the namespace that an address names, if it is not the default and its Service states none.
func (a address) assumes() string {
	_, namespace, _ := local(route.Host{Name: a.Host})
	if a.to.Namespace != "" || namespace == "default" || strings.Contains(namespace, "$(") {
		return ""
	}
	return namespace
}
