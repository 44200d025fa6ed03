package cli

import (
	"errors"

	"github.com/spf13/cobra"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/model"
)

func newDemoCommand() *cobra.Command {
	r := new(runCommand)
	command := &cobra.Command{
		Use:     "demo",
		Short:   "Run the built-in example: five services, and a monkey that kills an instance",
		Example: "  misim demo --open\n  misim demo --set E.instances=4 --runs 10",
		Args:    atMost(0),
		RunE: func(command *cobra.Command, args []string) error {
			architecture, first := examples.FS.ReadFile(examples.Architecture)
			experiment, second := examples.FS.ReadFile(examples.Experiment)
			if err := errors.Join(first, second); err != nil {
				return err
			}
			r.inputs.embedded = &model.Files{
				Architecture: []model.File{{Path: examples.Architecture, Data: architecture}},
				Experiment:   model.File{Path: examples.Experiment, Data: experiment},
			}
			return r.run(command, args)
		},
	}
	r.addOptions(command)
	return command
}
