package cli

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/internal/slow"
)

// A sweeper runs sweeps of the A-E example with Poisson arrivals, in a folder of its own.
type sweeper struct {
	t    testing.TB
	dir  string
	env  []string
	args []string
}

func newSweeper(t testing.TB, args ...string) *sweeper {
	s := &sweeper{t: t, dir: filepath.Join(t.TempDir(), "it's 100%j née"), env: os.Environ()}
	if err := os.CopyFS(s.dir, examples.FS); err != nil {
		t.Fatal(err)
	}
	s.args = append([]string{"sweep", "-a", examples.Architecture, "-e", examples.Experiment,
		"--set", "request_generators[0].arrivals=poisson", "--set", "request_generators[1].arrivals=poisson"}, args...)
	return s
}

func (s *sweeper) command(program string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	command, printed := exec.CommandContext(s.t.Context(), program, args...), new(bytes.Buffer)
	command.Dir, command.Env, command.Stdout, command.Stderr = s.dir, s.env, printed, printed
	return command, printed
}

func (s *sweeper) run(program string, args ...string) string {
	s.t.Helper()
	command, printed := s.command(program, args...)
	if err := command.Run(); err != nil {
		s.t.Fatalf("%s %v: %v\n%s", program, args, err, printed)
	}
	return printed.String()
}

func (s *sweeper) sweep(args ...string) string {
	s.t.Helper()
	return s.run("misim", slices.Concat(s.args, args)...)
}

// start begins a sweep into a folder, and returns once its first shard has saved a run.
func (s *sweeper) start(folder string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	s.t.Helper()
	command, printed := s.command("misim", slices.Concat(s.args, []string{"-O", folder}, args)...)
	if err := command.Start(); err != nil {
		s.t.Fatal(err)
	}
	saved := eventually(func() bool {
		journals, _ := os.ReadDir(filepath.Join(s.dir, folder, "runs"))
		return slices.ContainsFunc(journals, func(j os.DirEntry) bool {
			info, err := j.Info()
			return err == nil && info.Size() > 0 && strings.Contains(j.Name(), "_1_of_")
		})
	})
	if !saved {
		_ = command.Process.Signal(os.Interrupt)
		s.t.Fatalf("no run was saved: %v\n%s", command.Wait(), printed)
	}
	return command, printed
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

func (s *sweeper) expectSame(want string, folders ...string) {
	s.t.Helper()
	for _, folder := range folders {
		for _, name := range []string{results.SweepRows, results.Summary, results.Page} {
			a, first := os.ReadFile(filepath.Join(s.dir, want, name))
			b, second := os.ReadFile(filepath.Join(s.dir, folder, name))
			if err := errors.Join(first, second); err != nil || !bytes.Equal(a, b) {
				s.t.Errorf("%s differs between %s and %s: %v", name, want, folder, err)
			}
		}
	}
}

func TestASweepGivesTheSameBytesHoweverItIsRun(t *testing.T) {
	slow.Skip(t)
	s := newSweeper(t, "--vary", "E.instances=1..4", "--vary", "load=0.5,1", "--runs", "80")
	s.sweep("-O", "one", "--jobs", "1")
	s.sweep("-O", "two", "--jobs", "2")
	for _, shard := range []string{"1", "2", "3"} {
		s.sweep("-O", shard, "--shard", shard+"/3")
	}
	s.run("misim", "sweep", "merge", "3", "1", "2", "-O", "merged")
	s.expectSame("one", "two", "merged")

	resume := func(folder string) {
		if printed := s.sweep("-O", folder); !strings.Contains(printed, "Resuming") || strings.Contains(printed, "640 of 640") {
			t.Errorf("%s was not resumed midway:\n%s", folder, printed)
		}
		s.expectSame("one", folder)
	}
	for budget, saved := range map[string]string{"--max-runs=100": "100 of 640", "--max-time=1ms": " of 640"} {
		short, printed := s.command("misim", slices.Concat(s.args, []string{"-O", budget[2:], budget})...)
		if _ = short.Run(); short.ProcessState.ExitCode() != exitInconclusive || !strings.Contains(printed.String(), saved) {
			t.Errorf("%v\n%s", short.ProcessState, printed)
		}
	}
	resume("max-runs=100")
	killed, _ := s.start("killed", "--jobs", "1")
	_ = killed.Process.Kill()
	_ = killed.Wait()
	resume("killed")
	if runtime.GOOS == "windows" {
		return
	}

	interrupted, printed := s.start("interrupted", "--jobs", "1")
	_ = interrupted.Process.Signal(os.Interrupt)
	if _ = interrupted.Wait(); interrupted.ProcessState.ExitCode() != exitInterrupted || !strings.Contains(printed.String(), "the same command resumes") {
		t.Errorf("%v\n%s", interrupted.ProcessState, printed)
	}
	resume("interrupted")

	// A limit on the size of files fails a write halfway, as a full disk does.
	full, printed := s.command("/bin/sh", slices.Concat([]string{"-c", `ulimit -f 20 && exec misim "$@"`, "sh"}, s.args, []string{"-O", "full"})...)
	if _ = full.Run(); full.ProcessState.ExitCode() != exitUnfinished || !strings.Contains(printed.String(), "cannot save a run") {
		t.Errorf("%v\n%s", full.ProcessState, printed)
	}
	resume("full")
}

// BenchmarkSweep times the whole command for 10,000 runs.
func BenchmarkSweep(b *testing.B) {
	for _, jobs := range []string{"1", "2"} {
		b.Run("cores="+jobs, func(b *testing.B) {
			s, n := newSweeper(b, "--runs", "10000"), 0
			s.env = append(s.env, "GOMAXPROCS="+jobs)
			for b.Loop() {
				n++
				s.sweep("-O", strconv.Itoa(n))
			}
		})
	}
}
