package outdir

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFileThatASpreadsheetHoldsLeavesTheFolderAsItWas(t *testing.T) {
	path, before := t.TempDir(), files{"summary.json": "first", "series.csv": "first"}
	must(t, commit(path, before))
	name, err := syscall.UTF16PtrFromString(filepath.Join(path, "series.csv"))
	must(t, err)
	held, err := syscall.CreateFile(name, syscall.GENERIC_READ, syscall.FILE_SHARE_READ, nil, syscall.OPEN_EXISTING, 0, 0)
	must(t, err)
	defer syscall.CloseHandle(held) //nolint:errcheck // it was only read
	next := Exact(path)
	must(t, next.WriteBytes("summary.json", []byte("second")))
	must(t, next.WriteBytes("series.csv", []byte("second")))
	if next.Commit() == nil {
		t.Error("a held file was replaced")
	}
	wantContents(t, path, before)
}
