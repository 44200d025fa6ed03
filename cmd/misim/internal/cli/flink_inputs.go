package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/model/flink"
	"github.com/misim/misim/model/flink/scenario"
)

// flinkInputs holds the flags that choose and change a Flink scenario. All but --set are the harness's.
type flinkInputs struct {
	scenario, suite, catalog string
	set                      []string
}

// add declares them. The shorthand of --set may be "".
func (in *flinkInputs) add(flags *pflag.FlagSet, shorthand string) {
	flags.StringVar(&in.scenario, "scenario", "", "the scenario's `NAME` or file, in place of the argument")
	flags.StringVar(&in.suite, "suite", "", "the suite's `NAME` or file, in place of the argument")
	flags.StringVar(&in.catalog, "catalog-root", "", "find names below `DIR` (default the working folder)")
	flags.StringArrayVarP(&in.set, "set", shorthand, nil,
		"change a parameter, a setting such as guarantee, or a path in the file, as `NAME=VALUE`")
	flags.String("artifact-root", "", "does nothing: no jar is read")
	flags.Bool("offline", false, "does nothing: nothing is fetched")
	for _, name := range []string{"artifact-root", "offline"} {
		flags.Lookup(name).Hidden = true
	}
}

// load returns the plan, and prints its warnings.
func (in *flinkInputs) load(command *cobra.Command, args []string) (*scenario.Plan, error) {
	named := slices.DeleteFunc(append(args, in.scenario, in.suite), func(name string) bool { return name == "" })
	if len(named) != 1 {
		return nil, usageError("give one scenario or suite: a FILE, --scenario NAME or --suite NAME")
	}
	settings, err := parseSettings(in.set)
	if err != nil {
		return nil, err
	}
	plan, err := flink.Load(named[0], flink.Options{Catalog: in.catalog, Suite: in.suite != "", Settings: settings})
	if err == nil {
		printAll(command, "warning", plan.Warnings)
	}
	return plan, err
}
