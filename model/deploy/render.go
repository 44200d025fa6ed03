package deploy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/doc"
)

const chart = "Chart.yaml"

var kustomizations = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

var releaseName = lazy.Regexp(`^[a-z0-9][a-z0-9.-]*$`)

// rendererOf returns the command that makes manifests of a folder, or nil if it holds them as they are.
func rendererOf(folder string) []string {
	if strings.HasPrefix(folder, "-") {
		folder = "./" + folder
	}
	if kustomizationOf(folder) != "" {
		return []string{"kubectl", "kustomize", folder}
	}
	if !exists(filepath.Join(folder, chart)) {
		return nil
	}
	// Under the chart's own name, most charts give their objects plain names.
	if name := parsed(filepath.Join(folder, chart)).Get("name").String(); releaseName().MatchString(name) {
		return []string{"helm", "template", name, folder}
	}
	return []string{"helm", "template", folder}
}

func kustomizationOf(folder string) string {
	for _, name := range kustomizations {
		if path := filepath.Join(folder, name); isRegular(path) {
			return path
		}
	}
	return ""
}

// parsed returns nil for a file that is broken, which its renderer will tell.
func parsed(path string) *doc.Node {
	data, _ := doc.ReadFile(path)
	tree, _ := doc.Parse(path, data)
	return tree
}

// renderAll refuses a base beside its overlays, as only one of them is deployed.
func (c *collector) renderAll(around string, folders []string) {
	buildsOnOther := func(folder string) bool {
		tree := parsed(kustomizationOf(folder))
		return slices.ContainsFunc(slices.Concat(tree.Get("resources").Elements(), tree.Get("bases").Elements()),
			func(n *doc.Node) bool { return strings.HasPrefix(n.Text, "..") })
	}
	if len(folders) > 1 && slices.ContainsFunc(folders, buildsOnOther) {
		c.refuse(around, "its kustomizations build on each other, so give the one that is deployed: "+
			text.Some(folders, 8))
		return
	}
	for _, folder := range folders {
		c.render(folder)
	}
}

// render reads the output of the user's own kubectl or helm. Places within it are given by the command and a line.
func (c *collector) render(folder string) {
	const patience = 2 * time.Minute
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	words := rendererOf(folder)
	line, command := strings.Join(words, " "), exec.CommandContext(ctx, words[0], words[1:]...)
	command.WaitDelay = time.Second
	manifests, err := command.Output()
	exit, hasRun := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		c.refuse(folder, fmt.Sprintf(`it must be rendered, and %s is not installed; `+
			`run "%s > rendered.yaml" where it is, and give that file`, words[0], line))
	case ctx.Err() != nil:
		c.refuse(folder, fmt.Sprintf("%q did not end within %s", line, patience))
	case hasRun:
		c.refuse(folder, fmt.Sprintf("%q failed: %s", line, cause(exit)))
	case err != nil:
		c.refuse(folder, fmt.Sprintf("cannot run %q: %v", line, err))
	case len(bytes.TrimSpace(manifests)) == 0:
		c.refuse(folder, fmt.Sprintf("%q gives no manifests", line))
	default:
		c.files = append(c.files, model.File{Path: "$(" + line + ")", Data: manifests})
	}
}

// cause returns the line of a renderer's complaint that tells its error. The others may quote its input.
func cause(exit *exec.ExitError) string {
	lines := strings.Split(strings.TrimSpace(string(exit.Stderr)), "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.ToLower(line), "error") })
	if line := strings.TrimSpace(lines[max(i, 0)]); line != "" {
		return line
	}
	return exit.Error()
}
