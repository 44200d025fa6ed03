package explore

import (
	"cmp"
	"errors"
	"io/fs"
	"path"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/live"
)

// advice is where an example's description turns from what happens to what to type.
var advice = lazy.Regexp(`\. [^.]*(\B--?[a-z]|misim ).*`)

// OfExamples returns a server that offers the built-in examples. open makes the project of one.
func OfExamples(open func(model.Files) *Project) (*Server, error) {
	s := newServer()
	experiments, _ := fs.Glob(examples.FS, "*/experiment.json") // the pattern is well formed
	for _, experiment := range experiments {
		name := path.Dir(experiment)
		a, first := embedded(name + "/architecture.json")
		e, second := embedded(experiment)
		files := model.Files{Architecture: []model.File{a}, Experiment: e}
		source, third := model.Read(files)
		if err := errors.Join(first, second, third); err != nil {
			return nil, err
		}
		m, err := source.Resolve()
		if err != nil {
			return nil, err
		}
		meta := &m.Experiment.Meta
		s.projects[name] = open(files)
		s.gallery = append(s.gallery, live.Example{
			Name: name, Title: cmp.Or(meta.Name, name), Description: advice().ReplaceAllString(meta.Description, "."),
		})
	}
	return s, nil
}

func embedded(name string) (model.File, error) {
	data, err := examples.FS.ReadFile(name)
	return model.File{Path: name, Data: data}, err
}
