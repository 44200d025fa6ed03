package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy"
	"github.com/misim/misim/model/mtl"
)

// inputs holds the flags that name a model and change it.
type inputs struct {
	architecture []string
	deploy       []string
	experiment   string
	scenario     string
	set          []string
	io           []string
	waive        []string
	chaos        chaosFlags
	formulas     string
	dialect      string
	strict       bool
	// embedded stands in for -a and -e.
	embedded *model.Files
	// chooseSeed gives the seed that formulas draw from. Without it, that is the flag's, the file's or 1.
	chooseSeed func(command *cobra.Command, fromFile *int64) int64
}

func (in *inputs) addFiles(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&in.architecture, "architecture", "a", nil,
		"the architecture `FILE`; a further one overlays it, by name")
	flags.StringArrayVar(&in.deploy, "deploy", nil,
		"lay the manifests or client settings at `[SERVICE=]PATH` over the first architecture")
	flags.VarP((*fileFlag)(&in.experiment), "experiment", "e", "the experiment `FILE`")
	flags.VarP((*fileFlag)(&in.scenario), "scenario", "s", "a MiSim scenario `FILE`, in place of the experiment")
	flags.StringVar(&in.dialect, "dialect", "", "read the files with the defaults of `NAME`: native or misim4")
}

func (in *inputs) addSet(flags *pflag.FlagSet) {
	flags.StringArrayVar(&in.set, "set", nil, "change a value without editing a file, as `PATH=VALUE`")
}

// What --strict does, by whether the command can tell that a fault had no effect.
const (
	strictKeys   = "refuse unknown keys"
	strictFaults = "refuse unknown keys, and exit with 4 if a fault tests nothing even without objectives"
)

func (in *inputs) addChanges(flags *pflag.FlagSet, strict string) {
	in.addSet(flags)
	flags.StringArrayVar(&in.io, "io", nil, "run a service under libc-chaos's settings, as `SERVICE:'VAR=x VAR=y'`")
	in.chaos.add(flags)
	flags.VarP((*fileFlag)(&in.formulas), "mtl", "m", "carry out the kills and load changes in MiSim's formula `FILE`")
	flags.StringArrayVar(&in.waive, "waive", nil,
		"let a gate pass though the step or fault `NAME` tests nothing; * stands for any text")
	flags.BoolVar(&in.strict, "strict", false, strict)
}

// add declares all of the flags.
func (in *inputs) add(flags *pflag.FlagSet, strict string) {
	in.addFiles(flags)
	in.addChanges(flags, strict)
}

func (in *inputs) read() (*recipe, error) {
	if in.experiment != "" && in.scenario != "" {
		return nil, usageError("give -e or -s, not both")
	}
	files := model.Files{
		Architecture: filesAt(in.architecture), Experiment: model.File{Path: in.experiment + in.scenario},
	}
	if in.embedded != nil {
		files = *in.embedded
	}
	if len(files.Architecture) == 0 {
		return nil, usageError("an architecture is needed: -a FILE")
	}
	files.Dialect, files.Strict = in.dialect, in.strict
	r := &recipe{waive: in.waive}
	var err error
	r.settings, err = parseSettings(in.set)
	if err != nil {
		return nil, err
	}
	r.io, err = parseIO(in.io)
	if err != nil {
		return nil, err
	}
	if err := in.chaos.check(); err != nil {
		return nil, err
	}
	r.replay, err = in.chaos.read()
	if err != nil {
		return nil, err
	}
	if in.formulas != "" {
		r.formulas, err = mtl.Read(model.File{Path: in.formulas})
		if err != nil {
			return nil, err
		}
	}
	if len(in.deploy) > 0 {
		config, err := deploy.Read(in.deploy)
		if err != nil {
			return nil, err
		}
		r.survey = config.Survey()
		files.Deployed = r.survey
	}
	r.source, err = model.Read(files)
	return r, err
}

func filesAt(paths []string) []model.File {
	files := make([]model.File, len(paths))
	for i, path := range paths {
		files[i].Path = path
	}
	return files
}

func parseSettings(flags []string) ([]model.Setting, error) {
	var settings []model.Setting
	for _, text := range flags {
		setting, err := model.ParseSetting(text)
		if err != nil {
			return nil, usageError("--set: " + err.Error())
		}
		settings = append(settings, setting)
	}
	return settings, nil
}

// load returns the model, which may lack an experiment, and prints its warnings.
func (in *inputs) load(command *cobra.Command) (*model.Model, error) {
	r, err := in.read()
	if err != nil {
		return nil, err
	}
	return in.resolve(command, r)
}

// resolve is load for a recipe that has been read.
func (in *inputs) resolve(command *cobra.Command, r *recipe) (*model.Model, error) {
	m, err := r.resolve()
	if err == nil && m.Drawn {
		m, err = r.resolve(in.seedSettings(command, m.Experiment.Meta.Seed)...)
	}
	if err == nil {
		printAll(command, "warning", m.Warnings)
	}
	return m, err
}

// seedSettings returns what gives a model the command's seed, if that may not be the file's.
func (in *inputs) seedSettings(command *cobra.Command, fromFile *int64) []model.Setting {
	if in.chooseSeed != nil {
		return []model.Setting{model.SeedSetting(in.chooseSeed(command, fromFile))}
	}
	if seed, err := command.Flags().GetInt64("seed"); err == nil && command.Flags().Changed("seed") {
		return []model.Setting{model.SeedSetting(seed)}
	}
	return nil
}

// loadResolved is load for the commands that need only what the model resolves to.
func (in *inputs) loadResolved(command *cobra.Command) (*model.Resolved, error) {
	m, err := in.load(command)
	if err != nil {
		return nil, err
	}
	return m.Resolved()
}

func noExperiment() error { return usageError("an experiment is needed: -e FILE") }

// loadWhole is load for the commands that need an experiment.
func (in *inputs) loadWhole(command *cobra.Command) (*model.Model, error) {
	m, err := in.load(command)
	if err == nil && m.Experiment == nil {
		return nil, noExperiment()
	}
	return m, err
}
