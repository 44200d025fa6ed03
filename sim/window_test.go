package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/misim/misim/sim"
)

func TestAWindowIsJudgedAsTheWorstOfItsStretches(t *testing.T) {
	t.Parallel()
	// A window of 10 s slides by 1 s. In a run of 60.5 s it also stops halfway, so that the last one ends with the run.
	for duration, step := range map[float64]float64{60: 1, 60.5: 0.5} {
		for _, metric := range []string{"p90", "mean"} {
			objectives := fmt.Sprintf("{metric: %s, max: 99, window: 10}", metric)
			for from := 0.0; from+10 <= duration; from += step {
				objectives += fmt.Sprintf(", {metric: %s, max: 99, from: %v, to: %v}", metric, from, from+10)
			}
			for slowAt := 5; slowAt < 60; slowAt += 9 {
				fault := fmt.Sprintf("{kind: latency, service: db, time: %d, duration: 4, delay: 2}", slowAt)
				v := judge(t, pair("delay: {type: exponential, mean: 0.2}", ""), fmt.Sprint(duration), fault, objectives)
				worst := v[1]
				for _, stretch := range v[2:] {
					if *stretch.Value > *worst.Value {
						worst = stretch
					}
				}
				what := fmt.Sprintf("%s of %v s, slow at %d", metric, duration, slowAt)
				equal(t, what, *v[0].Value, *worst.Value)
				equal(t, what+": the start", *v[0].Worst, worst.Objective.From.Std().Seconds())
			}
		}
	}
}

// BenchmarkWindows shows what an objective with a window costs among few and among many.
func BenchmarkWindows(b *testing.B) {
	for _, metric := range []string{"availability", "p99"} {
		for _, n := range []int{200, 2000} {
			var experiment strings.Builder
			experiment.WriteString(steady("200") + "objectives:\n")
			for i := range n {
				fmt.Fprintf(&experiment, "- {metric: %s, max: 1, window: %v}\n", metric, 5+float64(i)/float64(n))
			}
			m := load(b, pair("delay: 10ms+-1ms", ""), "120", experiment.String())
			b.Run(fmt.Sprint(metric, "-", n), func(b *testing.B) {
				for b.Loop() {
					if _, err := sim.Run(b.Context(), m.Architecture, m.Experiment, sim.Options{}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/objective")
			})
		}
	}
}
