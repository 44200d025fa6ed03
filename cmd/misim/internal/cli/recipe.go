package cli

import (
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy"
	"github.com/misim/misim/model/mtl"
)

// A recipe makes the model that the flags describe, and variants of it, from any goroutine.
type recipe struct {
	source   *model.Source
	survey   *deploy.Survey // nil without --deploy
	settings []model.Setting
	io       ioFaults
	replay   replay
	formulas *mtl.Script // nil without -m
	waive    []string
}

// resolve returns the model with further settings applied after those of --set.
func (r *recipe) resolve(more ...model.Setting) (*model.Model, error) {
	m, err := r.source.Resolve(slices.Concat(r.settings, more)...)
	if err != nil {
		return nil, err
	}
	if err := r.replay.addTo(m); err != nil {
		return nil, err
	}
	if err := r.addFormulas(m); err != nil {
		return nil, err
	}
	if m.Experiment != nil {
		m.Experiment.Waive = append(m.Experiment.Waive, r.waive...)
	}
	return m, r.io.addTo(m)
}

// addFormulas comes after the workflow, whose kills can set formulas off.
func (r *recipe) addFormulas(m *model.Model) error {
	switch {
	case r.formulas == nil:
		return nil
	case m.Experiment == nil:
		return usageError("-m needs an experiment to act in: -e FILE")
	}
	return r.formulas.Apply(m)
}
