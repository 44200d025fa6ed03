package kubernetes

import (
	"cmp"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/calls"
	"github.com/misim/misim/model/internal/doc"
)

type probe struct {
	key      string
	settings *doc.Node
	// path is what it asks for, or nil.
	path *doc.Node
}

const grpcHealth = "/grpc.health.v1.Health/Check"

var localURL = lazy.Regexp(`(?:localhost|127\.0\.0\.1)(?::\d+)?(/[\w./-]*)`)

func readProbes(container keys.Value) (probes []probe) {
	for _, key := range []string{"readiness", "liveness", "startup"} {
		v := container.Get(key + "Probe")
		if !v.IsSet() {
			continue
		}
		p := probe{key: key, settings: v.Object()}
		for _, names := range [][2]string{
			{"period", "periodSeconds"}, {"timeout", "timeoutSeconds"}, {"failures", "failureThreshold"},
			{"successes", "successThreshold"}, {"delay", "initialDelaySeconds"},
		} {
			keys.Put(p.settings, names[0], keys.Positive(v.Get(names[1]).Count()))
		}
		v.Skip("httpGet", "grpc", "tcpSocket", "exec")
		path, command := v.Get("httpGet", "path"), v.Get("exec", "command")
		switch url := localURL().FindStringSubmatch(commandLine(command)); {
		case v.Get("httpGet").IsSet():
			text, _, _ := strings.Cut(path.Text(), "?")
			p.path = path.Word("/" + strings.TrimPrefix(text, "/"))
		case v.Get("grpc").IsSet(), strings.Contains(doc.Fold(commandLine(command)), "grpchealthprobe"):
			p.path = v.Word(grpcHealth)
		case v.Get("tcpSocket").IsSet():
			keys.Put(p.settings, "tcp", v.Get("tcpSocket").Word("true"))
		case url != nil:
			p.path = command.Word(url[1])
		}
		probes = append(probes, p)
	}
	return probes
}

func commandLine(command keys.Value) string { return strings.Join(command.Texts(), " ") }

// operationOf returns the name of the service's operation that answers the probe, or nil for the plain handler.
func (p probe) operationOf(service *doc.Node) *doc.Node {
	if p.path == nil {
		return nil
	}
	paths := []string{p.path.Text}
	if p.path.Text == grpcHealth {
		paths = append(paths, "/Health/Check", "/health", "/Check")
	}
	for _, path := range paths {
		for _, operation := range service.Get("operations").Elements() {
			e := route.EndpointOf(calls.Name(operation))
			if strings.EqualFold(e.Path, path) && (e.Protocol != route.HTTP || cmp.Or(e.Method, "GET") == "GET") {
				return p.path.NewScalar(calls.Name(operation))
			}
		}
	}
	return nil
}

// layProbes writes an empty object for a pod without any, which gets calls while it starts.
func (l *laying) layProbes(w *Workload) {
	probes := w.Object.New(doc.Map)
	for _, p := range w.probes {
		keys.Put(probes, p.key, p.settings)
		keys.Put(probes, p.key+".operation", p.operationOf(l.service))
		keys.Put(probes, p.key+".priority", l.service.Get("probes").Get(p.key).Get("priority"))
	}
	keys.Put(l.service, "probes", probes)
}
