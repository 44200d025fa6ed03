package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/slurm"
	"github.com/misim/misim/cmd/misim/internal/sweepdir"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/sim/sweep"
)

// cluster holds the flags that send a sweep to Slurm.
type cluster struct {
	on                string
	shards, resubmits int
	options           []string
}

func (c *cluster) add(flags *pflag.FlagSet) {
	flags.StringVar(&c.on, "on", "local", "run on `WHERE`: local, or slurm with sbatch's options after --")
	addCount(flags, &c.shards, "shards", 16, 1, "on Slurm, split the runs into `N` tasks")
	addCount(flags, &c.resubmits, "resubmits", 2, 0, "on Slurm, submit lost tasks again up to `N` times")
}

func (c *cluster) asked() bool { return c.on == "slurm" }

// takeOptions keeps the arguments after "--" for sbatch, and refuses any others.
func (c *cluster) takeOptions(command *cobra.Command, args []string) error {
	if len(args) > 0 && command.ArgsLenAtDash() != 0 {
		return fmt.Errorf("unexpected argument %q; a sweep file goes after -f, "+
			"and the values of --vary have no spaces between them", args[0])
	}
	c.options = args
	return nil
}

func (c *cluster) check(command *cobra.Command) error {
	switch {
	case !slices.Contains([]string{"", "local", "slurm"}, c.on):
		return usageError(fmt.Sprintf("--on takes local or slurm, not %q; for another batch system use --shard", c.on))
	case !c.asked() && (len(c.options) > 0 || command.Flags().Changed("shards") && !command.Flags().Changed("shard")):
		return usageError("--shards and the options after -- go with --on slurm")
	case !c.asked():
		return nil
	case command.Flags().Changed("max-runs") || command.Flags().Changed("max-time"):
		return usageError("a budget is for runs on this machine; give sbatch a --time after --")
	case command.Flags().Changed("shard"):
		return usageError("--on slurm makes the shards itself; give their number with --shards")
	case slices.ContainsFunc(c.options, isArrayOption):
		return usageError("misim sets sbatch's --array; give the number of tasks with --shards")
	}
	return nil
}

func isArrayOption(o string) bool {
	return strings.HasPrefix(o, "--array") || strings.HasPrefix(o, "-a")
}

// run has Slurm make the runs that the store lacks.
func (c *cluster) run(command *cobra.Command, store *sweepdir.Store, bar *progress) error {
	runs := store.Results
	shards, before := min(c.shards, runs.Plan.Total()), runs.Count()
	line, err := c.taskLine(command, shards)
	if err != nil {
		return err
	}
	array := slurm.Array{
		Name: "misim-sweep", Command: line, Logs: filepath.Join(store.Path, "slurm"), Options: c.options,
		Resubmits: c.resubmits,
		Say:       func(news string) { command.PrintErrln(text.Printable(news)) },
		Unfinished: func() (unfinished []int, err error) {
			err = store.Refresh()
			for i := 1; i <= shards; i++ {
				if len(runs.Missing(sweep.Shard{Index: i, Of: shards})) > 0 {
					unfinished = append(unfinished, i)
				}
			}
			if runs.Count() > before {
				bar.set(float64(runs.Count()-before) / float64(runs.Plan.Total()-before))
			}
			return unfinished, err
		},
	}
	err = array.Run(command.Context())
	bar.end(err)
	return err
}

// taskLine returns this very command, made to run one shard on the cores that Slurm gives it.
// Of a flag that is given twice, the last counts.
func (c *cluster) taskLine(command *cobra.Command, shards int) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	own := os.Args[1 : len(os.Args)-len(c.options)]
	if command.ArgsLenAtDash() >= 0 {
		own = own[:len(own)-1]
	}
	words := []string{"cd", slurm.Quote(here), "&& exec", slurm.Quote(program)}
	for _, arg := range own {
		words = append(words, slurm.Quote(arg))
	}
	if !command.Flags().Changed("jobs") {
		words = append(words, `--jobs="${SLURM_CPUS_ON_NODE:-1}"`)
	}
	words = append(words, "--on=local --open=false", fmt.Sprintf(`--shard="$SLURM_ARRAY_TASK_ID/%d"`, shards))
	return strings.Join(words, " "), nil
}
