package outdir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/misim/misim/internal/lazy"
)

// A temporary file's name says which machine and process it belongs to, so that a later run can tell what a killed one
// left from what another is still writing.
var temporaryPattern = lazy.Regexp(`^\.misim-(?:([0-9a-f]{8})-([0-9]+)-)?[A-Z2-7]{10}\.tmp$`)

var thisMachine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	// Containers may share a host name, and yet not see each other's processes.
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(host+namespace)))
})

func temporaryName() string {
	return fmt.Sprintf(".misim-%s-%d-%s.tmp", thisMachine(), os.Getpid(), rand.Text()[:10])
}

// isLeftover reports whether a file is a temporary one whose process has ended. Where that cannot be known, it is one
// that has not been written for a day.
func isLeftover(entry fs.DirEntry) bool {
	owner := temporaryPattern().FindStringSubmatch(entry.Name())
	if owner == nil || !entry.Type().IsRegular() {
		return false
	}
	if pid, err := strconv.Atoi(owner[2]); err == nil && owner[1] == thisMachine() {
		return hasEnded(pid)
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > 24*time.Hour
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil { // only on Windows
		return !errors.Is(err, fs.ErrPermission)
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// removeLeftovers removes what killed runs left in a folder and below it. A folder may be large, so it is searched only
// if there is a leftover at its top; a run that stages anything has a file there.
func removeLeftovers(folder string) {
	top, _ := os.ReadDir(folder)
	if !slices.ContainsFunc(top, isLeftover) {
		return
	}
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && isLeftover(entry) {
			_ = os.Remove(filepath.Join(folder, name)) // one that stays does no harm
		}
		return nil
	})
}
