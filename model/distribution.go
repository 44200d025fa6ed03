package model

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/misim/misim/internal/lazy"
)

// The kinds of Distribution.
const (
	Constant    = "constant"
	Exponential = "exponential"
	Normal      = "normal"
	LogNormal   = "lognormal"
	Uniform     = "uniform"
	Pareto      = "pareto"
	Empirical   = "empirical"
)

// Distribution is a number, "mean+-stddev", or an object that names a distribution. It never yields a negative value.
type Distribution struct {
	// The family. Without it, the value is always the mean.
	Kind string `json:"distribution,omitempty" alias:"type,kind" enum:"constant,exponential,normal,lognormal,uniform,pareto,empirical"`
	// The mean. For a normal, that of the curve before negative draws are drawn again.
	Mean Amount `json:"mean,omitzero" alias:"value"`
	// The standard deviation of a normal, or of a lognormal's values.
	StdDev Amount `json:"stddev,omitzero" alias:"sd,std,stdev,deviation,standardDeviation"`
	// The standard deviation above the mean, for a lopsided normal.
	StdDevAbove *Amount `json:"stddevAbove,omitempty"`
	// The least value of a uniform or a pareto. A pareto takes this or its mean.
	Min Amount `json:"min,omitzero" alias:"low,scale"`
	// The greatest value of a uniform.
	Max Amount `json:"max,omitzero" alias:"high"`
	// A pareto's exponent. The closer to 1, the heavier the tail.
	Shape float64 `json:"shape,omitempty" alias:"alpha" above:"1"`
	// The values of an empirical distribution.
	Values []Amount `json:"values,omitempty" alias:"samples"`
	// How likely each of the values is. Equal without it.
	Weights []float64 `json:"weights,omitempty" min:"0"`
}

// Fixed returns the distribution that always yields x.
func Fixed(x float64) Distribution { return Distribution{Mean: Amount{Value: x}} }

var spread = lazy.Regexp(`^(.*?[^eE])\s*(?:\+-|±|\+/-|\+(.*?[^eE])-)(.+)$`)

// UnmarshalText reads a number, a time, "m+-s", or "m+a-b" for a normal that spreads by a above m and by b below.
func (d *Distribution) UnmarshalText(text []byte) error {
	*d = Distribution{}
	if d.Mean.UnmarshalText(text) == nil {
		return nil
	}
	parts := spread().FindSubmatch(text)
	ok := parts != nil && d.Mean.UnmarshalText(parts[1]) == nil && d.StdDev.UnmarshalText(parts[3]) == nil
	if ok && parts[2] != nil {
		d.StdDevAbove = new(Amount)
		ok = d.StdDevAbove.UnmarshalText(parts[2]) == nil
	}
	if !ok {
		return fmt.Errorf(`expected a number, a time such as "5ms", "mean+-stddev" or a distribution object, found %q`,
			text)
	}
	d.Kind = Normal
	return nil
}

// MarshalJSON writes a constant as its value, and anything else as an object.
func (d Distribution) MarshalJSON() ([]byte, error) {
	if d.IsConstant() {
		return json.Marshal(d.Mean)
	}
	type object Distribution
	return json.Marshal(object(d))
}

// UnmarshalJSON reads what MarshalJSON writes.
func (d *Distribution) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return d.UnmarshalText(unquoted(data))
	}
	type object Distribution
	return json.Unmarshal(data, (*object)(d))
}

// simplify drops what makes no difference, and what JSON would therefore lose.
func (d *Distribution) simplify() {
	switch {
	case d.IsZero():
		*d = Distribution{}
	case d.IsConstant():
		*d = Distribution{Mean: d.Mean}
	}
	if len(d.Values) == 0 {
		d.Values = nil
	}
	if len(d.Weights) == 0 {
		d.Weights = nil
	}
}

// IsConstant reports whether the distribution has no family and so always yields its mean.
func (d Distribution) IsConstant() bool { return d.Kind == "" || d.Kind == Constant }

// IsZero reports whether the distribution is the constant 0.
func (d Distribution) IsZero() bool { return d.IsConstant() && d.Mean.Value == 0 }

