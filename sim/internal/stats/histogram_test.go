package stats_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/misim/misim/sim/internal/stats"
)

func TestQuantilesAreWithinOnePercentAndTheRestIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 10, 1000, 50_000} {
		var halves [2]stats.Histogram
		values, sum := make([]time.Duration, n), 0.0
		for i := range values {
			values[i] = time.Duration(math.Exp(35 * random.Float64()))
			halves[i%2].Add(values[i])
			sum += values[i].Seconds()
		}
		h := &halves[0]
		h.Merge(&halves[1])
		slices.Sort(values)
		for permille := 1; permille <= 1000; permille++ {
			want := values[(permille*n+999)/1000-1].Seconds()
			if got := h.Quantile(float64(permille)/1000, 0); math.Abs(got-want) > 0.01*want {
				t.Fatalf("of %d, quantile %d/1000 is %v, want %v", n, permille, got, want)
			}
		}
		if h.Count() != int64(n) || math.Abs(h.Mean()*float64(n)/sum-1) > 1e-12 || math.Abs(h.Max()/values[n-1].Seconds()-1) > 1e-15 {
			t.Errorf("of %d: count %d, mean %v, max %v", n, h.Count(), h.Mean(), h.Max())
		}
	}
}

func TestARankAmongTheLongerOnesHasNoValue(t *testing.T) {
	var h stats.Histogram
	for range 99 {
		h.Add(time.Second)
	}
	if within, beyond := h.Quantile(0.99, 1), h.Quantile(0.99, 2); within != 1 || !math.IsNaN(beyond) {
		t.Errorf("got %v and %v", within, beyond)
	}
}
