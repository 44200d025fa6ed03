package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/model"
)

func newConvertCommand() *cobra.Command {
	var in inputs
	var out outputs
	var seed seedFlag
	command := &cobra.Command{
		Use:   "convert -a ARCHITECTURE [-e EXPERIMENT] -O DIR",
		Short: "Write a model in the native format, with its defaults spelled out",
		Example: `  misim convert -a misim4_architecture.json -s scenario.json -O native
  misim convert -a misim1_model.json -O native`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !out.asked() {
				return usageError("a folder for the files is needed: -O DIR")
			}
			m, err := in.load(command)
			if err != nil {
				return err
			}
			name := "architecture"
			if m.Experiment != nil {
				name = m.Experiment.Meta.Name
				if command.Flags().Changed("seed") {
					m.Experiment.Meta.Seed = &seed.value
				}
			}
			folder, err := out.folder(name)
			if err != nil {
				return err
			}
			defer folder.Discard()
			return convert(command, m, folder)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	in.add(flags)
	flags.Lookup("strict").Usage = "refuse unknown keys"
	seed.add(flags)
	flags.StringVarP(&out.parent, "out", "o", "", "put the files in a new folder inside `DIR`")
	flags.StringVarP(&out.exact, "out-exact", "O", "", "put the files in `DIR` itself")
	return command
}

func convert(command *cobra.Command, m *model.Model, folder *outdir.Folder) error {
	type half struct {
		name   string
		encode func() ([]byte, error)
	}
	halves := []half{{"architecture.json", m.Architecture.Encode}}
	if m.Experiment != nil {
		halves = append(halves, half{"experiment.json", m.Experiment.Encode})
	}
	written := ""
	for _, h := range halves {
		data, err := h.encode()
		if err == nil {
			err = folder.WriteBytes(h.name, data)
		}
		if err != nil {
			return err
		}
		written += "Wrote " + printable(filepath.Join(folder.Path, h.name)) + "\n"
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	_, err := fmt.Fprint(command.OutOrStdout(), written)
	return err
}
