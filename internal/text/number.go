// Package text writes figures, names and tables for people: in a terminal, in
// Markdown, in CSV and, through package page, in HTML.
package text

import (
	"math"
	"strconv"
	"strings"
)

// None stands for a figure that does not exist. Every function here returns it for NaN.
const None = "–"

// Value returns an optional figure, or NaN if it is absent.
func Value(x *float64) float64 {
	if x == nil {
		return math.NaN()
	}
	return *x
}

// Count writes a whole number with its thousands apart: "12,345".
func Count[N int | int64](n N) string { return grouped(strconv.FormatInt(int64(n), 10)) }

func grouped(digits string) string {
	first := len(digits) - len(strings.TrimPrefix(digits, "-"))
	for i := len(digits) - 3; i > first; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Plural writes a count with a noun whose plural ends in s: "1 run", "2 runs".
func Plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Number writes three significant digits, or all that come before the point: "0.0123", "12.3", "1,234".
func Number(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return None
	case math.IsInf(x, 0):
		return strings.Replace(strconv.FormatFloat(x, 'f', 0, 64), "Inf", "∞", 1)
	case size >= 1e15 || size < 1e-9 && size > 0:
		return strconv.FormatFloat(x, 'g', 3, 64)
	case size >= 99.95:
		return Count(int64(math.Round(x)))
	}
	return Digits(x, 3)
}

// Digits writes at most n significant digits, with no exponent and no separators.
func Digits(x float64, n int) string {
	if x == 0 {
		return "0"
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', n, 64), 64) // it has just been formatted
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Percent writes a share of 1 as "12.3 %". A part is never rounded up to the whole: 0.99987 is "99.987 %".
func Percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return None
	case share > 0.99 && share < 1:
		return Digits(100*share, min(int(-math.Log10(1-share))+2, 16)) + " %"
	}
	return Number(100*share) + " %"
}

// Load writes a utilisation, which nobody needs to a decimal: "97 %", "<1 %".
func Load(share float64) string {
	if share > 0 && share < 0.005 {
		return "<1 %"
	}
	return Percent(math.Round(100*share) / 100)
}

// Seconds writes a length of time: "12 µs", "250 ms", "1.5 s", "3,600 s".
func Seconds(s float64) string {
	switch size := math.Abs(s); {
	case math.IsNaN(s):
		return None
	case size == 0 || size >= 0.9995:
		return Number(s) + " s"
	case size >= 0.00009995:
		return Number(s*1e3) + " ms"
	}
	return Number(s*1e6) + " µs"
}

// Moment writes a point in simulated time, to the millisecond: "1,200 s", "10.25 s".
func Moment(s float64) string {
	if math.IsNaN(s) {
		return None
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(s, 'f', 3, 64), ".")
	return grouped(whole) + strings.TrimRight("."+fraction, ".0") + " s"
}

// Change writes a relative change with its sign: 0.1 is "+10 %".
func Change(share float64) string {
	if share > 0 && !math.IsInf(share, 0) {
		return "+" + Number(100*share) + " %"
	}
	return Percent(share)
}

// List joins words as in "a, b and c".
func List(words []string) string {
	if n := len(words); n > 1 {
		return strings.Join(words[:n-1], ", ") + " and " + words[n-1]
	}
	return strings.Join(words, "")
}

// Some joins as many of the names as a sentence can hold, and counts the rest.
func Some(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + Count(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}
