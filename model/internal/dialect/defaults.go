package dialect

import "github.com/misim/misim/model/internal/doc"

// Defaults writes what MiSim 4 does unasked into a normalized architecture, wherever it says nothing else.
func Defaults(architecture *doc.Node) {
	put := func(n *doc.Node, key, value string) {
		if n.Get(key) == nil { // null is an answer: no timeout, no latency
			n.Put(key, n.NewScalar(value))
		}
	}
	put(object(architecture, "network"), "latency", "0.0016+-0.0006")
	put(object(architecture, "policy"), "timeout", "8")
	for _, service := range objects(architecture.Get("microservices")) {
		fill(service, "capacity", "1", "cores", "4", "scheduler", "fifo", "balancer", "random")
	}
}
