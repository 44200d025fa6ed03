package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model/flink/scenario"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim/gate"
	"github.com/misim/misim/sim/stream"
)

type flinkCommand struct {
	flinkInputs
	runs int
	seed int64
	// ps counts how often -p was given.
	ps      int
	outputs outputs
}

func newFlinkCommand() *cobra.Command {
	command := withFlinkRun(&cobra.Command{
		Use:   "flink SCENARIO",
		Short: "Replay a Flink stability scenario against a simulated exactly-once protocol",
		Long: `Replay a scenario or a suite of flink-stability against simulated Flink and Kafka clusters,
under many timings, and judge it by reading the output topic. The exit code is 0 for pass,
3 for fail, and 4 for inconclusive or unsupported.`,
		Example: `  misim flink flink/taskmanager-kill.yaml
  misim flink flink/taskmanager-kill.yaml --set guarantee=AT_LEAST_ONCE
  misim flink flink/long-outage.yaml --set transaction_timeout=1m --runs 1000`,
	})
	command.AddCommand(withFlinkRun(&cobra.Command{
		Use:     "run SCENARIO",
		Short:   "Replay a scenario or a suite, as the harness's command line asks",
		Example: "  misim flink run --catalog-root flink --scenario lost-commit -p outage=5m",
	}), newFlinkValidateCommand())
	return command
}

// withFlinkRun makes a command replay a scenario.
func withFlinkRun(command *cobra.Command) *cobra.Command {
	f, flags := new(flinkCommand), command.Flags()
	command.RunE = f.run
	f.add(flags, "")
	addCount(flags, &f.runs, "runs", 0, 1,
		"try `N` timings, with consecutive seeds (default 100, or fewer for a large scenario)")
	flags.Int64Var(&f.seed, "seed", 1, "begin with the seed `N`")
	f.outputs.add(flags)
	progress := flags.Lookup("progress")
	progress.Value = countedFlag{progress.Value, &f.ps}
	progress.Usage += "; -p NAME=VALUE is --set"
	return command
}

// A countedFlag is a switch that counts its uses.
type countedFlag struct {
	pflag.Value
	uses *int
}

func (c countedFlag) Set(value string) error {
	*c.uses++
	return c.Value.Set(value)
}

// takeParameters serves both meanings of -p, and returns the other arguments. For the harness it is followed
// by NAME=VALUE, which the parser leaves as an argument. Only a -p without one asks for the progress bar.
func (f *flinkCommand) takeParameters(args []string) (rest []string) {
	var parameters []string
	for _, arg := range args {
		if _, err := os.Stat(arg); err != nil && f.ps > 0 && strings.Contains(arg, "=") {
			parameters, f.ps = append(parameters, arg), f.ps-1
		} else {
			rest = append(rest, arg)
		}
	}
	f.set = append(parameters, f.set...)
	f.outputs.progress = f.outputs.progress && f.ps > 0
	return rest
}

func (f *flinkCommand) run(command *cobra.Command, args []string) error {
	if f.runs > scenario.MaxRuns {
		return usageError(fmt.Sprintf("--runs must be from 1 to %d", scenario.MaxRuns))
	}
	plan, err := f.load(command, f.takeParameters(args))
	if err != nil {
		return err
	}
	folder, err := f.outputs.folder(plan.Name, results.Names(false)...)
	if err != nil {
		return err
	}
	defer folder.Discard()

	bar := f.outputs.bar(command, "Simulating")
	summary, err := stream.Run(command.Context(), plan, stream.Options{Seed: f.seed, Runs: f.runs, Progress: bar.set})
	bar.end(err)
	if err != nil {
		return err
	}
	err = f.outputs.deliver(command, f.outputs.writer(folder), results.Delivery{Document: report.Of(summary)})
	return cmp.Or(err, exitFor(gate.Stream(summary)))
}

func newFlinkValidateCommand() *cobra.Command {
	var in flinkInputs
	command := &cobra.Command{
		Use:   "validate SCENARIO",
		Short: "Check a scenario or a suite without simulating it",
		Long: `Check a scenario or a suite without simulating it. The exit code is 0 if it is valid, 2 if it is not,
and 4 if it asks for what only a real cluster can decide.`,
		Example: "  misim flink validate --catalog-root flink --suite suite",
		RunE: func(command *cobra.Command, args []string) error {
			plan, err := in.load(command, args)
			if err != nil {
				return err
			}
			var unsupported []string
			for _, s := range plan.Scenarios {
				for _, step := range s.Unsupported {
					unsupported = append(unsupported, s.Name+" is unsupported, and not checked further: "+step)
				}
			}
			if len(unsupported) > 0 {
				return &exitError{exitInconclusive, errors.New(strings.Join(unsupported, "\n"))}
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "valid: %s (%s)\n",
				text.Plain(plan.Name), text.Plural(len(plan.Scenarios), "scenario"))
			return err
		},
	}
	in.add(command.Flags(), "p")
	return command
}
