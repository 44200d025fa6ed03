// Package report writes results for people and for programs: HTML, CSV, JSON,
// Markdown and terminal text, each on an io.Writer.
package report

import (
	"encoding/json"
	"io"
)

// JSON writes a summary of any kind as indented JSON.
func JSON[Summary any](w io.Writer, summary *Summary) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(summary)
}
