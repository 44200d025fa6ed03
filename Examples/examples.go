// Package examples embeds the runnable examples.
//
// The A-E system lies at the top. Every other example has a folder, with an
// architecture.json and an experiment.json whose description says what it teaches.
// A cure.json beside them is an overlay that mends the architecture.
// The folder bookshop has made-up traces and manifests instead, to import a model from.
package examples

import "embed"

// FS holds the examples.
//
//go:embed *.json */*
var FS embed.FS

// The files of the A-E system.
const (
	Architecture = "architecture_model.json"
	Experiment   = "experiment_model.json"
)
