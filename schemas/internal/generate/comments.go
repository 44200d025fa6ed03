package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
)

// comments reads the doc comments of types and their fields from the module's source.
type comments struct {
	module string
	read   map[string]map[string]string // by package, then by "Type" or "Type.key"
	err    error
}

// of returns the comment of a type, or with a field that of the field.
func (c *comments) of(t reflect.Type, field *reflect.StructField) string {
	if c.read[t.PkgPath()] == nil {
		c.load(t.PkgPath())
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	if field != nil {
		name += "." + string(field.Tag)
	}
	return c.read[t.PkgPath()][name]
}

func (c *comments) load(pkg string) {
	if c.read == nil {
		c.read = map[string]map[string]string{}
	}
	found := map[string]string{}
	c.read[pkg] = found
	_, folder, _ := strings.Cut(pkg, "/misim/")
	paths, _ := filepath.Glob(filepath.Join(c.module, folder, "*.go"))
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			c.err = err
			return
		}
		for _, declaration := range file.Decls {
			if general, ok := declaration.(*ast.GenDecl); ok && general.Tok == token.TYPE {
				collect(found, general)
			}
		}
	}
}

func collect(found map[string]string, declaration *ast.GenDecl) {
	oneLine := func(comment *ast.CommentGroup) string { return strings.Join(strings.Fields(comment.Text()), " ") }
	spec, ok := declaration.Specs[0].(*ast.TypeSpec)
	if !ok {
		return
	}
	found[spec.Name.Name] = oneLine(declaration.Doc)
	if structure, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			if field.Tag != nil {
				found[spec.Name.Name+"."+strings.Trim(field.Tag.Value, "`")] = oneLine(field.Doc)
			}
		}
	}
}
