package flink

import (
	"fmt"
	"strings"

	"github.com/misim/misim/model/internal/doc"
)

// unsupported lists what a v1 scenario asks for that the protocol's rules cannot decide. It reads
// the bare tree: such scenarios tend to need parameters and keys that only a real run has a use for.
func unsupported(root *doc.Node) []string {
	var found []string
	add := func(where, what string) {
		if what != "" {
			found = append(found, where+": "+what)
		}
	}
	var walk func(phase string, steps *doc.Node)
	walk = func(phase string, steps *doc.Node) {
		for i, step := range steps.Elements() {
			add(place(phase, i), undecidableStep(root, step))
			walk(place(phase, i), step.Get("loop").Get("steps"))
		}
	}
	for _, phase := range root.Get("phases").Elements() {
		walk(phase.Get("name").String(), phase.Get("steps"))
	}
	for _, check := range root.Get("terminal_validations").Elements() {
		add("terminal_validations", undecidableCheck(check))
	}
	for _, cluster := range clusters(root) {
		for _, topic := range cluster.Get("topics").Elements() {
			if mode := topic.Get("input_source").Get("mode"); is(mode, "file") || is(mode, "custom") {
				add("topic "+topic.Get("name").String(), "an input_source of mode "+mode.Text+" has ids that only a real run learns")
			}
		}
	}
	return found
}

func clusters(root *doc.Node) []*doc.Node {
	if n := root.Get("setup").Get("kafka").Get("clusters"); n != nil {
		return n.Items
	}
	return nil
}

func undecidableStep(root, step *doc.Node) string {
	network, leader := step.Get("network_fault"), step.Get("leader_fault")
	api, failure := network.Get("match").Get("api"), network.Get("fault").Get("error").String()
	_, knownFailure := severityOf(failure)
	switch {
	case step.Get("checkpoint_storage_fault") != nil:
		return "checkpoint_storage_fault depends on how a state backend writes its files"
	case is(step.Get("packet_fault").Get("mode"), "loss"):
		return "packet_fault with mode loss depends on TCP"
	case is(step.Get("await").Get("condition").Get("type"), "log-marker"):
		return "await of a log-marker needs Flink's logs"
	case leader.Get("token_fault", "recovery_barrier").IsSet():
		return "leader_fault with a " + leader.Get("token_fault", "recovery_barrier").Key + " needs Flink's delegation tokens"
	case is(api, "fetch"), is(api, "metadata"):
		return "network_fault on " + api.Text + " depends on what the Kafka client has cached"
	case failure != "" && !knownFailure && !strings.Contains(failure, "${"):
		return fmt.Sprintf("network_fault with the error %q has no rule here", failure)
	case step.Get("restore").Get("from").Get("path").IsSet():
		return "restore from a path needs state that was written elsewhere"
	case isNewImage(root, step.Get("restart")):
		return "restart with a new image depends on two builds"
	}
	return undecidableCheck(step.Get("validate"))
}

func isNewImage(root, restart *doc.Node) bool {
	running := root.Get("setup").Get("flink")
	if all := clusters(root); is(restart.Get("component"), "kafka") && len(all) > 0 {
		running = all[0]
	}
	return restart.Get("image").IsSet() && restart.Get("image").Text != running.Get("image").String()
}

func undecidableCheck(check *doc.Node) string {
	switch kind := check.Get("type"); {
	case is(kind, "kafka.state-prefix"):
		return "kafka.state-prefix needs the contents of keyed state"
	case is(kind, "flink.log-match"):
		return "flink.log-match needs Flink's logs"
	case is(kind, "custom"):
		return "a custom validator is a program of its own"
	}
	return ""
}
