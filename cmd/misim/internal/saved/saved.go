// Package saved reads back what a run wrote.
package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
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

// Summary reads a summary.json. Its error is a model.Problems.
func Summary(path string) (*sim.Summary, error) {
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	return parseSummary(path, data)
}

func parseSummary(path string, data []byte) (*sim.Summary, error) {
	const deepest = 100_000 // hujson recurses without a limit
	if !json.Valid(data) && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) < deepest {
		if standard, err := hujson.Standardize(bytes.Clone(data)); err == nil {
			data = standard
		}
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	s := new(sim.Summary)
	err := json.Unmarshal(data, s)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, problem(path, lineAt(syntax.Offset), "not JSON: "+err.Error())
	}
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case s.Format > sim.Format:
		return nil, problem(path, 0, fmt.Sprintf("its format is %d, and this misim reads %d: use a newer one", s.Format, sim.Format))
	case isMismatch && mismatch.Field != "" && s.Entries != nil:
		return nil, model.Problems{{File: path, Line: lineAt(mismatch.Offset), Path: mismatch.Field, Message: "a run's summary has no " + mismatch.Value + " here"}}
	case s.Entries == nil || s.Duration <= 0:
		return nil, problem(path, 0, `not the summary of a single run: it has no "entries" or no "duration"`)
	case err != nil:
		return nil, problem(path, 0, err.Error())
	}
	return s, nil
}
