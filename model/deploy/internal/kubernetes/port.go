package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/doc"
)

// A Port is one of a Service.
type Port struct {
	Place  *doc.Node
	Number string
	// Target is the number or the name of the pods' port. Any protocol but TCP follows it, as in "53/UDP".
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

// Question returns what a probe asks, without the keys that have their defaults, and with its port as a number.
func (w *Workload) Question(h Handler) *doc.Node {
	question := h.Clone()
	for key, standard := range map[string]string{"scheme": "HTTP", "path": "/", "service": "", "host": ""} {
		if question.Get(key).String() == standard {
			question.Take(key)
		}
	}
	keys.Put(question, "port", h.NewScalar(cmp.Or(w.ports[h.Port], h.Port)))
	return question
}

func readHandlers(container keys.Value) (handlers []Handler) {
	for _, key := range []string{"readinessProbe", "livenessProbe", "startupProbe"} {
		if n := container.Get(key).Node().Get("httpGet", "grpc", "tcpSocket", "exec"); n.IsSet() {
			handlers = append(handlers, Handler{n, n.Get("port").String()})
		}
	}
	return handlers
}

// over returns a port's number or name with the protocol that it declares.
func over(port string, declaration *doc.Node) string {
	if protocol := cmp.Or(declaration.Get("protocol").String(), "TCP"); protocol != "TCP" {
		return port + "/" + protocol
	}
	return port
}

func (w *Workload) addPorts(container keys.Value) {
	for _, port := range container.Node().Get("ports").Elements() {
		number := port.Get("containerPort").String()
		w.ports[over(number, port)], w.ports[over(port.Get("name").String(), port)] = number, number
	}
}

// StrayPort returns the variable that tells the main container to listen at a port, if it declares only others.
func (w *Workload) StrayPort() *doc.Node {
	declared := w.Main.Get("ports").Elements()
	for _, variable := range w.Main.Get("env").Elements() {
		name, value := variable.Get("name").String(), variable.Get("value").String()
		isIt := func(port *doc.Node) bool { return port.Get("containerPort").String() == value }
		if _, isNumber := doc.Number(value); isNumber && (name == "PORT" || name == "SERVER_PORT") &&
			declared != nil && !slices.ContainsFunc(declared, isIt) {
			return variable
		}
	}
	return nil
}

// Declares reports whether a container has a port of some number or name.
func (w *Workload) Declares(port string) bool { return w.ports[port] != "" }

// MayListen reports whether the pods seem to have a port. A name must be declared. A number need not be, so it is
// doubted only if others are.
func (w *Workload) MayListen(port string) bool {
	number, _, _ := strings.Cut(port, "/")
	_, isNumber := doc.Number(number)
	isIstios := port == "15020" || port == "15021" // where a sidecar answers the probes that it has rewritten
	return port == "" || w.Declares(port) || isNumber && len(w.ports) == 0 || isIstios
}
