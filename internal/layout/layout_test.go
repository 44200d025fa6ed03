// Package layout_test holds the project to the directions that docs/architecture.md describes.
package layout_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/misim/misim/"

// A rule says which of the project's packages some may import. The first that matches a package holds.
type rule struct{ packages, mayImport string }

var rules = []rule{
	{`internal/browsertest`, `internal/(corpus|slow)`},
	{`internal/corpus`, `internal/slow`},
	{`internal/.*|Examples`, ``},
	{`model`, `model/internal/.*|internal/lazy`},
	{`model/.*`, `model(/.*)?|patterns|internal/(text|lazy)`},
	{`patterns`, `model`},

	{`sim/internal/kernel`, ``},
	{`sim/internal/stats`, `model|sim/internal/kernel`},
	{`sim/(record|verdict)`, `model`},
	{`sim/finding`, `sim/(record|verdict)`},
	{`sim/internal/engine`, `model|patterns|sim/record|sim/internal/(kernel|stats)`},
	{`sim/internal/judge`, `model|sim/(record|verdict)|sim/internal/(kernel|stats)|internal/text`},
	{`sim/internal/explain`, `model|sim/(record|verdict|finding)`},
	{`sim`, `model|patterns|sim/(record|verdict|finding)|sim/internal/(engine|judge|explain)|internal/.*`},
	{`sim/stream`, `model|model/flink/scenario|sim/internal/(kernel|trials)|internal/.*`},
	{`sim/gate`, `model/check|sim|sim/(sweep|hunt|compare|stream|suite|cure|size)`},
	{`sim/.*`, `model|sim|sim/(record|verdict|finding|sweep|suite)|sim/internal/(kernel|trials)|internal/.*`},

	{`report(/.*)?`, `(model|report|internal)(/.*)?|sim(/\w+)?`},
	{`schemas`, `internal/text`},
	{`schemas/.*`, `model|schemas|sim(/\w+)?`},
	{`cmd/.*`, `.*`},
}

func matches(pattern, name string) bool {
	return regexp.MustCompile("^(" + pattern + ")$").MatchString(name)
}

// eachFile visits the project's source outside its tests.
func eachFile(t *testing.T, visit func(name, pkg string, file *ast.File)) {
	t.Helper()
	const root = "../.."
	visited := 0
	err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err == nil {
			name = strings.TrimPrefix(filepath.ToSlash(name), root+"/")
			visit(name, path.Dir(name), file)
			visited++
		}
		return err
	})
	if err != nil || visited == 0 {
		t.Fatal(err, visited)
	}
}

func TestImportsFollowTheFlowOfData(t *testing.T) {
	eachFile(t, func(name, pkg string, file *ast.File) {
		var allowed string
		for _, r := range rules {
			if matches(r.packages, pkg) {
				allowed = r.mayImport
				break
			}
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			own, isOwn := strings.CutPrefix(imported, module)
			touchesFiles := matches(`(sim|patterns|report)(/.*)?`, pkg) && matches(`(os|net)(/.*)?|io/fs|path/filepath`, imported)
			if isOwn && !matches(allowed, own) || touchesFiles {
				t.Errorf("%s must not import %s", name, imported)
			}
		}
	})
}

func TestTheEngineHasNoSentenceAndNoObjective(t *testing.T) {
	words, judging := regexp.MustCompile(`\pL +\pL`), regexp.MustCompile(`(?i)objective|patience|verdict`)
	eachFile(t, func(name, pkg string, file *ast.File) {
		ast.Inspect(file, func(node ast.Node) bool {
			// A name of two words, such as that of a random stream, is no sentence.
			if literal, ok := node.(*ast.BasicLit); ok && len(words.FindAllString(literal.Value, -1)) > 1 {
				t.Errorf("%s says %s", name, literal.Value)
			}
			if identifier, ok := node.(*ast.Ident); ok && judging.MatchString(identifier.Name) {
				t.Errorf("%s names %s", name, identifier.Name)
			}
			return pkg == "sim/internal/engine"
		})
	})
}
