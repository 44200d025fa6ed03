package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/cmd/misim/internal/sweepdir"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/sweep"
)

// sweepCommand is misim sweep, and misim --runs.
type sweepCommand struct {
	inputs  inputs
	outputs outputs
	seed    seedFlag
	design  model.Sweep
	file    string
	jobs    int
	maxRuns int
	maxTime model.Duration
	shard   shardFlag
	cluster cluster
	// all says that every setting must meet the objectives.
	all bool
	// plain says that this is misim --runs, which writes nothing if the experiment asks for no report.
	plain bool
}

var wholeSweep = sweep.Shard{Index: 1, Of: 1}

func newSweepCommand() *cobra.Command {
	s := &sweepCommand{shard: shardFlag(wholeSweep)}
	command := &cobra.Command{
		Use:   "sweep -a ARCHITECTURE -e EXPERIMENT --vary PATH=V1,V2",
		Short: "Run a model at many settings and seeds, and compare them with confidence intervals",
		Example: `  misim sweep -a architecture.json -e experiment.json ` +
			`--vary db.instances=1..4 --vary load=1,1.5,2 --runs 20
  misim sweep -a architecture.json -e experiment.json -f sweep.yaml --on slurm -- --partition=short`,
		Args: s.cluster.takeOptions,
		RunE: s.run,
	}
	flags := command.Flags()
	s.inputs.add(flags, strictFaults)
	flags.Var(axisFlag{&s.design.Vary, false}, "vary",
		"try the values `PATH=V1,V2`, or a range such as 1..8, 0.5..2:0.25 or 1..64:x2")
	flags.Var(axisFlag{&s.design.Vary, true}, "with", "move `PATH=V1,V2` together with the --vary before it")
	flags.VarP((*fileFlag)(&s.file), "file", "f", "read the axes, runs and samples from a sweep `FILE`")
	addCount(flags, &s.design.Runs, "runs", 10, 1, "run `N` seeds at each point")
	addCount(flags, &s.design.Samples, "samples", 0, 0,
		"take `N` points from a Latin hypercube in place of the whole grid")
	flags.Var(&s.shard, "shard", "make only the part `I/N` of the runs, counting from 1, for 'misim sweep merge'")
	addCount(flags, &s.maxRuns, "max-runs", 0, 1, "stop after `N` runs; the same command makes the next")
	addTextFlag(flags, &s.maxTime, "max-time", "", "stop after `TIME` on the clock; the same command goes on")
	s.addAll(flags)
	s.cluster.add(flags)
	s.seed.add(flags)
	addJobs(flags, &s.jobs)
	s.outputs.add(flags)
	addCompatFlags(flags)
	command.AddCommand(newMergeCommand())
	return command
}

// repeat is misim --runs: a sweep with one point.
func (r *runCommand) repeat(command *cobra.Command) error {
	if len(r.outputs.figures) > 0 || r.raw {
		return usageError("--raw and --figures describe a single run, and cannot go with --runs; " +
			"repeat one of the runs with --seed N")
	}
	s := sweepCommand{
		inputs: r.inputs, outputs: r.outputs, seed: r.seed, jobs: r.jobs, design: model.Sweep{Runs: r.runs},
		shard: shardFlag(wholeSweep), plain: true,
	}
	return s.run(command, nil)
}

func (s *sweepCommand) run(command *cobra.Command, _ []string) error {
	if err := s.cluster.check(command); err != nil {
		return err
	}
	if err := s.completeDesign(command); err != nil {
		return err
	}
	recipe, err := s.inputs.read()
	if err != nil {
		return err
	}
	if recipe.formulas != nil && s.design.Seed != nil { // so that the warnings are those of the first run
		recipe.settings = append(recipe.settings, model.SeedSetting(*s.design.Seed))
	}
	plan, err := sweep.NewPlan(&s.design, recipe.resolve)
	if errors.Is(err, sweep.ErrNoExperiment) {
		return noExperiment()
	}
	if err != nil {
		return err
	}
	if err := s.checkAll(plan); err != nil {
		return err
	}
	if s.plain && plan.NoPage && !s.outputs.asked() {
		return s.runUnsaved(command, plan, recipe)
	}
	store, err := s.open(command, plan, recipe)
	if err != nil {
		return err
	}
	if s.cluster.asked() {
		err = s.cluster.run(command, store, s.outputs.longBar(command, "Sweeping"))
	} else {
		journal := store.Journal(sweep.Shard(s.shard))
		err = s.execute(command, store.Results, recipe, journal.Add)
		err = cmp.Or(err, journal.Close())
	}
	switch {
	case err != nil:
		command.PrintErrf("%d of %d runs are saved in %s; the same command resumes\n", store.Results.Count(),
			plan.Total(), text.Printable(store.Path))
		return err
	case s.shard.Of > 1:
		return s.tellShard(command, store)
	}
	return s.deliver(command, store.Path, store.Results, recipe.resolve)
}

