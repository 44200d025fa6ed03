package cli

import "github.com/spf13/pflag"

// canonicalFlag maps the spellings of MiSim and of flink-stability to ours.
func canonicalFlag(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "arch", "arch_model", "arch_desc":
		name = "architecture"
	case "exp_model", "exp_desc":
		name = "experiment"
	case "scenario_desc":
		name = "scenario"
	case "progress_bar":
		name = "progress"
	case "overwrite_out":
		name = "out-exact"
	case "parameter":
		name = "set"
	}
	return pflag.NormalizedName(name)
}

// addCompatFlags declares those that exist only so that MiSim's command lines parse. Help leaves them out.
func addCompatFlags(flags *pflag.FlagSet) {
	flags.BoolP("no_traces", "t", false, "does nothing: there is no trace log")
	flags.BoolP("debug", "d", false, "does nothing: there is no debug log")
	for _, name := range []string{"no_traces", "debug"} {
		flags.Lookup(name).Hidden = true
	}
}
