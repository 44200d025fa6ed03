package layout_test

import (
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	gomodule "golang.org/x/mod/module"

	"github.com/misim/misim/internal/corpus"
)

// A name that breaks either rule makes go install refuse the whole module, on every system.
func TestEveryFileInGitHasANameThatEverySystemTakes(t *testing.T) {
	if _, err := os.Stat("../../.git"); err != nil {
		t.Skip("this is no clone")
	}
	if _, err := exec.LookPath("git"); err != nil {
		corpus.Missing(t, "git")
	}
	out, err := exec.CommandContext(t.Context(), "git", "-C", "../..", "ls-files", "-z").Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]string{}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		if err := gomodule.CheckFilePath(name); err != nil {
			t.Error(err)
		}
		for ; name != "."; name = path.Dir(name) {
			if other, ok := seen[strings.ToLower(name)]; ok && other != name {
				t.Errorf("%s and %s differ only in letter case", other, name)
			}
			seen[strings.ToLower(name)] = name
		}
	}
}
