package results

import (
	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/model"
	"github.com/misim/misim/schemas"
)

// stageInputs stages the model of the run in a subfolder as it was written, so that --set acts on it as on its files.
func stageInputs(folder *outdir.Folder, sub string, m *model.Model) error {
	architecture, experiment, err := m.Encode()
	if err != nil {
		return err
	}
	architecturePath, experimentPath := InputsOf(sub)
	if err := folder.WriteBytes(architecturePath, architecture); err != nil {
		return err
	}
	return folder.WriteBytes(experimentPath, experiment)
}

// StageModel stages a model, spelled out, as native files. The experiment may be nil.
func StageModel(folder *outdir.Folder, a *model.Architecture, e *model.Experiment) error {
	architecture, err := a.Encode()
	files := []Editable{{Architecture, architecture, schemas.Architecture}}
	if err == nil && e != nil {
		var experiment []byte
		experiment, err = e.Encode()
		files = append(files, Editable{Experiment, experiment, schemas.Experiment})
	}
	if err != nil {
		return err
	}
	return StageEditable(folder, files...)
}
