package cli

import (
	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim/cure"
	"github.com/misim/misim/sim/gate"
)

// cureCommand is misim cure.
type cureCommand struct {
	inputs      suiteInputs
	outputs     outputs
	fix, bounds []string
}

func newCureCommand() *cobra.Command {
	c := new(cureCommand)
	command := &cobra.Command{
		Use:   "cure [-f SUITE | -a ARCHITECTURE -e EXPERIMENT]",
		Short: "Search for the smallest change that makes the tests pass",
		Example: `  misim cure -a architecture.json -e experiment.json
  misim cure --fix '*.instances' --bound '*.timeout=200ms..2s'`,
		Args: atMost(0),
		RunE: c.run,
	}
	c.inputs.add(command, " (default "+text.Count(cure.DefaultMaxRuns)+")")
	flags := command.Flags()
	flags.StringArrayVar(&c.fix, "fix", nil, "leave the value at `PATH` as it is; * stands for any text")
	flags.StringArrayVar(&c.bounds, "bound", nil, "keep a value within a range, as `PATH=MIN..MAX`")
	c.outputs.add(flags)
	return command
}

func (c *cureCommand) run(command *cobra.Command, _ []string) error {
	s, err := c.inputs.read(command)
	if err != nil {
		return err
	}
	source := c.inputs.recipe.source
	options := cure.Options{Options: c.inputs.options, Constraints: c.inputs.file.Cure, Origin: source.Origin}
	options.Fix = append(options.Fix, c.fix...)
	for _, setting := range c.inputs.recipe.settings { // which an overlay could not change
		options.Fix = append(options.Fix, setting.Path)
	}
	for _, bound := range c.bounds {
		r, err := model.ParseRange(bound)
		if err != nil {
			return usageError("--bound: " + err.Error())
		}
		options.Bounds = append(options.Bounds, r)
	}
	folder, err := c.inputs.folder(&c.outputs, "cure", results.Cure)
	if err != nil {
		return err
	}
	defer folder.Discard()
	bar := c.outputs.longBar(command, "Searching")
	options.Progress = bar.set
	summary, err := cure.Run(command.Context(), s, options)
	bar.end(err)
	if summary == nil {
		return err
	}
	if err := results.StageCures(folder, source, summary); err != nil {
		return err
	}
	delivery := results.Delivery{Document: report.Of(summary), NoPage: c.inputs.noPage()}
	return c.outputs.deliverOverlay(command, folder, delivery, gate.Cure(summary), results.Cure, len(summary.Cures) > 0)
}
