// Package corpus finds, for tests, the real files that are kept beside the repository.
package corpus

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/misim/misim/internal/slow"
)

// Path returns the path of something in ../shared/corpus. Where that folder is
// absent it skips the test, even in CI: it is no part of a clone, and nothing installs it.
func Path(t testing.TB, parts ...string) string {
	t.Helper()
	slow.Skip(t)
	_, here, _, _ := runtime.Caller(0)
	root := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "corpus")
	if _, err := os.Stat(root); err != nil {
		t.Skip("the corpus is not here")
	}
	return filepath.Join(append([]string{root}, parts...)...)
}

// Missing skips a test for want of something that CI provides, and fails it there.
func Missing(t testing.TB, what string) {
	t.Helper()
	if InCI() {
		t.Fatalf("%s is needed in CI", what)
	}
	t.Skipf("%s is not here", what)
}

// InCI reports whether every program that a test uses has to be there.
func InCI() bool { return os.Getenv("CI") == "true" }
