package kube

import (
	"errors"
	"fmt"
	"slices"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/doc"
)

// Parse returns the documents of a file in YAML or JSON as kubectl reads them,
// with warnings, or else what is wrong with it.
func Parse(f model.File) (documents []*doc.Node, warnings, problems model.Problems) {
	var err error
	if f.Data == nil {
		f.Data, err = doc.ReadFile(f.Path)
	}
	if err == nil {
		documents, err = doc.ParseAll(f.Path, f.Data)
	}
	problems, _ = errors.AsType[model.Problems](err)
	if err != nil && helmTag().Match(f.Data) {
		problems = model.Problems{{File: f.Path, Line: problems[0].Line, Message: Unrendered}}
	}
	for _, document := range documents {
		warnings = dropRepeats(document, warnings)
	}
	return documents, warnings, problems
}

// dropRepeats keeps only the last entry of a key, at every depth, and adds a warning for each other one.
func dropRepeats(n *doc.Node, warnings model.Problems) model.Problems {
	if n.Kind == doc.Map && len(n.Items) > 1 {
		last := map[string]*doc.Node{}
		for _, entry := range n.Items {
			last[entry.Key] = entry
		}
		n.Items = slices.DeleteFunc(n.Items, func(entry *doc.Node) bool {
			kept := last[entry.Key]
			if kept == entry || entry.Key == "" { // a {{tag}} without quotes has no key
				return false
			}
			message := fmt.Sprintf("%q is given again on line %d, and only the last counts", entry.Key, kept.Line)
			if entry.Key == "apiVersion" {
				message += `; is a "---" missing between two objects?`
			}
			if entry.Kind != doc.Scalar || entry.Text != kept.Text || entry.Key == "apiVersion" {
				warnings = append(warnings, model.Problem{File: entry.File, Line: entry.Line, Message: message})
			}
			return true
		})
	}
	for _, item := range n.Items {
		warnings = dropRepeats(item, warnings)
	}
	return warnings
}

// Unrendered is the message about a Helm template.
const Unrendered = `this is a template of a Helm chart; give the output of "helm template" in its place`

var helmTag = lazy.Regexp(`\{\{[^{}]*(\.Values|\.Release|\.Chart|include ")`)

// IsTemplate reports whether Helm's tags keep a file from being read. A sound one may quote them, in a ConfigMap.
func IsTemplate(data []byte) bool {
	if !helmTag().Match(data) {
		return false
	}
	_, err := Read(model.File{Path: "template.yaml", Data: data})
	return err != nil
}
