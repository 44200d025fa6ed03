package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim/gate"
	"github.com/misim/misim/sim/size"
)

// sizeCommand is misim size.
type sizeCommand struct {
	inputs  suiteInputs
	outputs outputs
	price   float64
}

func newSizeCommand() *cobra.Command {
	z := new(sizeCommand)
	command := &cobra.Command{
		Use:     "size [-f SUITE | -a ARCHITECTURE -e EXPERIMENT]",
		Short:   "Find the fewest cores that pass the tests, and the greatest load",
		Example: "  misim size -a architecture.json -e experiment.json --price 25",
		Args:    atMost(0),
		RunE:    z.run,
	}
	z.inputs.add(command, " (default "+text.Count(size.DefaultMaxRuns)+")")
	command.Flags().Float64Var(&z.price, "price", 0, "give totals too, at this `PRICE` for a core")
	z.outputs.add(command.Flags())
	return command
}

func (z *sizeCommand) run(command *cobra.Command, _ []string) error {
	if !(z.price >= 0 && z.price < 1e15) {
		return usageError("--price takes a number from 0 on")
	}
	s, err := z.inputs.read(command)
	if err != nil {
		return err
	}
	folder, err := z.inputs.folder(&z.outputs, "size", results.Size)
	if err != nil {
		return err
	}
	defer folder.Discard()
	bar := z.outputs.longBar(command, "Sizing")
	options := size.Options{Options: z.inputs.options, Price: cmp.Or(z.price, z.inputs.file.Price)}
	options.Progress = bar.set
	summary, err := size.Run(command.Context(), s, options)
	bar.end(err)
	if summary == nil {
		return err
	}
	if err := results.StageOverlay(folder, results.Size, z.inputs.recipe.source, summary.Settings); err != nil {
		return err
	}
	delivery := results.Delivery{Document: report.Of(summary), NoPage: z.inputs.noPage()}
	found := len(summary.Settings) > 0
	return z.outputs.deliverOverlay(command, folder, delivery, gate.Size(summary), results.Size, found)
}
