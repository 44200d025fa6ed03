// Package model holds what a user describes: an architecture and an experiment.
// It loads them from JSON or YAML, checks them, and says what load they imply.
//
// The comment of each field is also its description in the JSON Schemas. Defaults
// named there are filled in by loading; a struct built in Go has to set them itself.
package model

import (
	"slices"

	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/schemas"
)

// A Problem is something wrong or doubtful in an input: its File, Line, Path and Message.
type Problem = doc.Problem

// Problems is the error for bad input. It holds everything that was found.
type Problems = doc.Problems

// The dialects: the sets of defaults under which files are read.
const (
	Native = "native"
	MiSim4 = "misim4"
)

// Model is a checked architecture with its experiment.
type Model struct {
	Architecture *Architecture
	// Experiment is nil if none was given.
	Experiment *Experiment
	Warnings   Problems
}

// Load reads and checks an architecture file and an experiment file. Bad input gives a Problems.
func Load(architecture, experiment string) (*Model, error) {
	source, err := Read(Files{Architecture: []File{{Path: architecture}}, Experiment: File{Path: experiment}})
	if err != nil {
		return nil, err
	}
	return source.Resolve()
}

// Validate checks a model that was built or changed in Go, completes its references
// to operations, and adds to its warnings. Bad input gives a Problems.
func (m *Model) Validate() error {
	var architecture, experiment doc.Log
	checkSchema(spot{log: &architecture}, schemas.Architecture, m.Architecture)
	if m.Experiment != nil {
		checkSchema(spot{log: &experiment}, schemas.Experiment, m.Experiment)
	}
	validate(m, &architecture, &experiment)
	for _, w := range slices.Concat(architecture.Warnings, experiment.Warnings) {
		if !slices.ContainsFunc(m.Warnings, func(old Problem) bool { return old.Message == w.Message }) {
			m.Warnings = append(m.Warnings, w)
		}
	}
	return slices.Concat(architecture.Errors, experiment.Errors).Err()
}

// valueOr returns the value of an optional key, or a default if it is absent.
func valueOr[T comparable](p *T, absent T) T {
	if p == nil {
		return absent
	}
	return *p
}
