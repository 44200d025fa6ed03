package outdir

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
	for _, name := range names {
		if err := f.checkOwner(name, nil); err != nil {
			return err
		}
	}
	_, err := f.Create(ledgerName)
	if err == nil {
		last := len(f.staged) - 1
		err = os.Remove(f.staged[last].temporary)
		f.staged = f.staged[:last]
	}
	return err
}

// checkOwner accepts a file that is absent, is in the ledger, or has the very content that is to be written.
func (f *Folder) checkOwner(name string, next []byte) error {
	path := filepath.Join(f.Path, name)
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
	ledger, _ := os.ReadFile(filepath.Join(f.Path, ledgerName)) // without one, nothing is ours
	if !bytes.Equal(sum, next) && !bytes.Contains(ledger, entry(sum, name)) {
		return &ForeignError{path}
	}
	return nil
}

// claim checks that the staged files may take their places, and enters them in the ledger.
func (f *Folder) claim() error {
	path := filepath.Join(f.Path, ledgerName)
	ledger, _ := os.ReadFile(path)
	var entries []byte
	for _, staged := range f.staged {
		sum := staged.digest.Sum(nil)
		if err := f.checkOwner(staged.name, sum); err != nil {
			return err
		}
		if line := entry(sum, staged.name); !bytes.Contains(ledger, line) {
			entries = append(entries, line...)
		}
	}
	if len(entries) == 0 {
		return nil
	}
	if err := appendTo(path, entries); err != nil {
		return failure(path, err)
	}
	return nil
}

func entry(sum []byte, name string) []byte { return fmt.Appendf(nil, "%x %s\n", sum[:16], name) }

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
