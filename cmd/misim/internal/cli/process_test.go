//go:build unix

package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/misim/misim/cmd/misim/internal/results"
)

// inEmptyFolder returns a command that runs in a folder of its own.
func inEmptyFolder(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), "misim", args...)
	command.Dir = t.TempDir()
	return command
}

func filesUnder(t *testing.T, folder string) (files []string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestCtrlCEndsARunAndLeavesNoFile(t *testing.T) {
	// It would simulate for days.
	command := inEmptyFolder(t, "demo", "--set", "duration=1e9", "--set", "load=100", "--set", "seed=none", "--raw", "-O", "out")
	stderr, _ := command.StderrPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, "Drew the seed") {
		t.Fatalf("it said %q", line)
	}
	_ = command.Process.Signal(os.Interrupt)
	_, _ = io.Copy(io.Discard, stderr)
	_ = command.Wait()
	if code, files := command.ProcessState.ExitCode(), filesUnder(t, command.Dir); code != exitInterrupted || len(files) > 0 {
		t.Errorf("exit code %d, and the files %q", code, files)
	}
}

func TestCtrlCEndsAReadThatNeverWould(t *testing.T) {
	t.Parallel()
	command := inEmptyFolder(t, "check", "-a", "pipe")
	pipe := filepath.Join(command.Dir, "pipe")
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), command.Start()); err != nil {
		t.Fatal(err)
	}
	silent, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once misim reads
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	_ = command.Process.Signal(os.Interrupt)
	if _ = command.Wait(); command.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("exit code %d", command.ProcessState.ExitCode())
	}
}

func TestAClosedPipeLosesNoResult(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	// Both print on standard error before they have a result, and miss their objective.
	for _, more := range []string{"--raw", "--runs=2"} {
		command := inEmptyFolder(t, "demo", "-p", "--set", "seed=none", "--set", "objectives=[{metric: success, min: 1}]", "-O", "out", more)
		command.Stdout, command.Stderr = writer, writer
		_ = command.Run()
		summary, _ := os.ReadFile(filepath.Join(command.Dir, "out", results.Summary))
		if code := command.ProcessState.ExitCode(); code != exitMissed || !json.Valid(summary) {
			t.Errorf("%s: exit code %d, and the summary %q", more, code, summary)
		}
	}
}

func TestAFullStandardOutputIsAnError(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	for _, args := range [][]string{{"demo"}, {"demo", "--json"}} {
		command := inEmptyFolder(t, args...)
		command.Stdout = full
		if _ = command.Run(); command.ProcessState.ExitCode() != exitUnfinished {
			t.Errorf("%v: exit code %d", args, command.ProcessState.ExitCode())
		}
	}
}
