package cli

import (
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/misim/misim/internal/corpus"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"misim": mainCheckingSummaries}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:       "testdata/script",
		Setup:     watchSummaries,
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Condition: has,
	})
}

// has is the condition [has:PROGRAM]. Unlike [exec:PROGRAM] it always holds in CI, so that a missing program fails.
func has(condition string) (bool, error) {
	program, ok := strings.CutPrefix(condition, "has:")
	if !ok {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	_, err := exec.LookPath(program)
	return err == nil || corpus.InCI(), nil
}

// exits is the script command "exits CODE PROGRAM ARGS...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		failure, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = failure.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
