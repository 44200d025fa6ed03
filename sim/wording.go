package sim

import (
	"math"
	"time"

	"github.com/misim/misim/internal/text"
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

// moment writes a point in time, as finely as the timeline knows it.
func moment(s float64) string { return text.Moment(math.Round(s*10) / 10) }

// suffix returns lead and text, or nothing if there is no text.
func suffix(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}
