package outdir

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// ledgerName is the file in which a folder lists the checksums of what misim has
// written there. Lines are only ever appended, and before their files appear, so
// it stays true through a crash and with two runs at once.
const ledgerName = ".misim"

// ForeignError says that a file is in the way which misim did not write, or which was changed since.
type ForeignError struct{ Path string }

func (e *ForeignError) Error() string {
	return e.Path + " is in the way: misim did not write it, or it was changed since. Move it, or choose another folder"
}

// Check fails as Commit would if the named files were staged, so that a long run can be refused before it starts.
func (f *Folder) Check(names ...string) error {
	l, files := ledger{folder: f.Path}, make([]planned, len(names))
	for i, name := range names {
		files[i].name = name
	}
	if err := l.checkOwners(files); err != nil {
		return err
	}
	if err := f.mkdir(f.Path); err != nil {
		return err
	}
	probe, err := stage(ledgerName, filepath.Join(f.Path, ledgerName))
	if err != nil {
		return failure(f.Path, err)
	}
	return os.Remove(probe.temporary)
}

// Untouched returns the files with or below the given names that misim wrote before, and that no staged file will
// replace.
func (f *Folder) Untouched(names ...string) []string {
	l, left := ledger{folder: f.Path}, map[string]bool{}
	l.refresh()
	for line := range l.entries {
		_, name, _ := strings.Cut(line, " ")
		if top, _, _ := strings.Cut(name, "/"); slices.Contains(names, top) {
			left[name] = true
		}
	}
	namesakes := map[string]string{}
	for _, staged := range f.staged {
		delete(left, staged.name)
		namesakes[strings.ToLower(staged.name)] = staged.path
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(left)), func(name string) bool {
		info, err := os.Lstat(filepath.Join(f.Path, name))
		replaced, _ := os.Lstat(namesakes[strings.ToLower(name)])
		return err != nil || os.SameFile(info, replaced)
	})
}

// A ledger is what has been read of a folder's ledger file.
type ledger struct {
	folder  string
	entries map[string]bool
}

// open locks the ledger file until it is closed, where the file system has locks. Those of some clusters do not.
func (l *ledger) open(flag int) (io.ReadWriteCloser, error) {
	path := filepath.Join(l.folder, ledgerName)
	locked, err := lockedfile.OpenFile(path, flag, 0o666)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) {
		return os.OpenFile(path, flag, 0o666)
	}
	return locked, err
}

// has looks again before it says no, as another run may just have added the entry. Letter case does not count, since
// on some systems "API.svg" finds the "api.svg" of an earlier run.
func (l *ledger) has(entry string) bool {
	if l.entries[entry] {
		return true
	}
	l.refresh()
	for line := range l.entries {
		if strings.EqualFold(line, entry) {
			return true
		}
	}
	return false
}

func (l *ledger) refresh() {
	if in, err := l.open(os.O_RDONLY); err == nil { // without one, nothing is ours
		l.read(in)
		_ = in.Close()
	}
}

func (l *ledger) read(in io.Reader) {
	text, _ := io.ReadAll(in)
	l.entries = map[string]bool{}
	for line := range strings.SplitSeq(string(text), "\n") {
		l.entries[line] = true
	}
}

// A planned file is one that is to be written. Its checksum is nil until its content is known.
type planned struct {
	name string
	sum  []byte
}

// checkOwners keeps other runs from replacing the files while it reads them: on Windows one of the two would fail.
func (l *ledger) checkOwners(files []planned) error {
	lock, absent := l.open(os.O_RDONLY)
	if absent == nil {
		defer lock.Close()
	}
	for _, next := range files {
		if err := l.checkOwner(next.name, next.sum); err != nil {
			if errors.Is(absent, fs.ErrNotExist) && l.exists() { // the folder's first run has come in between
				return l.checkOwners(files)
			}
			return err
		}
	}
	return nil
}

func (l *ledger) exists() bool {
	_, err := os.Stat(filepath.Join(l.folder, ledgerName))
	return err == nil
}

// checkOwner accepts a file that is absent, is in the ledger, or has the very content that is to be written.
func (l *ledger) checkOwner(name string, next []byte) error {
	path := filepath.Join(l.folder, name)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return failure(path, err)
	}
	if !info.Mode().IsRegular() {
		return &ForeignError{path}
	}
	sum, err := checksum(path)
	if err != nil {
		return failure(path, err)
	}
	if !bytes.Equal(sum, next) && !l.has(entry(sum, name)) {
		return &ForeignError{path}
	}
	return checkNotHeld(path)
}

// checkNotHeld fails on Windows if a program such as a spreadsheet has the file open. It could not be replaced, and
// the folder would be left with some files of each run.
func checkNotHeld(path string) error {
	if runtime.GOOS != "windows" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return failure(path, err)
	}
	return file.Close()
}

// claim checks that the staged files may take their places, and enters them in the ledger.
// Until the result is closed other runs wait, so the folder never ends up with some files of each.
func (f *Folder) claim() (io.Closer, error) {
	l, files := ledger{folder: f.Path}, make([]planned, len(f.staged))
	for i, staged := range f.staged {
		files[i] = planned{staged.name, staged.digest.Sum(nil)}
	}
	if err := l.checkOwners(files); err != nil {
		return nil, err
	}
	file, err := l.open(os.O_RDWR | os.O_CREATE | os.O_APPEND)
	if err != nil {
		return nil, failure(filepath.Join(f.Path, ledgerName), err)
	}
	l.read(file)
	var lines []byte
	for _, next := range files {
		if line := entry(next.sum, next.name); !l.entries[line] {
			// The line end comes first, in case a crash cut the last line short.
			lines = append(append(lines, '\n'), line...)
		}
	}
	if _, err := file.Write(lines); err != nil {
		_ = file.Close()
		return nil, failure(filepath.Join(f.Path, ledgerName), err)
	}
	return file, nil
}

func entry(sum []byte, name string) string { return fmt.Sprintf("%x %s", sum[:16], name) }

func checksum(path string) ([]byte, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, in)
	return digest.Sum(nil), err
}
