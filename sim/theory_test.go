package sim_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/misim/misim/internal/slow"
)

// At a utilisation of 0.8, the mean of n response times in M/M/1 has a relative
// standard deviation of 8.9 / sqrt(n), so 2 % is four of them at 3.2 million. The
// other sizes follow from their queues' variances likewise.

const exponential = "{distribution: exponential, mean: 1}"

func queue(settings, demand string) string {
	return fmt.Sprintf("microservices: [{name: s, capacity: 1, %s, operations: [{name: op, demand: %s}]}]", settings, demand)
}

func poisson(rps float64) string {
	return fmt.Sprintf("request_generators: [{operation: op, rps: %v, arrivals: poisson}]", rps)
}

// erlangC returns the chance of waiting in M/M/c at a utilisation of 0.8.
func erlangC(servers int) float64 {
	const utilization = 0.8
	a, b := float64(servers)*utilization, 1.0
	for k := 1; k <= servers; k++ {
		b = a * b / (float64(k) + a*b)
	}
	return b / (1 - utilization*(1-b))
}

func TestQueuesMatchTheirClosedForms(t *testing.T) {
	slow.Skip(t)
	const twoPoint = "{distribution: empirical, values: [0.2, 6], weights: [25, 4]}" // mean 1, variance 4
	root := 0.5
	for range 200 {
		root = math.Exp(-(1 - root) / 0.8)
	}
	for name, c := range map[string]struct {
		architecture, duration, experiment string
		mean                               float64
	}{
		"M/M/1":        {queue("scheduler: fifo", exponential), "4e6", poisson(0.8), 5},
		"M/M/1 LIFO":   {queue("scheduler: lifo", exponential), "4e6", poisson(0.8), 5},
		"M/M/2":        {queue("scheduler: fifo, cores: 2", exponential), "2e6", poisson(1.6), 1 + erlangC(2)/(2*0.2)},
		"M/M/10":       {queue("scheduler: fifo, cores: 10", exponential), "1e5", poisson(8), 1 + erlangC(10)/(10*0.2)},
		"M/M/2 shared": {queue("cores: 2", exponential), "2e6", poisson(1.6), 1 + erlangC(2)/(2*0.2)},
		"M/D/1":        {queue("scheduler: fifo", "1"), "2e6", poisson(0.8), 3},
		"M/G/1":        {queue("scheduler: fifo", twoPoint), "1e7", poisson(0.8), 1 + 0.8*(1+4)/(2*0.2)},
		"M/D/1-PS":     {queue("scheduler: shared", "1"), "2e6", poisson(0.8), 5},
		"M/M/1-PS":     {queue("scheduler: shared", exponential), "4e6", poisson(0.8), 5},
		"D/M/1":        {queue("scheduler: fifo", exponential), "2e6", "request_generators: [{operation: op, rps: 0.8}]", 1 / (1 - root)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := simulate(t, c.architecture, c.duration, c.experiment)
			near(t, "the mean", r.Total.Latency.Mean, c.mean, 0.02)
			near(t, "the calls in the system, by Little's law,", r.Services["s"].Open, float64(r.Total.Sent)/r.Duration*r.Total.Latency.Mean, 0.001)
			near(t, "the utilisation", r.Services["s"].Utilization, 0.8, 0.01)
			if name == "M/M/1" {
				near(t, "p99", r.Total.Latency.P99, 5*math.Log(100), 0.03)
			}
			t.Logf("mean %.4f for %.4f, p99 %.3f", r.Total.Latency.Mean, c.mean, r.Total.Latency.P99)
		})
	}
}

func TestUnderProcessorSharingAJobTakesItsSizeOverTheIdleShare(t *testing.T) {
	slow.Skip(t)
	t.Parallel()
	r := simulate(t, "microservices: [{name: s, capacity: 1, operations: [{name: short, demand: 0.5}, {name: long, demand: 1.5}]}]", "3e6",
		"request_generators: [{operation: short, rps: 0.4, arrivals: poisson}, {operation: long, rps: 0.4, arrivals: poisson}]")
	near(t, "a short job", r.Entries["s.short"].Latency.Mean, 0.5/0.2, 0.02)
	near(t, "a long job", r.Entries["s.long"].Latency.Mean, 1.5/0.2, 0.02)
}

func TestABoundedQueueMatchesMM1K(t *testing.T) {
	slow.Skip(t)
	t.Parallel()
	const rho, k = 0.8, 5
	r := simulate(t, queue("scheduler: fifo, queue: {size: 4}", exponential), "1e6", poisson(rho))
	near(t, "the loss", float64(r.Total.Failed)/float64(r.Total.Sent), (1-rho)*math.Pow(rho, k)/(1-math.Pow(rho, k+1)), 0.02)
	near(t, "the calls in the system", r.Services["s"].Open, 1.8683, 0.02)
	near(t, "the mean", r.Total.Latency.Mean, 2.5631, 0.02)
	r = simulate(t, queue("scheduler: fifo, workers: 5", exponential), "1e6", poisson(1))
	near(t, "the loss at full load", float64(r.Total.Failed)/float64(r.Total.Sent), 1.0/(k+1), 0.02)
}

func TestAPoolInFrontOfExponentialWaitsIsMMc(t *testing.T) {
	slow.Skip(t)
	t.Parallel()
	const architecture = `microservices:
- name: app
  pools: [{service: db, size: 10}]
  operations:
  - {name: op, dependencies: [{operation: db.get}]}
  - {name: other, dependencies: [{operation: db.get}]}
- {name: db, operations: [{name: get, delay: ` + exponential + `}]}`
	r := simulate(t, architecture, "1e5", "request_generators: [{operation: op, rps: 5, arrivals: poisson}, {operation: other, rps: 3, arrivals: poisson}]")
	near(t, "the mean", r.Total.Latency.Mean, 1+erlangC(10)/(10*0.2), 0.02)
}

func TestTwoChoicesBeatRandomAsMitzenmacherShowed(t *testing.T) {
	slow.Skip(t)
	t.Parallel()
	const rho = 0.9
	twoChoices := 0.0
	for i := 1.0; i < 20; i++ {
		twoChoices += math.Pow(rho, math.Pow(2, i)-2)
	}
	r := simulate(t, queue("scheduler: fifo, instances: 1000, balancer: two-choices", exponential), "2500, warmup: 200", poisson(1000*rho))
	near(t, "the mean with two choices", r.Total.Latency.Mean, twoChoices, 0.03)
	r = simulate(t, queue("scheduler: fifo, instances: 20, balancer: random", exponential), "1e5", poisson(20*rho))
	near(t, "the mean at random", r.Total.Latency.Mean, 1/(1-rho), 0.06) // the deviation is 19 / sqrt(n) at this load
}

func TestAClosedPopulationMatchesMeanValueAnalysis(t *testing.T) {
	t.Parallel()
	const users, think = 10, 8.0
	var response, queued float64
	for n := 1.0; n <= users; n++ {
		response = 1 + queued
		queued = n / (response + think) * response
	}
	r := simulate(t, queue("scheduler: fifo", exponential), "5e5", "request_generators: [{operation: op, users: 10, think: {distribution: exponential, mean: 8}}]")
	near(t, "the mean", r.Total.Latency.Mean, response, 0.02)
	near(t, "the throughput", float64(r.Total.Succeeded)/r.Duration, users/(response+think), 0.01)
}
