package cli

import (
	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/gate"
)

// runCommand is misim without a subcommand: one run.
type runCommand struct {
	inputs  inputs
	outputs outputs
	seed    seedFlag
	runs    int
	jobs    int
	raw     bool
}

func newRunCommand() *cobra.Command {
	r := new(runCommand)
	command := &cobra.Command{
		Use:   "misim -a ARCHITECTURE -e EXPERIMENT",
		Short: "Simulate what happens to a system's users when its parts break",
		Example: `  misim demo
  misim -a architecture.json -e experiment.json -p
  misim -a architecture.json -e experiment.json --set db.instances=3 --open`,
		Args: refuseCommand,
		RunE: r.run,
	}
	r.inputs.addFiles(command.Flags())
	r.addOptions(command)
	return command
}

// addOptions declares the flags of a run other than its files.
func (r *runCommand) addOptions(command *cobra.Command) {
	flags := command.Flags()
	r.inputs.addChanges(flags, strictFaults)
	addCount(flags, &r.runs, "runs", 1, 1, "run `N` seeds, and give each figure with its confidence interval")
	r.seed.add(flags)
	addJobs(flags, &r.jobs)
	flags.BoolVar(&r.raw, "raw", false, "also write MiSim's raw files, with a row for each request")
	r.outputs.add(flags)
	addCompatFlags(flags)
}

func (r *runCommand) run(command *cobra.Command, _ []string) error {
	if !command.HasParent() && command.Flags().NFlag() == 0 {
		command.SetOut(command.ErrOrStderr())
		return &exitError{exitUsage, command.Help()}
	}
	if command.Flags().Changed("runs") {
		return r.repeat(command)
	}
	r.inputs.chooseSeed = r.seed.choose
	m, err := r.inputs.loadWhole(command)
	if err != nil {
		return err
	}
	m.Experiment.Meta.Seed = new(r.seed.choose(command, m.Experiment.Meta.Seed))

	var folder *outdir.Folder
	if noPage := m.Experiment.Meta.Report == model.NoReport; !noPage || r.outputs.wantsFiles() || r.raw {
		r.outputs.prefer(m.Experiment.Meta.Directory)
		architecture, experiment := results.InputsOf("")
		names := results.Names(noPage, results.Series, architecture, experiment)
		folder, err = r.outputs.folder(m.Experiment.Meta.Name, names...)
		if err != nil {
			return err
		}
		defer folder.Discard()
	}
	resolved, err := m.Resolved()
	if err != nil {
		return err
	}
	bar := r.outputs.bar(command, "Simulating")
	options, finish := sim.Options{Progress: bar.set}, func() error { return nil }
	if r.raw {
		options.Observer, finish = report.Raw(resolved, folder.Create)
	}
	result, err := sim.RunResolved(command.Context(), resolved, options)
	bar.end(err)
	if err == nil {
		err = finish()
	}
	if err != nil {
		return err
	}
	warn(command, report.Summary(result).Warnings...)
	result.Warnings = m.Warnings.Texts()
	if err := r.outputs.deliver(command, r.outputs.writer(folder), results.OfRun(m, result)); err != nil {
		return err
	}
	return exitFor(gate.Run(&result.Summary, r.inputs.strict))
}
