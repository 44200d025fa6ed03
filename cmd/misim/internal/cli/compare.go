package cli

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/cmd/misim/internal/saved"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim/compare"
	"github.com/misim/misim/sim/gate"
)

// compareCommand is misim compare.
type compareCommand struct {
	outputs outputs
	limits  []string
}

func newCompareCommand() *cobra.Command {
	c := new(compareCommand)
	command := &cobra.Command{
		Use:   "compare RUN RUN...",
		Short: "Set finished runs side by side, against the first",
		Long: "Set finished runs side by side, against the first. A RUN is the folder that a run wrote, " +
			"with or\nwithout --runs, or a file saved from --json.",
		Example: `  misim compare before after --open
  misim compare main branch --max-regression p99=10% --max-regression availability=0.1%`,
		Args: atLeast(2, "two runs or more are needed"),
		RunE: c.run,
	}
	flags := command.Flags()
	flags.StringSliceVar(&c.limits, "max-regression", nil,
		"exit with 3 if a run is worse than the first by more than `METRIC=AMOUNT`, such as p99=10% or p99=50ms")
	c.outputs.add(flags)
	hideProgress(flags)
	return command
}

func (c *compareCommand) run(command *cobra.Command, paths []string) error {
	var limits []compare.Limit
	for _, text := range c.limits {
		limit, err := compare.ParseLimit(text)
		if err != nil {
			return usageError("--max-regression: " + err.Error())
		}
		limits = append(limits, limit)
	}
	runs, err := saved.Runs(paths, func(warning string) { warn(command, warning) })
	if err != nil {
		return err
	}
	if _, err := saved.Summary(filepath.Join(c.outputs.exact, results.Summary)); err == nil && c.outputs.exact != "" {
		return usageError(c.outputs.exact +
			" holds a run, whose files the comparison would replace; choose another folder")
	}
	comparison, err := compare.New(runs, limits)
	if err != nil {
		return err
	}
	folder, err := c.outputs.folder("comparison", results.Names(false)...)
	if err != nil {
		return err
	}
	defer folder.Discard()
	err = c.outputs.deliver(command, c.outputs.writer(folder), results.Delivery{Document: report.Of(comparison)})
	return cmp.Or(err, exitFor(gate.Comparison(comparison)))
}
