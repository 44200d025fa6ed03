package explore

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/live"
)

// A takeaway is the changes in the forms that the command line takes. Both commands repeat the run on the screen.
type takeaway struct {
	Flags     string `json:"flags"`
	WithFlags string `json:"withFlags"`
	Files     []file `json:"files"`
	WithFiles string `json:"withFiles"`
	Note      string `json:"note"`
}

type file struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

func takeawayFor(_ context.Context, q *question) (answer, error) {
	e, p := q.edition, q.project
	settings := e.settings(q.Changes)
	m, err := e.Source.Resolve(settings...)
	if err != nil {
		return answer{}, err
	}
	t := &takeaway{
		Flags:     live.Flags(slices.Concat(e.seed, q.Changes)),
		WithFlags: strings.TrimSpace(p.command(p.Files) + " " + live.Flags(settings)),
	}
	files, err := filesFor(e.Source, p.Files, settings, m)
	if err != nil {
		return answer{}, err
	}
	if !p.gives(files, m) {
		t.Note = "An overlay cannot say these changes, as it only adds to a list or an object. Use the flags."
		return answer{Takeaway: t}, nil
	}
	for _, overlay := range files.Architecture[len(p.Files.Architecture):] {
		t.Files = append(t.Files, file{overlay.Path, string(overlay.Data)})
	}
	if experiment := files.Experiment; experiment.Path != p.Files.Experiment.Path {
		t.Files = append(t.Files, file{experiment.Path, string(experiment.Data)})
	}
	t.WithFiles, t.Note = p.command(files), "Save into the folder where you started misim explore, and run there:"
	if p.Files.Experiment.Data != nil {
		t.Note = "Write the examples with “misim init .”, save into the same folder, and run there:"
	}
	return answer{Takeaway: t}, nil
}

// filesFor returns a model's files with an overlay for the settings of the architecture, and a whole experiment if
// there are others. m is what the settings make of the source.
func filesFor(source *model.Source, files model.Files, settings []model.Setting, m *model.Model) (model.Files, error) {
	var taken []model.Setting
	overlay := model.File{Path: freeName(files, "explored")}
	for _, s := range settings {
		if data, err := source.Overlay(append(taken, s)...); err == nil {
			taken, overlay.Data = append(taken, s), data
		}
	}
	if taken != nil {
		files.Architecture = append(slices.Clip(files.Architecture), overlay)
	}
	if len(taken) == len(settings) {
		return files, nil
	}
	_, experiment, err := m.Encode()
	files.Experiment = model.File{Path: freeName(files, "explored-experiment"), Data: experiment}
	return files, err
}

// gives reports whether some files, without any setting, resolve to the architecture of a model.
func (p *Project) gives(files model.Files, m *model.Model) bool {
	recipe, err := p.Read(files)
	if err != nil {
		return false
	}
	read, err := recipe.Source.Resolve()
	if err != nil {
		return false
	}
	got, first := read.Resolved()
	want, second := m.Resolved()
	return first == nil && second == nil && reflect.DeepEqual(got.Architecture, want.Architecture)
}

// command returns the one that runs some files with the project's flags.
func (p *Project) command(files model.Files) string {
	words := []string{"misim"}
	for _, f := range files.Architecture {
		words = append(words, "-a", f.Path)
	}
	switch path := files.Experiment.Path; {
	case path == "": // it is in the architecture's file
	case p.IsScenario && path == p.Files.Experiment.Path:
		words = append(words, "-s", path)
	default:
		words = append(words, "-e", path)
	}
	words = append(words, p.Flags...)
	for i, word := range words {
		words[i] = text.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// freeName returns a name to save a file under, which none of a model's files has.
func freeName(files model.Files, stem string) string {
	name := stem + ".json"
	isTaken := func(f model.File) bool { return strings.EqualFold(filepath.Base(f.Path), name) }
	for n := 2; isTaken(files.Experiment) || slices.ContainsFunc(files.Architecture, isTaken); n++ {
		name = fmt.Sprintf("%s-%d.json", stem, n)
	}
	return name
}
