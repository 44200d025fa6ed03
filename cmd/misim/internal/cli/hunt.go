package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo"
	"github.com/misim/misim/sim/gate"
	"github.com/misim/misim/sim/hunt"
)

// huntCommand is misim hunt.
type huntCommand struct {
	inputs         inputs
	outputs        outputs
	seed           seedFlag
	options        hunt.Options
	start, maxTime model.Duration
}

func newHuntCommand() *cobra.Command {
	h := &huntCommand{options: hunt.Defaults()}
	command := &cobra.Command{
		Use:   "hunt -a ARCHITECTURE -e EXPERIMENT",
		Short: "Search for the smallest sets of faults that break an objective",
		Example: `  misim hunt -a architecture.json -e experiment.json
  misim hunt -a architecture.json -e experiment.json --kinds kill,pause --max-faults 3 --max-time 5m`,
		Args: atMost(0),
		RunE: h.run,
	}
	flags, o := command.Flags(), &h.options
	h.inputs.add(flags, strictKeys)
	addCount(flags, &o.MaxFaults, "max-faults", o.MaxFaults, 1, "try sets of up to `N` faults")
	flags.StringSliceVar(&o.Kinds, "kinds", nil, "try only these `KINDS`: "+strings.Join(hunt.Kinds(), ", "))
	flags.StringSliceVar(&o.Services, "services", nil, "aim only at these `SERVICES`, which may be entries")
	addTextFlag(flags, &h.start, "fault-time", "",
		"begin the faults at `TIME` (default where their targets have traffic)")
	addTextFlag(flags, &o.Duration, "fault-duration", "10s", "let the faults last for `TIME` at most")
	addTextFlag(flags, &o.Latency, "latency", "1s", "add a latency of `TIME` at most")
	addTextFlag(flags, &o.ErrorRate, "error-rate", "50%", "fail this `SHARE` of calls at most")
	addTextFlag(flags, &o.CPU, "cpu", "80%", "take this `SHARE` of the CPU at most")
	flags.Float64Var(&o.Surge, "surge", o.Surge, "multiply the load by `FACTOR` at most")
	addCount(flags, &o.MaxRuns, "max-runs", 0, 0,
		"stop after about `N` runs (default 500 to 50,000, by the size of a run)")
	addTextFlag(flags, &h.maxTime, "max-time", "", "stop after about `TIME` on the clock")
	addCount(flags, &o.Confirmations, "runs", o.Confirmations, 1, "confirm each finding on `N` fresh seeds")
	h.seed.add(flags)
	addJobs(flags, &o.Jobs)
	h.outputs.add(flags)
	return command
}

func (h *huntCommand) run(command *cobra.Command, _ []string) error {
	m, err := h.inputs.loadWhole(command)
	if err != nil {
		return err
	}
	options := h.options
	options.Seed, options.MaxTime = *cmp.Or(m.Experiment.Meta.Seed, &options.Seed), h.maxTime.Std()
	if command.Flags().Changed("seed") {
		options.Seed = h.seed.value
	}
	if command.Flags().Changed("fault-time") {
		options.Start = &h.start
	}
	settings, err := argo.ReadSettings(os.LookupEnv)
	if err != nil {
		return err
	}
	h.outputs.prefer(m.Experiment.Meta.Directory)
	noPage := m.Experiment.Meta.Report == model.NoReport
	folder, err := h.outputs.folder(cmp.Or(m.Experiment.Meta.Name, "experiment")+" hunt", results.Names(noPage)...)
	if err != nil {
		return err
	}
	defer folder.Discard()

	bar := h.outputs.longBar(command, "Hunting")
	options.Progress = bar.set
	summary, err := hunt.Run(command.Context(), m.Architecture, m.Experiment, options)
	bar.end(err)
	if summary == nil {
		return err
	}
	warn(command, summary.Warnings...)
	summary.Warnings = append(m.Warnings.Texts(), summary.Warnings...)
	writer := h.outputs.writer(folder)
	return deliverAnyway(command, gate.Hunt(summary), func() error {
		delivery, err := writer.StageFindings(command.Context(), m, summary, settings, options.Jobs)
		if err == nil {
			err = h.outputs.deliver(command, writer, delivery)
		}
		if err == nil && !h.outputs.json && len(summary.Findings) > 0 {
			_, err = fmt.Fprintln(command.OutOrStdout(), "Each finding's experiment and workflow:",
				text.Printable(filepath.Join(folder.Path, results.Findings)))
		}
		return err
	})
}
