package sim_test

import (
	"strings"
	"testing"
)

func TestARecoveryIsNotAskedOfOneFaultWhileAnotherLasts(t *testing.T) {
	const (
		db    = "{microservice: db, kind: "
		brief = db + "errors, time: 20, duration: 10}"
		// This breaker opens only when nearly all calls fail, and stays open for the rest of the run.
		stuck = "circuitBreaker: {errorThresholdPercentage: 0.9, rollingWindow: 5, sleepWindow: 1000}"
	)
	for _, c := range []struct{ name, policy, faults, want, unwanted string }{
		{"it was as bad before", "", db + "errors, time: 0, rate: 0.5}, " + brief,
			"did not recover: after the 50 % errors on db began at 0 s", "ended at 30 s"},
		{"the other's end is no mending", "", db + "errors, time: 0, rate: 0.5}, " + db + "errors, time: 40, duration: 20}",
			"did not recover: after the 50 % errors on db began at 0 s", "too soon"},
		{"it is an event", "", db + "kill, time: 10}, {microservice: app, kind: latency, time: 20, duration: 10, delay: 1ms}",
			"did not recover: after the kill of db at 10 s, 0 % of requests succeeded", "ended at 30 s"},
		{"it was never alone", "", brief + ", " + db + "kill, time: 25}",
			"ended at 30 s, with the kill of db still in force, 0 % of requests succeeded", "after the kill"},
		{"it did less harm alone", stuck, db + "errors, time: 0, rate: 0.2}, " + brief,
			"ended at 30 s, with the 20 % errors on db still in force, 0 % of requests succeeded", "began at 0 s"},
		{"it did no harm alone", stuck, db + "latency, time: 5, delay: 1us}, " + brief,
			"did not recover: after the 100 % errors on db ended at 30 s, 0 % of requests succeeded", "latency"},
		{"the next begins as it ends", "", brief + ", " + db + "errors, time: 30, duration: 5}",
			"as soon as the 100 % errors on db ended at 35 s", "ended at 30 s"},
	} {
		var said string
		for _, f := range simulate(t, pair("demand: 1ms", c.policy), "100", steady("100")+"faults: ["+c.faults+"]").Findings {
			said += f.Text + "\n"
		}
		if !strings.Contains(said, c.want) || strings.Contains(said, c.unwanted) {
			t.Errorf("%s: want %q and not %q in\n%s", c.name, c.want, c.unwanted, said)
		}
	}
}
