package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

type files = map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func staged(path string, content files) (*Folder, error) {
	f := Exact(path)
	for name, text := range content {
		if err := f.WriteBytes(name, []byte(text)); err != nil {
			f.Discard()
			return nil, err
		}
	}
	return f, nil
}

func commit(path string, content files) error {
	f, err := staged(path, content)
	if err != nil {
		return err
	}
	return f.Commit()
}

// contents returns every file in a folder but the ledger, temporary ones included.
func contents(t *testing.T, path string) files {
	t.Helper()
	found := files{}
	must(t, fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == ledgerName {
			return err
		}
		data, err := os.ReadFile(filepath.Join(path, name))
		found[name] = string(data)
		return err
	}))
	return found
}

func wantContents(t *testing.T, path string, want files) {
	t.Helper()
	if got := contents(t, path); !maps.Equal(got, want) {
		t.Errorf("the folder holds %.40q, want %.40q", got, want)
	}
}

func TestFilesAppearOnlyAtCommit(t *testing.T) {
	path, want := t.TempDir(), files{"a": "1", "raw/long": strings.Repeat("row\n", 50_000), "empty": ""}
	f, err := staged(path, want)
	must(t, err)
	for name := range contents(t, path) {
		if _, early := want[name]; early {
			t.Errorf("%s is there before the commit", name)
		}
	}
	must(t, f.Commit())
	wantContents(t, path, want)
}

func TestDiscardLeavesNoTrace(t *testing.T) {
	parent := t.TempDir()
	f, err := staged(filepath.Join(parent, "new", "deeper"), files{"raw/a": "1"})
	must(t, err)
	must(t, f.Check("b"))
	f.Discard()
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestOneFailedWriteKeepsAllFilesOut(t *testing.T) {
	path := t.TempDir()
	must(t, commit(path, files{"a": "old"}))
	f, err := staged(path, files{"a": "new"})
	must(t, err)
	must(t, f.WriteBytes("b", make([]byte, 100_000)))
	must(t, os.Remove(f.staged[1].temporary))
	if err := f.Commit(); err == nil || !strings.Contains(err.Error(), "cannot write "+filepath.Join(path, "b")) {
		t.Errorf("got %v", err)
	}
	wantContents(t, path, files{"a": "old"})
}

func TestOwnFilesAreReplacedAndOthersStay(t *testing.T) {
	path := t.TempDir()
	must(t, os.WriteFile(filepath.Join(path, "notes"), []byte("mine"), 0o600))
	must(t, commit(path, files{"a": "1", "b": "1"}))
	must(t, appendTo(filepath.Join(path, ledgerName), []byte("\n0123"))) // as a crash leaves it
	must(t, commit(path, files{"a": "2"}))
	must(t, commit(path, files{"a": "3"}))
	wantContents(t, path, files{"a": "3", "b": "1", "notes": "mine"})
}

func TestAFileThatIsNotOursStopsTheWholeCommit(t *testing.T) {
	for name, obstruct := range map[string]func(path string) error{
		"the user's":  func(path string) error { return os.WriteFile(filepath.Join(path, "b"), []byte("mine"), 0o600) },
		"a folder":    func(path string) error { return os.Mkdir(filepath.Join(path, "b"), 0o700) },
		"a link":      func(path string) error { return os.Symlink("a", filepath.Join(path, "b")) },
		"ours, moved": func(path string) error { return os.Rename(filepath.Join(path, "c"), filepath.Join(path, "b")) },
		"ours, edited": func(path string) error {
			return errors.Join(commit(path, files{"b": "1"}), appendTo(filepath.Join(path, "b"), []byte("!")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := t.TempDir()
			must(t, commit(path, files{"a": "1", "c": "1"}))
			must(t, obstruct(path))
			before := contents(t, path)
			for _, err := range []error{Exact(path).Check("a", "b"), commit(path, files{"a": "2", "b": "2"})} {
				if foreign, ok := errors.AsType[*ForeignError](err); !ok || foreign.Path != filepath.Join(path, "b") {
					t.Errorf("got %v", err)
				}
			}
			wantContents(t, path, before)
		})
	}
}

func TestNamesStayInsideTheFolder(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{"../a", filepath.Join(parent, "a"), ""} {
		if commit(filepath.Join(parent, "out"), files{name: "1"}) == nil {
			t.Errorf("%q is written", name)
		}
	}
	wantContents(t, parent, files{})
}

func TestAFolderThatCannotBeWrittenIsRefusedBeforeTheRun(t *testing.T) {
	path := t.TempDir()
	must(t, commit(path, files{"a": "1"}))
	if err := Exact(filepath.Join(path, "a", "out")).Check(); err == nil || !strings.Contains(err.Error(), "cannot write") {
		t.Errorf("below a file: %v", err)
	}
	if os.Geteuid() == 0 || runtime.GOOS == "windows" {
		t.Skip("a folder cannot be made read-only for this user")
	}
	must(t, os.Chmod(path, 0o500))
	defer func() { must(t, os.Chmod(path, 0o700)) }()
	_, stamping := Stamped(path, "x", time.Now())
	for _, err := range []error{Exact(path).Check("a"), commit(path, files{"a": "2"}), stamping} {
		if !errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("got %v", err)
		}
	}
	wantContents(t, path, files{"a": "1"})
}

func TestRunsIntoOneFolderAtOnceLeaveTheFilesOfOne(t *testing.T) {
	for range 5 {
		path := filepath.Join(t.TempDir(), "out")
		written := func(text string) files {
			content := files{}
			for i := range 20 {
				content[fmt.Sprint("raw/", i)] = text
			}
			return content
		}
		var runs sync.WaitGroup
		for i := range 8 {
			runs.Go(func() {
				if err := commit(path, written(fmt.Sprint(i))); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
		wantContents(t, path, written(contents(t, path)["raw/0"]))
	}
}

func TestRunsInOneSecondGetFoldersOfTheirOwn(t *testing.T) {
	parent, now := t.TempDir(), time.Date(2025, 3, 1, 12, 0, 5, 0, time.UTC)
	for _, want := range []string{"Café_1_2_2025-03-01_12-00-05", "Café_1_2_2025-03-01_12-00-05_2"} {
		f, err := Stamped(parent, "../Café: 1/2", now)
		must(t, err)
		if f.Path != filepath.Join(parent, want) {
			t.Errorf("got %s, want %s", f.Path, want)
		}
	}
	if long := SafeName(strings.Repeat("𠀀", 500)); len(long) > 200 || SafeName("..") != "experiment" {
		t.Errorf("got %q and %q", long, SafeName(".."))
	}
}

func TestAFileIsStillMisimsUnderItsNameInAnotherCase(t *testing.T) {
	path := t.TempDir()
	must(t, commit(path, files{"figures/api.svg": "first"}))
	// Where case is ignored, the second name leads to the file already.
	err := os.Link(filepath.Join(path, "figures/api.svg"), filepath.Join(path, "figures/API.svg"))
	if !errors.Is(err, fs.ErrExist) {
		must(t, err)
	}
	next, err := staged(path, files{"figures/API.svg": "second"})
	must(t, err)
	if stale := next.Untouched("figures"); len(stale) > 0 {
		t.Errorf("%q would be left over", stale)
	}
	must(t, next.Commit())
}
