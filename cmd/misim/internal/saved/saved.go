// Package saved reads back what a run wrote.
package saved

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/schemas"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/compare"
	"github.com/misim/misim/sim/sweep"
)

// maxBytes is well above what the largest run writes into one file.
const maxBytes = 256 << 20

// read returns a file as UTF-8, however a shell or an editor has saved it.
func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > maxBytes {
		return nil, problem(path, 0, fmt.Sprintf("larger than the limit of %d MiB", maxBytes>>20))
	}
	return data, nil
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return problem(path, 0, "cannot read it: "+err.Error())
}

func problem(path string, line int, message string) error {
	return model.Problems{{File: path, Line: line, Message: message}}
}

// Summary reads the summary.json of a run, or of repeated runs. Its error is a model.Problems.
func Summary(path string) (compare.Run, error) {
	data, err := read(path)
	if err != nil {
		return compare.Run{}, err
	}
	return parseSummary(path, data)
}

// embedded matches the names of Go types, which the decoder puts among the keys of a path.
var embedded = lazy.Regexp(`\b[A-Z]\w*\.`)

func parseSummary(path string, data []byte) (run compare.Run, err error) {
	data = withoutComments(data)
	var kind struct {
		Format int
		Points json.RawMessage
	}
	err = json.Unmarshal(data, &kind)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return run, problem(path, lineAt(data, syntax.Offset), "not JSON, so not the summary of a run: "+syntax.Error())
	}
	known, schema := sim.Format, schemas.Summary
	if kind.Points != nil {
		known, schema = sweep.Format, schemas.SweepSummary
	}
	if kind.Format > known {
		message := fmt.Sprintf("its format is %d, and this misim reads %d: use a newer one", kind.Format, known)
		return run, problem(path, 0, message)
	}
	if kind.Points != nil {
		err = json.Unmarshal(data, &run.Repeats)
	} else {
		err = json.Unmarshal(data, &run.Summary)
	}
	// The schema would refuse a value of the wrong type too, but only the decoder knows its line.
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		keys := embedded().ReplaceAllString(mismatch.Field, "")
		return run, model.Problems{{File: path, Line: lineAt(data, mismatch.Offset), Path: keys,
			Message: "misim writes no " + mismatch.Value + " here; use the summary as it was written"}}
	}
	if err := cmp.Or(schemas.Validate(schema, data), err); err != nil {
		return run, problem(path, 0, "not the summary of a run: "+err.Error())
	}
	if run.Repeats != nil && len(run.Repeats.Points) != 1 {
		return run, problem(path, 0,
			"this is a sweep, whose own report compares its settings; compare takes runs, with or without --runs")
	}
	if run.Summary != nil && run.Summary.Within == 0 {
		addJudgement(run.Summary)
	}
	return run, nil
}

// withoutComments returns standard JSON for a text with comments or trailing commas, and any other text as it is.
func withoutComments(data []byte) []byte {
	const deepest = 100_000 // hujson recurses without a limit
	if json.Valid(data) || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) >= deepest {
		return data
	}
	standard, err := hujson.Standardize(bytes.Clone(data))
	if err != nil {
		return data
	}
	return standard
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n"))
}
