package deploy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/doc"
)

// An argument is a file or a folder, with the service whose it is, or "".
type argument struct{ owner, path string }

func parseArgument(root, text string) argument {
	within := func(path string) string {
		if filepath.IsAbs(path) || root == "" || path == "" {
			return path
		}
		return filepath.Join(root, path)
	}
	prefix, path := model.SplitDeployed(text)
	if exists(within(text)) {
		return argument{path: within(text)}
	}
	return argument{strings.TrimSuffix(prefix, "="), within(path)}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (c *collector) refuse(path, message string) {
	c.Errors = append(c.Errors, model.Problem{File: path, Message: message})
}

func (c *collector) collect(a argument) {
	c.arguments = append(c.arguments, a)
	info, err := os.Stat(a.path)
	switch base := filepath.Base(a.path); {
	case a.path == "":
		c.refuse("", "a deployed configuration needs a path: [SERVICE=]PATH")
	case err == nil && info.IsDir():
		c.collectFolder(a)
	case err == nil && (base == chart || slices.Contains(kustomizations, base)):
		c.render(filepath.Dir(a.path))
	case !c.readFile(a, a.path):
		c.refuse(a.path, "this is none of the formats that can be deployed: "+formats)
	}
}

const formats = "Kubernetes manifests, an Envoy bootstrap file, Spring's settings or a gRPC service config"

// configuration matches the names of the files in a folder that are looked into.
var configuration = lazy.Regexp(`(?i)\.(ya?ml|json|properties|conf|cfg|toml|tf|hcl|jsonnet|cue)` +
	`(\.(template|tmpl|tpl|j2))?$|^Caddyfile$`)

func (c *collector) collectFolder(a argument) {
	var toRender, others []string
	found := false
	err := fs.WalkDir(os.DirFS(a.path), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(a.path, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && isBeside(path):
			return fs.SkipDir
		case entry.IsDir() && rendererOf(path) != nil:
			toRender = append(toRender, path)
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), "."):
		case !isRegular(path):
			others = append(others, name)
		case !configuration().MatchString(entry.Name()):
		case c.readFile(a, path):
			found = true
		default:
			others = append(others, name)
		}
		return nil
	})
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		c.refuse(filepath.Join(a.path, pathErr.Path), "cannot read it: "+pathErr.Err.Error())
	} else if !found && toRender == nil {
		c.refuse(a.path, "the folder holds no "+formats)
	}
	for _, name := range others {
		c.Add(&doc.Node{File: a.path}, "these files are of no known format, and are not read", name)
	}
	c.renderAll(a.path, toRender)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isBeside reports whether a folder is hidden, or holds what a project's build made or its tests use.
func isBeside(folder string) bool {
	parent, name := filepath.Split(folder)
	isProject := slices.ContainsFunc([]string{"pom.xml", "build.gradle", "build.gradle.kts"}, func(file string) bool {
		return exists(filepath.Join(parent, file))
	})
	return strings.HasPrefix(name, ".") || name == "node_modules" ||
		name == "test" && filepath.Base(parent) == "src" || isProject && (name == "target" || name == "build")
}
