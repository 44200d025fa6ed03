package sim

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// This file is how figures are written in summaries and in sentences.

var nan = math.NaN()

func seconds(d time.Duration) float64 { return float64(d) / 1e9 }

// rounded cuts a figure to nine decimals, which drops the noise of summing floats and keeps every nanosecond.
func rounded(x float64) float64 { return math.Round(x*1e9) / 1e9 }

// known returns a figure for a key that is null when there is none.
func known(x float64) *float64 {
	if math.IsNaN(x) {
		return nil
	}
	return &x
}

// figure writes three significant digits, or all that come before the point.
func figure(x float64) string {
	if x < 100 {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return count(int64(math.Round(x)))
}

func count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

// percent never rounds a part up to the whole.
func percent(share float64) string {
	if share < 1 && share > 0.999 {
		return "over 99.9 %"
	}
	return figure(100*share) + " %"
}

func duration(s float64) string {
	if s > 0 && s < 1 {
		return figure(1000*s) + " ms"
	}
	return figure(s) + " s"
}

// moment writes a point in time.
func moment(s float64) string { return strconv.FormatFloat(math.Round(s*10)/10, 'f', -1, 64) + " s" }

// suffix returns lead and text, or nothing if there is no text.
func suffix(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

// list joins words as in "a, b and c".
func list(words []string) string {
	if n := len(words); n > 1 {
		return strings.Join(words[:n-1], ", ") + " and " + words[n-1]
	}
	return strings.Join(words, "")
}
