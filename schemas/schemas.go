// Package schemas embeds the JSON Schemas of misim's inputs and results.
//
// The files are generated from the Go types and their comments.
package schemas

//go:generate go run ./internal/generate

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// FS holds the schemas, each as NAME.schema.json.
//
//go:embed *.schema.json
var FS embed.FS

// The names of the schemas.
const (
	Architecture = "architecture"
	Experiment   = "experiment"
	Summary      = "summary"
	Sweep        = "sweep"
	SweepSummary = "sweep-summary"
	FlinkSummary = "flink-summary"
	HuntSummary  = "hunt-summary"
)

var compiled sync.Map // name to *jsonschema.Schema

// Validate checks JSON against the named schema. A violation is a *jsonschema.ValidationError.
func Validate(name string, data []byte) error {
	schema, err := compile(name)
	if err != nil {
		return fmt.Errorf("the %s schema: %w", name, err)
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	return schema.Validate(value)
}

func compile(name string) (*jsonschema.Schema, error) {
	cached, _ := compiled.Load(name)
	if schema, ok := cached.(*jsonschema.Schema); ok {
		return schema, nil
	}
	file := name + ".schema.json"
	text, err := FS.ReadFile(file)
	if err != nil {
		return nil, err
	}
	schema, err := jsonschema.CompileString("misim:///"+file, string(text))
	if err == nil {
		compiled.Store(name, schema)
	}
	return schema, err
}
