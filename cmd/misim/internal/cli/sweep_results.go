package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/cmd/misim/internal/sweepdir"
	"github.com/misim/misim/internal/ballast"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/sim/gate"
	"github.com/misim/misim/sim/sweep"
)

func newMergeCommand() *cobra.Command {
	s := new(sweepCommand)
	command := &cobra.Command{
		Use:     "merge DIR...",
		Short:   "Put the shards of a sweep together, and write its results",
		Example: "  misim sweep merge part1 part2 -O whole",
		Args:    atLeast(1, "the folders of the shards are needed"),
		RunE:    s.merge,
	}
	flags := command.Flags()
	flags.BoolVar(&s.inputs.strict, "strict", false, "exit with 4 if a fault tests nothing in any run")
	s.addAll(flags)
	s.outputs.add(flags)
	hideProgress(flags)
	return command
}

func (s *sweepCommand) merge(command *cobra.Command, folders []string) error {
	if !s.outputs.asked() && len(folders) == 1 {
		s.outputs.exact = folders[0]
	}
	store, err := sweepdir.Merge(folders, func(plan *sweep.Plan) string { return sweepFolder(&s.outputs, plan) })
	if err != nil {
		return err
	}
	if err := s.checkAll(store.Results.Plan); err != nil {
		return err
	}
	warn(command, store.Results.Plan.Warnings...)
	return s.deliver(command, store.Path, store.Results, nil)
}

// checkSweepFiles makes sure, before any run, that the results will have a place.
func checkSweepFiles(path string, plan *sweep.Plan) error {
	folder := outdir.Exact(path)
	defer folder.Discard()
	return folder.Check(results.Names(plan.NoPage, results.SweepRows)...)
}

func (s *sweepCommand) tellShard(command *cobra.Command, store *sweepdir.Store) error {
	if s.outputs.json {
		return text.JSON(command.OutOrStdout(), &struct {
			Shard  string `json:"shard"`
			Folder string `json:"folder"`
		}{s.shard.String(), store.Path})
	}
	_, err := fmt.Fprintf(command.OutOrStdout(),
		"Shard %s is done, in %s. 'misim sweep merge' puts the shards together.\n", &s.shard,
		text.Printable(store.Path))
	return err
}

// deliver writes the results of a finished sweep into a folder, if there is a path, and prints its summary.
// The resolver is nil in a merge.
func (s *sweepCommand) deliver(command *cobra.Command, path string, runs *sweep.Results, resolve sweep.Resolver) error {
	// Writing the results makes garbage, by which the heap would grow to twice what the results take.
	const manySettings, manyRuns, growth = 10_000, 100_000, 30 // per cent
	if len(runs.Plan.Points) > manySettings || runs.Count() > manyRuns {
		ballast.Drop()
		defer debug.SetGCPercent(debug.SetGCPercent(growth))
	}
	summary, err := runs.Outline()
	if err != nil {
		return err
	}
	summary.All = s.all
	said := func(warning string) bool { return slices.Contains(runs.Plan.Warnings, warning) }
	warn(command, slices.DeleteFunc(slices.Clone(summary.Warnings), said)...)
	var folder *outdir.Folder
	if path != "" {
		folder = outdir.Exact(path)
		defer folder.Discard()
	}
	err = s.outputs.deliver(command, s.outputs.writer(folder), results.OfSweep(runs, summary, resolve))
	return cmp.Or(err, exitFor(gate.Sweep(summary, s.inputs.strict)))
}