// InSeconds returns the distribution in seconds, given how many plain units pass in a second.
func (d Distribution) InSeconds(unitsPerSecond float64) Distribution {
	convert := func(a Amount) Amount {
		if a.IsTime || a.Value == 0 {
			return a
		}
		return Amount{Value: a.Value / unitsPerSecond, IsTime: true}
	}
	d.Mean, d.StdDev, d.Min, d.Max = convert(d.Mean), convert(d.StdDev), convert(d.Min), convert(d.Max)
	if d.StdDevAbove != nil {
		d.StdDevAbove = new(convert(*d.StdDevAbove))
	}
	values := d.Values
	d.Values = nil
	for _, v := range values {
		d.Values = append(d.Values, convert(v))
	}
	return d
}

// Expected returns the mean of what the distribution yields.
func (d Distribution) Expected() float64 {
	switch d.Kind {
	case Uniform:
		return (d.Min.Value + d.Max.Value) / 2
	case Pareto:
		if d.Mean.Value == 0 {
			return d.Min.Value * d.Shape / (d.Shape - 1)
		}
	case Normal:
		return d.truncatedMean()
	case Empirical:
		var sum, total float64
		for i, v := range d.Values {
			weight := 1.0
			if i < len(d.Weights) {
				weight = d.Weights[i]
			}
			sum, total = sum+weight*v.Value, total+weight
		}
		return sum / total
	}
	return d.Mean.Value
}

// truncatedMean is the mean of a two-piece normal given that the draw is not negative.
func (d Distribution) truncatedMean() float64 {
	below, above := d.StdDev.Value, d.StdDev.Value
	if d.StdDevAbove != nil {
		above = d.StdDevAbove.Value
	}
	zero := math.Inf(-1)
	if below > 0 {
		zero = -d.Mean.Value / below
	}
	n := distuv.UnitNormal
	return d.Mean.Value + (above*n.Prob(0)-below*(n.Prob(0)-n.Prob(zero)))/n.Survival(zero)
}

// flaw says what keeps the parameters from describing a distribution of their kind, if anything.
func (d Distribution) flaw() string {
	total := 0.0
	for _, w := range d.Weights {
		total += w
	}
	hasSpread := d.StdDev.Value != 0 || d.Min.Value != 0 || d.Max.Value != 0 || d.Shape != 0 || len(d.Values) > 0 ||
		d.StdDevAbove != nil
	switch {
	case d.IsConstant() && hasSpread:
		return `these parameters need a "distribution" that names the family`
	case d.IsConstant() && len(d.Weights) == 0:
	case d.strayParameter() != "":
		return fmt.Sprintf("the %s distribution takes no %q", d.Kind, d.strayParameter())
	case d.Kind == Exponential && d.Mean.Value <= 0:
		return `an exponential needs a "mean" above 0`
	case d.Kind == LogNormal && d.Mean.Value <= 0:
		return `a lognormal needs a "mean" above 0, and a "stddev"`
	case d.Kind == Uniform && (d.Max.Value <= 0 || d.Max.IsTime == d.Min.IsTime && d.Max.Value < d.Min.Value):
		return `a uniform needs a "max" above 0 and not below its "min"`
	case d.Kind == Pareto && (d.Shape == 0 || (d.Mean.Value > 0) == (d.Min.Value > 0)):
		return `a pareto needs a "shape" above 1, and either a "mean" or a "min"`
	case d.Kind == Empirical && len(d.Values) == 0:
		return `an empirical distribution needs "values"`
	case len(d.Weights) > 0 && (len(d.Weights) != len(d.Values) || total <= 0):
		return `"weights" needs a number for each of the "values", and not all 0`
	}
	return ""
}

// strayParameter returns the key of a parameter that is set and that the family does not read, or "".
func (d Distribution) strayParameter() string {
	for _, p := range []struct {
		key      string
		isSet    bool
		families []string
	}{
		{"mean", d.Mean.Value != 0, []string{"", Constant, Exponential, Normal, LogNormal, Pareto}},
		{"stddev", d.StdDev.Value != 0, []string{Normal, LogNormal}},
		{"stddevAbove", d.StdDevAbove != nil, []string{Normal}},
		{"min", d.Min.Value != 0, []string{Uniform, Pareto}},
		{"max", d.Max.Value != 0, []string{Uniform}},
		{"shape", d.Shape != 0, []string{Pareto}},
		{"values", len(d.Values) > 0, []string{Empirical}},
	} {
		if p.isSet && !slices.Contains(p.families, d.Kind) {
			return p.key
		}
	}
	return ""
}
