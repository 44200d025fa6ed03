package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/schemas"
)

// violationsVariable names the folder in which misim, under a script, notes the summaries that break their schema.
// An exit code would not do, since a script may expect misim to fail.
const violationsVariable = "MISIM_TEST_VIOLATIONS"

// watchSummaries fails a script if any summary that it makes misim write or print breaks its schema.
func watchSummaries(env *testscript.Env) error {
	t := env.T().(testing.TB)
	folder := t.TempDir()
	env.Setenv(violationsVariable, folder)
	env.Defer(func() {
		notes, _ := filepath.Glob(filepath.Join(folder, "*"))
		for _, note := range notes {
			violations, _ := os.ReadFile(note)
			t.Errorf("%s", violations)
		}
	})
	return nil
}

func mainCheckingSummaries() {
	folder := os.Getenv(violationsVariable)
	if folder == "" {
		os.Exit(Run())
	}
	var stdout bytes.Buffer
	before := summariesBelow(os.Getenv("WORK"))
	code := execute(io.MultiWriter(ignoreBrokenPipe(), &stdout))
	written := summariesBelow(os.Getenv("WORK"))
	written["standard output"] = stdout.Bytes()

	var violations []byte
	for name, data := range written {
		if schema := schemaOf(data); schema != "" && !bytes.Equal(data, before[name]) {
			if err := schemas.Validate(schema, data); err != nil {
				violations = fmt.Appendf(violations, "%q: %s breaks the %s schema: %v\n", os.Args[1:], name, schema, err)
			}
		}
	}
	if violations != nil {
		if err := os.WriteFile(filepath.Join(folder, strconv.Itoa(os.Getpid())), violations, 0o666); err != nil {
			panic(err)
		}
	}
	os.Exit(code)
}

func summariesBelow(folder string) map[string][]byte {
	found := map[string][]byte{}
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == results.Summary {
			found[path], _ = os.ReadFile(path)
		}
		return nil
	})
	return found
}

// schemaOf tells the kind of a summary by its keys. It returns "" for other output, which has no format.
func schemaOf(data []byte) string {
	var keys map[string]json.RawMessage
	switch err := json.Unmarshal(data, &keys); {
	case err != nil || keys["format"] == nil:
		return ""
	case keys["points"] != nil:
		return schemas.SweepSummary
	case keys["regressions"] != nil:
		return schemas.Comparison
	case keys["baseline"] != nil:
		return schemas.HuntSummary
	case keys["margins"] != nil:
		return schemas.TestSummary
	case keys["cured"] != nil:
		return schemas.CureSummary
	case keys["cores_today"] != nil:
		return schemas.SizeSummary
	case keys["entries"] != nil:
		return schemas.Summary
	}
	return schemas.FlinkSummary
}