// completeDesign lays the flags over the sweep file. Their axes come after the file's.
func (s *sweepCommand) completeDesign(command *cobra.Command) error {
	flags := command.Flags()
	if s.file != "" {
		design, err := model.ReadSweep(model.File{Path: s.file})
		if err != nil {
			return err
		}
		design.Vary = append(design.Vary, s.design.Vary...)
		if flags.Changed("runs") {
			design.Runs = s.design.Runs
		}
		if flags.Changed("samples") {
			design.Samples = s.design.Samples
		}
		s.design = *design
	}
	if flags.Changed("seed") {
		s.design.Seed = &s.seed.value
	}
	return nil
}

// sweepFolder names a sweep's folder after its plan, not the time, so that the same command finds it again.
func sweepFolder(out *outputs, plan *sweep.Plan) string {
	kind := "sweep"
	if len(plan.Axes) == 0 {
		kind = "runs"
	}
	name := fmt.Sprintf("%s_%s_%.8s", outdir.SafeName(plan.Name), kind, outdir.SafeName(plan.ID))
	return cmp.Or(out.exact, filepath.Join(cmp.Or(out.parent, plan.Directory, defaultParent()), name))
}

// open returns the sweep's folder. For a new one it checks every point first.
func (s *sweepCommand) open(command *cobra.Command, plan *sweep.Plan, r *recipe) (*sweepdir.Store, error) {
	path := sweepFolder(&s.outputs, plan)
	store, err := sweepdir.Open(path)
	if err == nil {
		err = store.Expect(plan)
	} else if errors.Is(err, sweepdir.ErrNoSweep) {
		err = plan.Check(command.Context(), r.resolve, s.jobs)
	}
	if err == nil && s.shard.Of == 1 {
		err = checkSweepFiles(path, plan)
	}
	if err == nil && store == nil {
		store, err = sweepdir.Create(path, plan)
	}
	if err != nil {
		return nil, err
	}
	warn(command, store.Results.Plan.Warnings...)
	if saved := store.Results.Count(); saved > 0 && s.shard.Of == 1 {
		command.PrintErrf("Resuming: %d of %d runs are saved in %s\n", saved, plan.Total(), text.Printable(path))
	}
	return store, nil
}

func (s *sweepCommand) runUnsaved(command *cobra.Command, plan *sweep.Plan, r *recipe) error {
	if err := plan.Check(command.Context(), r.resolve, s.jobs); err != nil {
		return err
	}
	warn(command, plan.Warnings...)
	runs := sweep.NewResults(plan)
	err := s.execute(command, runs, r, func(run sweep.Record) error {
		runs.Add(run)
		return nil
	})
	if err != nil {
		return err
	}
	return s.deliver(command, "", runs, r.resolve)
}

// execute makes the shard's missing runs on this machine.
func (s *sweepCommand) execute(
	command *cobra.Command, runs *sweep.Results, r *recipe, keep func(sweep.Record) error,
) error {
	label := "Sweeping"
	if s.plain {
		label = "Simulating"
	}
	bar, missing, done := s.outputs.longBar(command, label), runs.Missing(sweep.Shard(s.shard)), 0
	budget := sweep.Budget{Runs: s.maxRuns, Time: s.maxTime.Std(), Began: time.Now()}
	err := budget.Spend(command.Context(), 0, len(missing), func(ctx context.Context, allowed int) error {
		err := runs.Plan.Execute(ctx, r.resolve, missing[:allowed], s.jobs, func(run sweep.Record) error {
			done++
			bar.set(float64(done) / float64(allowed))
			return keep(run)
		})
		bar.end(err)
		return err
	})
	if errors.Is(err, sweep.ErrBudget) {
		return &exitError{exitInconclusive, err}
	}
	return err
}
