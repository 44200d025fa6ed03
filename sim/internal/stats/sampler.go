package stats

import (
	"math"
	"math/rand/v2"
	"sort"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/kernel"
)

// A Sampler draws from a distribution. The zero value always yields 0.
type Sampler struct {
	fixed  time.Duration
	varied *varied // nil for a constant
}

type family uint8

const (
	exponential family = iota
	normal
	logNormal
	uniform
	pareto
	empirical
)

type varied struct {
	source  rand.PCG
	random  rand.Rand // on source
	family  family
	a, b, c float64 // the family's parameters
	values  []float64
	choice  Choice
}

// NewSampler returns a sampler with the random stream of the given name.
func NewSampler(d model.Distribution, seed int64, name ...string) Sampler {
	if d.IsConstant() {
		return Sampler{fixed: nanoseconds(d.Mean.Value)}
	}
	v := &varied{source: kernel.Source(seed, name...), a: d.Mean.Value}
	v.random = *rand.New(&v.source)
	switch d.Kind {
	case model.Normal:
		v.family, v.b, v.c = normal, d.StdDev.Value, d.StdDev.Value
		if d.StdDevAbove != nil {
			v.c = d.StdDevAbove.Value
		}
	case model.LogNormal:
		spread := d.StdDev.Value / d.Mean.Value
		variance := math.Log1p(spread * spread)
		v.family, v.a, v.b = logNormal, math.Log(d.Mean.Value)-variance/2, math.Sqrt(variance)
	case model.Uniform:
		v.family, v.a, v.b = uniform, d.Min.Value, d.Max.Value
	case model.Pareto:
		v.family, v.a, v.b = pareto, d.Expected()*(d.Shape-1)/d.Shape, d.Shape
	case model.Empirical:
		v.family = empirical
		for i, value := range d.Values {
			v.values = append(v.values, value.Value)
			if len(d.Weights) > 0 {
				v.choice.Add(d.Weights[i])
			}
		}
	}
	return Sampler{varied: v}
}

// IsZero reports whether every draw is 0.
func (s *Sampler) IsZero() bool { return s.varied == nil && s.fixed == 0 }

// Constant returns the one value of a sampler that has no spread.
func (s *Sampler) Constant() (time.Duration, bool) { return s.fixed, s.varied == nil }

// Draw returns a draw taken as seconds, rounded up to a nanosecond.
func (s *Sampler) Draw() time.Duration {
	if s.varied == nil {
		return s.fixed
	}
	return s.varied.draw()
}

func (v *varied) draw() time.Duration {
	var x float64
	switch v.family {
	case exponential:
		x = v.a * v.random.ExpFloat64()
	case normal:
		for x = -1; x < 0; {
			z := v.random.NormFloat64()
			x = v.a + v.b*min(z, 0) + v.c*max(z, 0)
		}
	case logNormal:
		x = math.Exp(v.a + v.b*v.random.NormFloat64())
	case uniform:
		x = v.a + (v.b-v.a)*v.random.Float64()
	case pareto:
		x = distuv.Pareto{Xm: v.a, Alpha: v.b}.Quantile(v.random.Float64())
	case empirical:
		if v.choice.cumulative == nil {
			x = v.values[v.random.IntN(len(v.values))]
		} else {
			x = v.values[v.choice.Pick(&v.random)]
		}
	}
	return nanoseconds(x)
}

// nanoseconds rounds up, but not for the sake of a rounding error: 0.1 s is exactly 100,000,000.
func nanoseconds(seconds float64) time.Duration {
	if x := seconds * (1e9 * (1 - 1e-15)); x < float64(model.MaxDuration) {
		return time.Duration(math.Ceil(x))
	}
	return model.MaxDuration.Std()
}

// A Choice picks among weighted options.
type Choice struct{ cumulative []float64 }

// Add appends an option.
func (c *Choice) Add(weight float64) {
	if n := len(c.cumulative); n > 0 {
		weight += c.cumulative[n-1]
	}
	c.cumulative = append(c.cumulative, weight)
}

// Pick returns the index of an option. Some weight must be above 0.
func (c *Choice) Pick(random *rand.Rand) int {
	last := len(c.cumulative) - 1
	x := random.Float64() * c.cumulative[last]
	return sort.Search(last, func(i int) bool { return c.cumulative[i] > x })
}

// A Chance is an event of fixed probability, with a random stream of its own. The zero value never happens.
type Chance struct {
	below  uint64
	source rand.PCG
}

const always = math.MaxUint64

// NewChance returns a chance with the random stream of the given name.
func NewChance(p model.Share, seed int64, name ...string) Chance {
	switch {
	case p >= 1:
		return Chance{below: always}
	case p <= 0:
		return Chance{}
	}
	return Chance{uint64(float64(p)*(1<<63)) << 1, kernel.Source(seed, name...)}
}

// Certain reports whether the event always happens.
func (c *Chance) Certain() bool { return c.below == always }

// Happens draws once.
func (c *Chance) Happens() bool {
	return c.below == always || c.below != 0 && c.source.Uint64() < c.below
}
