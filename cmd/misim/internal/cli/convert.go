package cli

import (
	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/internal/text"
)

// convertCommand is misim convert.
type convertCommand struct {
	inputs  inputs
	outputs outputs
	seed    seedFlag
}

func newConvertCommand() *cobra.Command {
	c := new(convertCommand)
	command := &cobra.Command{
		Use:   "convert -a ARCHITECTURE [-e EXPERIMENT] -O DIR",
		Short: "Write a model in the native format, with its defaults spelled out",
		Example: `  misim convert -a misim4_architecture.json -s scenario.json -O native
  misim convert -a misim1_model.json -O native`,
		Args: atMost(0),
		RunE: c.run,
	}
	flags := command.Flags()
	c.inputs.add(flags, strictKeys)
	c.seed.add(flags)
	c.outputs.addFolder(flags, "")
	addJSON(flags, &c.outputs.json)
	return command
}

func (c *convertCommand) run(command *cobra.Command, _ []string) error {
	if err := c.outputs.needFolder(); err != nil {
		return err
	}
	m, err := c.inputs.loadResolved(command)
	if err != nil {
		return err
	}
	name, files, experiment := "architecture", []string{results.Architecture}, ""
	if m.Experiment != nil {
		name, files, experiment = m.Experiment.Meta.Name, append(files, results.Experiment), results.Experiment
		if command.Flags().Changed("seed") {
			m.Experiment.Meta.Seed = &c.seed.value
		}
	}
	folder, err := c.outputs.folder(name)
	if err != nil {
		return err
	}
	defer folder.Discard()
	if err := results.StageModel(folder, m.Architecture, m.Experiment); err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	if !c.outputs.json {
		return tellModel(command, "the model", folder.Path, results.Architecture, experiment)
	}
	return text.JSON(command.OutOrStdout(), &struct {
		Folder   string   `json:"folder"`
		Files    []string `json:"files"`
		Warnings []string `json:"warnings"`
	}{folder.Path, files, m.Warnings.Texts()})
}
