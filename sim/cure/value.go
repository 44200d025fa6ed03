package cure

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
)

// This file is the paths and values of settings.

// knobs matches the end of a path from the key of a policy or a service that a cure may turn.
var knobs = lazy.Regexp(`^.*?[.\]]((` + strings.Join([]string{
	"timeout", "deadline", "propagate", "retry", "hedge", "circuitBreaker", "bulkhead", "outlierEjection", "balancer",
	"sameZone", "pinned", "inject", "rateLimit", "adaptiveLimit", "workers", "queue", "pools", "quotas", "consumer",
	"probes", "preStop", "grace", "strategy", "disruptionBudget", "autoscaler", "memory", "cpu", "instances",
}, "|") + `)(\[.*])?(\.\w+)*)$`)

var items = lazy.Regexp(`\[.*]`)

// keysOf returns "retry.attempts" for "web.policies[db].retry.attempts".
func keysOf(path string) string {
	_, rest, _ := strings.Cut(path, ".") // so that a service's name is no key
	if match := knobs().FindStringSubmatch("." + rest); match != nil {
		return items().ReplaceAllString(match[1], "")
	}
	return path
}

// knobOf returns the first of its keys.
func knobOf(path string) string {
	knob, _, _ := strings.Cut(keysOf(path), ".")
	return knob
}

// isResource reports whether a setting costs hardware.
func isResource(s model.Setting) bool {
	keys := keysOf(s.Path)
	return slices.Contains([]string{"instances", "cpu", "memory"}, knobOf(s.Path)) || keys == "autoscaler.min" ||
		keys == "autoscaler.max"
}

// A move is some settings that are tried together.
type move []model.Setting

// with returns the settings after a move, in the order of their paths: a key comes before those within it.
func with(settings []model.Setting, m move) []model.Setting {
	settings = slices.Clone(settings)
	for _, next := range m {
		settings = append(slices.DeleteFunc(settings, func(s model.Setting) bool {
			return s.Path == next.Path || strings.HasPrefix(s.Path, next.Path+".")
		}), next)
	}
	slices.SortFunc(settings, func(a, b model.Setting) int { return strings.Compare(a.Path, b.Path) })
	return settings
}

// rungs are the values that people write, in each power of ten.
var rungs = []float64{1, 1.5, 2, 3, 5, 7}

// rung returns the n-th of all such values, where 1 is the 0th.
func rung(n int) float64 {
	power := math.Floor(float64(n) / float64(len(rungs)))
	x, _ := strconv.ParseFloat(strconv.FormatFloat(rungs[n-int(power)*len(rungs)]*math.Pow(10, power), 'g', 3, 64), 64)
	return x
}

// rungAbove returns the number of the first that is at least x.
func rungAbove(x float64) int {
	n := int(math.Floor(math.Log10(max(x, 1e-9)))) * len(rungs)
	for rung(n) < x*(1-1e-9) {
		n++
	}
	return n
}

func nice(x float64) float64 { return rung(rungAbove(x)) }

// neighbour returns the next number to try beside that of a value: the next rung or, for a small count, the next one.
func neighbour(value string, x float64, direction int) float64 {
	switch {
	case x < 7 && !strings.ContainsAny(value, ".s"):
		return x + float64(direction)
	case direction < 0:
		return rung(rungAbove(x) - 1)
	}
	return rung(rungAbove(x * (1 + 1e-6)))
}

func number(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

func whole(x float64) string { return number(max(math.Ceil(x-1e-9), 1)) }

func seconds(x float64) string {
	if x < 1 {
		return strconv.FormatFloat(x*1000, 'g', 6, 64) + "ms"
	}
	return number(x) + "s"
}

// like writes a number in the form of a value: as a time, as a whole number, or as it is.
func like(value string, x float64) string {
	switch {
	case strings.HasSuffix(value, "s"):
		return seconds(x)
	case !strings.Contains(value, "."):
		return whole(x)
	}
	return number(x)
}
