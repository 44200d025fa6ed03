package sim_test

import "testing"

// The kill of front cancels its call to mid, and then that to back, whose worker goes to the second request. The call
// which that one makes to store takes the memory of the one to mid.
func TestAKillSparesACallThatItLetsBegin(t *testing.T) {
	const architecture = `zones: [a, b]
microservices:
- {name: front, zones: [a], operations: [{name: op, dependencies: [{service: back, operation: hold}, {service: mid}]}]}
- {name: mid, zones: [a], operations: [{name: op, delay: 9}]}
- {name: back, zones: [b], workers: 1, queue: 9, operations: [{name: hold, delay: 9}, {name: op, dependencies: [{service: store}]}]}
- {name: store, zones: [b], operations: [{name: op, delay: 1}]}
`
	r := simulate(t, architecture, "10", `generators:
- {operation: front.op, interval: 100, timeout: 20, propagate: true}
- {operation: back.op, interval: 100, start: 1}
faults: [{kind: kill, zone: a, time: 2}]`)
	equal(t, "the failures outside the zone", r.Entries["back.op"].Failed, 0)
	equal(t, "the successes", r.Entries["back.op"].Succeeded, 1)
}
