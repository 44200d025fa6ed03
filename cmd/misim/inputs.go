package main

import (
	"math/rand/v2"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/model"
)

// inputs holds the flags that name a model and change it.
type inputs struct {
	architecture []string
	experiment   string
	scenario     string
	set          []string
	io           []string
	chaos        chaosFlags
	dialect      string
	strict       bool
	// embedded stands in for -a and -e.
	embedded *model.Files
}

func (in *inputs) addFiles(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&in.architecture, "architecture", "a", nil, "the architecture `FILE`; a further one overlays it, by name")
	flags.StringVarP(&in.experiment, "experiment", "e", "", "the experiment `FILE`")
	flags.StringVarP(&in.scenario, "scenario", "s", "", "a MiSim scenario `FILE`, in place of the experiment")
	flags.StringVar(&in.dialect, "dialect", "", "read the files with the defaults of `NAME`: native or misim4")
}

func (in *inputs) addChanges(flags *pflag.FlagSet) {
	flags.StringArrayVar(&in.set, "set", nil, "change a value without editing a file, as `PATH=VALUE`")
	flags.StringArrayVar(&in.io, "io", nil, "run a service under libc-chaos's settings, as `SERVICE:'VAR=x VAR=y'`")
	in.chaos.add(flags)
	flags.BoolVar(&in.strict, "strict", false, "refuse unknown keys, and exit with 4 if a fault had no effect")
}

// add declares all of the flags.
func (in *inputs) add(flags *pflag.FlagSet) {
	in.addFiles(flags)
	in.addChanges(flags)
}

// A recipe makes the model that the flags describe, and variants of it, from any goroutine.
type recipe struct {
	source   *model.Source
	settings []model.Setting
	io       ioFaults
	replay   replay
}

func (in *inputs) read() (*recipe, error) {
	if in.experiment != "" && in.scenario != "" {
		return nil, usageError("give -e or -s, not both")
	}
	files := model.Files{Experiment: model.File{Path: in.experiment + in.scenario}}
	for _, path := range in.architecture {
		files.Architecture = append(files.Architecture, model.File{Path: path})
	}
	if in.embedded != nil {
		files = *in.embedded
	}
	if len(files.Architecture) == 0 {
		return nil, usageError("an architecture is needed: -a FILE")
	}
	files.Dialect, files.Strict = in.dialect, in.strict
	r := new(recipe)
	var err error
	if r.settings, err = parseSettings(in.set); err != nil {
		return nil, err
	}
	if r.io, err = parseIO(in.io); err != nil {
		return nil, err
	}
	if err := in.chaos.check(); err != nil {
		return nil, err
	}
	if r.replay, err = in.chaos.read(); err != nil {
		return nil, err
	}
	r.source, err = model.Read(files)
	return r, err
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

// resolve returns the model with further settings applied after those of --set.
func (r *recipe) resolve(more ...model.Setting) (*model.Model, error) {
	m, err := r.source.Resolve(slices.Concat(r.settings, more)...)
	if err != nil {
		return nil, err
	}
	if err := r.replay.addTo(m); err != nil {
		return nil, err
	}
	return m, r.io.addTo(m)
}

// load returns the model, which may lack an experiment, and prints its warnings.
func (in *inputs) load(command *cobra.Command) (*model.Model, error) {
	r, err := in.read()
	if err != nil {
		return nil, err
	}
	m, err := r.resolve()
	if err == nil {
		printAll(command, "warning", m.Warnings)
	}
	return m, err
}

// loadWhole is load for the commands that need an experiment.
func (in *inputs) loadWhole(command *cobra.Command) (*model.Model, error) {
	m, err := in.load(command)
	if err == nil && m.Experiment == nil {
		return nil, usageError("an experiment is needed: -e FILE")
	}
	return m, err
}

// seedFlag is --seed.
type seedFlag struct {
	value int64
	flags *pflag.FlagSet
}

func (s *seedFlag) add(flags *pflag.FlagSet) {
	s.flags = flags
	flags.Int64Var(&s.value, "seed", 0, "use the seed `N`, whatever the file says")
}

// choose returns the flag's seed, or else the file's, or else draws one and says so.
func (s *seedFlag) choose(command *cobra.Command, fromFile *int64) int64 {
	switch {
	case s.flags.Changed("seed"):
		return s.value
	case fromFile != nil:
		return *fromFile
	}
	seed := rand.Int64N(1e9)
	command.PrintErrf("Drew the seed %d; repeat this run with --seed %d\n", seed, seed)
	return seed
}
