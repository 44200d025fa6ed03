package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/schemas"
)

func validate(m *Model, architecture, experiment *doc.Log) {
	root := spot{log: architecture}
	names := checkArchitecture(root, m.Architecture)
	if len(architecture.Errors) == 0 {
		checkCycles(root, m.Architecture)
	}
	if m.Experiment != nil {
		root = spot{log: experiment}
		checkExperiment(root, m.Experiment, names)
	}
}

// A spot is a value of a model under check, known by its JSON pointer.
type spot struct {
	log     *doc.Log
	pointer string
}

func (s spot) key(key string) spot { return spot{s.log, s.pointer + "/" + key} }

func (s spot) item(list string, i int) spot { return s.key(list + "/" + strconv.Itoa(i)) }

func (s spot) problem(message string) Problem {
	if s.log.Root == nil {
		return Problem{Path: strings.ReplaceAll(strings.TrimPrefix(s.pointer, "/"), "/", "."), Message: message}
	}
	return s.log.Problem(s.log.Root.Find(s.pointer), message)
}

// refuse records an error, unless the value has one already: what failed to decode is zero, which is no news.
func (s spot) refuse(message string) {
	p := s.problem(message)
	if s.log.Full() || !slices.ContainsFunc(s.log.Errors, func(old Problem) bool {
		return old.File == p.File && old.Line == p.Line && old.Path == p.Path
	}) {
		s.log.Errors = append(s.log.Errors, p)
	}
}

func (s spot) warn(message string) { s.log.Warnings = append(s.log.Warnings, s.problem(message)) }

// unknown refuses a name that is not among the known ones.
func (s spot) unknown(what, name string, known []string) {
	message := fmt.Sprintf("there is no %s %q", what, name)
	if !s.log.Full() {
		message += doc.Suggest(name, known)
	}
	s.refuse(message)
}

// checkSchema holds a value that was built in Go against its JSON Schema, for the
// ranges and words that are checked in a file as it is decoded.
func checkSchema[T Architecture | Experiment](at spot, schema string, value *T) {
	data, err := json.Marshal(value)
	if err == nil {
		err = schemas.Validate(schema, data)
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		refuseLeaves(at, invalid)
	} else if err != nil {
		at.refuse(err.Error())
	}
}

var plainWords = strings.NewReplacer(">=", "at least", "<=", "at most", ">", "above", " but found", ", not", "1e+06", "1000000", "1e+07", "10000000")

func refuseLeaves(root spot, invalid *jsonschema.ValidationError) {
	if len(invalid.Causes) == 0 {
		spot{root.log, invalid.InstanceLocation}.refuse(plainWords.Replace(invalid.Message))
	}
	slices.SortStableFunc(invalid.Causes, func(a, b *jsonschema.ValidationError) int {
		return strings.Compare(a.InstanceLocation, b.InstanceLocation)
	})
	for _, cause := range invalid.Causes {
		refuseLeaves(root, cause)
	}
}

func checkDistribution(at spot, key string, d *Distribution) {
	if d == nil {
		return
	}
	if flaw := d.flaw(); flaw != "" {
		at.key(key).refuse(flaw)
	}
}
