package dialect_test

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
)

// An answer is what MiSim 4.1.5 made of a probe.
type answer struct {
	A              answered           `json:"A.a"`
	B              answered           `json:"A.b"`
	FailedInSecond map[string]float64 `json:"failed_in_second"`
	CallsB         float64
}

type answered struct {
	Rows int `json:"response_rows"`
	Mean float64
}

// An outcome is what can be compared of a probe: its successes, and the seconds in which requests failed.
type outcome struct {
	succeeded int
	mean      float64
	failed    []float64
	callsB    float64 // 0 where it is not of interest
}

func (a answer) outcome(t *testing.T) outcome {
	o := outcome{succeeded: a.A.Rows + a.B.Rows, callsB: a.CallsB}
	o.mean = (a.A.Mean*float64(a.A.Rows) + a.B.Mean*float64(a.B.Rows)) / float64(max(o.succeeded, 1))
	for text, count := range a.FailedInSecond {
		second, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		o.failed = append(o.failed, slices.Repeat([]float64{second}, int(count))...)
	}
	slices.Sort(o.failed)
	return o
}

// differences holds the probes that differ for a reason in docs/reference/misim.md, each worked out by hand.
var differences = map[string]func(*outcome){
	// The weights 0.9 and 0.1 count, whatever their spelling.
	"v4-alternative-camel": func(o *outcome) { o.callsB = 900 },
	// Two legs of 0.5 s beside 1.2 s of work.
	"v4-network-latency-ignored": func(o *outcome) { o.mean = 2.2 },
	// Two minutes of a request a second.
	"v4-time-unit": func(o *outcome) { o.succeeded = 120 },
	// Two requests at 1 s and two at 3 s, and none after the stop at 4 s.
	"v4-generator-stop": func(o *outcome) { o.succeeded = 4 },
	// From 2 s, waits of 0.1, 0.6, 1.1 and 1.6 s end at 5.4 s.
	"v4-retry-linear": func(o *outcome) { o.failed = []float64{6} },
	// A call to a service without instances fails at once, where MiSim spends a network leg on it.
	"07-no-instance-left": func(o *outcome) { o.failed = []float64{5, 10} },
	"v4-breaker": func(o *outcome) {
		o.failed = []float64{1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5}
	},
}

func TestProbesAgreeWithMiSim4(t *testing.T) {
	experiments, _ := filepath.Glob(corpus.Path(t, "misim", "probes", "*", "exp_v4.json"))
	if len(experiments) < 26 {
		t.Fatalf("found only %d probes", len(experiments))
	}
	for _, experiment := range experiments {
		folder := filepath.Dir(experiment)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			want := readJSON[struct{ V4 answer }](t, filepath.Join(folder, "answer.json")).V4.outcome(t)
			if differ := differences[filepath.Base(folder)]; differ != nil {
				differ(&want)
			}
			m, err := model.Load(filepath.Join(folder, "arch.json"), experiment)
			if err != nil {
				t.Fatal(err)
			}
			var got outcome
			var total time.Duration
			result := run(t, m, 1, record.Observer{Ended: func(r record.Ending) {
				if r.Outcome == record.Succeeded {
					got.succeeded, total = got.succeeded+1, total+r.End-r.Start
				} else {
					got.failed = append(got.failed, math.Ceil(r.End.Seconds()))
				}
			}})
			got.mean = total.Seconds() / float64(max(got.succeeded, 1))
			if want.callsB > 0 {
				got.callsB = float64(result.Operations["B.b"].Calls)
			}
			// Each side draws its own network legs, of 1.6 ms give or take 0.6, and its own alternatives among 1,000 calls.
			const legs, choices = 0.005, 60
			if got.succeeded != want.succeeded || !slices.Equal(got.failed, want.failed) ||
				math.Abs(got.mean-want.mean) > min(legs, 0.1*want.mean) || math.Abs(got.callsB-want.callsB) > choices {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestRetryProbesWaitAsTheirFilesSay(t *testing.T) {
	// The request is sent at 2 s to a service that is gone, so it fails after the waits alone.
	for probe, waits := range map[string]float64{
		"v4-retry-snake": 0.1 + 0.2 + 0.4, "v4-retry-camel": 0.1 + 0.2 + 0.4, "v4-retry-linear": 0.1 + 0.6 + 1.1 + 1.6,
	} {
		m, err := model.Load(corpus.Path(t, "misim", "probes", probe, "arch.json"), corpus.Path(t, "misim", "probes", probe, "exp_v4.json"))
		if err != nil {
			t.Fatal(err)
		}
		var took time.Duration
		run(t, m, 1, record.Observer{Ended: func(r record.Ending) { took = r.End - r.Start }})
		if math.Abs(took.Seconds()-waits) > 1e-6 {
			t.Errorf("%s: failed after %v, want %g s", probe, took, waits)
		}
	}
}

func TestEachUnnamedMonkeyKills(t *testing.T) {
	folder := corpus.Path(t, "misim", "probes", "v4-two-unnamed-monkeys")
	m, err := model.Load(filepath.Join(folder, "arch.json"), filepath.Join(folder, "exp_v4.json"))
	if err != nil {
		t.Fatal(err)
	}
	got := map[time.Duration]int{}
	run(t, m, 1, record.Observer{Instances: func(at time.Duration, _ string, running int) { got[at/time.Second] = running }})
	if want := map[time.Duration]int{0: 4, 2: 3, 4: 2, 6: 1}; !maps.Equal(got, want) {
		t.Errorf("instances by second: got %v, want %v", got, want)
	}
}
