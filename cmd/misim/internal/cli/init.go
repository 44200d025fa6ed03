package cli

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/schemas"
)

// exampleSchemas holds the schema of each example file by its name. The others are in the formats of other tools.
var exampleSchemas = map[string]string{
	examples.Architecture: schemas.Architecture,
	results.Architecture:  schemas.Architecture,
	results.Cure:          schemas.Architecture,
	examples.Experiment:   schemas.Experiment,
	results.Experiment:    schemas.Experiment,
	"misim.yaml":          schemas.Suite,
}

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write the examples into a folder (default Examples), to start from",
		Example: "  misim init .",
		Args:    atMost(1),
		RunE: func(command *cobra.Command, args []string) error {
			folder := outdir.Exact(append(args, "Examples")[0])
			defer folder.Discard()
			files, err := examplesFor(folder.Path)
			if err != nil {
				return err
			}
			if err := results.StageEditable(folder, files...); err != nil {
				return err
			}
			if err := folder.Commit(); err != nil {
				return err
			}
			return tellModel(command, "the examples", folder.Path, examples.Architecture, examples.Experiment)
		},
	}
}

// examplesFor returns the examples, without those that a folder holds already as a clone of the repository does.
func examplesFor(folder string) (files []results.Editable, err error) {
	err = fs.WalkDir(examples.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := examples.FS.ReadFile(name)
		if present, _ := os.ReadFile(filepath.Join(folder, name)); !bytes.Equal(present, content) {
			schema := exampleSchemas[path.Base(name)]
			files = append(files, results.Editable{Name: name, Content: content, Schema: schema})
		}
		return err
	})
	return files, err
}
