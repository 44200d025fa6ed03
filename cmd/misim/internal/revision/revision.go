// Package revision gives access to the files of a git revision, through the user's own git.
package revision

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Copy holds the files of a repository as they were.
type Copy struct {
	name string
	top  os.FileInfo
	// scratch holds the files, and the index through which they were taken.
	scratch string
}

// Take copies the files of a revision of the repository that a folder is in. It leaves the repository's own
// index and files alone.
func Take(ctx context.Context, folder, name string) (*Copy, error) {
	top, err := git(ctx, folder, "", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("%q is no folder, and %s is in no git repository: %w", name, folder, err)
	}
	tree, err := git(ctx, top, "", "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("%q is neither a folder nor a revision of this repository; a shallow clone may lack it",
			name)
	}
	c := &Copy{name: name}
	c.top, err = os.Stat(top)
	if err != nil {
		return nil, err
	}
	c.scratch, err = os.MkdirTemp("", "misim-base-")
	if err != nil {
		return nil, err
	}
	// The whole tree, since a kustomization or an experiment may name any file in it.
	index := filepath.Join(c.scratch, "index")
	if _, err = git(ctx, top, index, "read-tree", tree); err == nil {
		// Git makes the folders that end in a slash, and on Windows too it takes no backslash for one.
		_, err = git(ctx, top, index, "checkout-index", "--all", "--prefix="+filepath.ToSlash(c.root())+"/")
	}
	if err != nil {
		c.Remove()
		return nil, err
	}
	return c, nil
}

func (c *Copy) root() string { return filepath.Join(c.scratch, "files") }

// Path returns where a file of the working tree is in the copy. One outside the repository stays where it is.
func (c *Copy) Path(path string) string {
	absolute, _ := filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		absolute = target
	}
	// Git's name for the top may differ from the user's, in letter case or by a substituted drive.
	for folder := absolute; ; folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, c.top) {
			return filepath.Join(c.root(), absolute[len(folder):])
		}
		if folder == filepath.Dir(folder) {
			return path
		}
	}
}

// Describe rewrites the paths of the copy in a message as git writes them: "main:k8s/api.yaml".
func (c *Copy) Describe(message string) string {
	return strings.ReplaceAll(message, c.root()+string(filepath.Separator), c.name+":")
}

// Remove deletes the copy.
func (c *Copy) Remove() { _ = os.RemoveAll(c.scratch) }

func git(ctx context.Context, folder, index string, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", arguments...)
	var complaint bytes.Buffer
	command.Dir, command.Stderr = folder, &complaint
	if index != "" {
		command.Env = append(os.Environ(), "GIT_INDEX_FILE="+index)
	}
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s", arguments[0], cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return strings.TrimSpace(string(out)), nil
}
