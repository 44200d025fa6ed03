// Package outdir writes output folders. Files appear whole or not at all, and
// only a file that misim wrote, and that nobody has changed since, is ever replaced.
package outdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

// A Folder collects files out of sight until Commit puts them in place.
type Folder struct {
	Path   string
	staged []*file
	made   []string // folders to take away again if they stay empty
	mark   *file    // an empty one at the top, by which a later run knows that this one was killed
}

// Exact returns the folder at path, which need not exist yet.
func Exact(path string) *Folder { return &Folder{Path: path} }

// Stamped makes a new folder in parent, named after an experiment and the time.
func Stamped(parent, name string, now time.Time) (*Folder, error) {
	f := &Folder{}
	if err := f.mkdir(parent); err != nil {
		return nil, err
	}
	base := filepath.Join(parent, SafeName(name)+now.Format("_2006-01-02_15-04-05"))
	f.Path = base
	for n := 2; ; n++ {
		err := os.Mkdir(f.Path, 0o777)
		if err == nil {
			f.made = append(f.made, f.Path)
			return f, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, failure(f.Path, err)
		}
		f.Path = fmt.Sprintf("%s_%d", base, n)
	}
}

// Create stages a file, named with slashes from the folder, and returns its writer.
func (f *Folder) Create(name string) (io.Writer, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("cannot write %q: it is not a name inside %s", name, f.Path)
	}
	path := filepath.Join(f.Path, name)
	if err := f.mkdir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if f.mark == nil {
		removeLeftovers(f.Path)
		mark, err := stage(name, filepath.Join(f.Path, filepath.Base(name)))
		if err != nil {
			return nil, err
		}
		f.mark = mark
	}
	staged, err := stage(name, path)
	if err != nil {
		return nil, err
	}
	f.staged = append(f.staged, staged)
	return staged, nil
}

// Write stages a file with what write produces.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	w, err := f.Create(name)
	if err != nil {
		return err
	}
	return write(w)
}

// WriteBytes stages a file with the given content.
func (f *Folder) WriteBytes(name string, content []byte) error {
	return f.Write(name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Commit puts the staged files in place. If one of them would replace a file
// that is not misim's, it puts none, and the error is a *ForeignError. Nor does it put any if one
// of the fresh names is taken, even by a run at this very moment; the error is then fs.ErrExist.
func (f *Folder) Commit(fresh ...string) error {
	defer f.Discard()
	if len(f.staged) == 0 {
		return nil
	}
	for _, staged := range f.staged {
		if err := staged.flush(); err != nil {
			return err
		}
	}
	claim, err := f.claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	for _, name := range fresh {
		if _, err := os.Lstat(filepath.Join(f.Path, name)); err == nil {
			return failure(filepath.Join(f.Path, name), fs.ErrExist)
		}
	}
	for _, staged := range f.staged {
		// On Windows a virus scanner may hold a new file for a moment.
		if err := robustio.Rename(staged.temporary, staged.path); err != nil {
			return failure(staged.path, err)
		}
	}
	return nil
}

// Discard removes what was staged and not committed, and the folders that were made for it.
func (f *Folder) Discard() {
	for _, staged := range f.staged {
		_ = os.Remove(staged.temporary) // gone already if it was committed
	}
	if f.mark != nil {
		_ = os.Remove(f.mark.temporary)
	}
	for _, folder := range slices.Backward(f.made) {
		_ = os.Remove(folder) // stays unless it is empty
	}
	f.staged, f.made, f.mark = nil, nil, nil
}

func (f *Folder) mkdir(path string) error {
	var missing []string
	for p := path; p != filepath.Dir(p); p = filepath.Dir(p) {
		if _, err := os.Stat(p); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, p)
	}
	slices.Reverse(missing)
	f.made = append(f.made, missing...)
	if err := os.MkdirAll(path, 0o777); err != nil {
		return failure(path, err)
	}
	return nil
}

// failure names the file that the user knows, not a temporary one.
func failure(path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
