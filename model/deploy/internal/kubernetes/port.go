package kubernetes

import (
	"slices"

	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/doc"
)

// A Port is one of a Service.
type Port struct {
	Place  *doc.Node
	Number string
	// Target is the number or the name of the pods' port.
	Target string
}

// Serves reports whether a call to a port gets through. It is taken to if either side does not say.
func (s *Service) Serves(number string) bool {
	return number == "" || s.IsHeadless || s.Ports == nil ||
		slices.ContainsFunc(s.Ports, func(p Port) bool { return p.Number == number })
}

// A Handler is what a probe asks: its "httpGet", "grpc", "tcpSocket" or "exec".
type Handler struct {
	*doc.Node
	// Port is a number, a name, or "".
	Port string
}

func readHandlers(container keys.Value) (handlers []Handler) {
	for _, key := range []string{"readinessProbe", "livenessProbe", "startupProbe"} {
		if n := container.Get(key).Node().Get("httpGet", "grpc", "tcpSocket", "exec"); n.IsSet() {
			handlers = append(handlers, Handler{n, n.Get("port").String()})
		}
	}
	return handlers
}

func (w *Workload) addPorts(container keys.Value) {
	for _, port := range container.Node().Get("ports").Elements() {
		w.ports = append(w.ports, port.Get("containerPort").String(), port.Get("name").String())
	}
}

// MayListen reports whether the pods seem to have a port. A name must be declared. A number need not be, so it is
// doubted only if others are.
func (w *Workload) MayListen(port string) bool {
	_, isNumber := doc.Number(port)
	isIstios := port == "15020" || port == "15021" // where a sidecar answers the probes that it has rewritten
	return port == "" || slices.Contains(w.ports, port) || isNumber && w.ports == nil || isIstios
}
