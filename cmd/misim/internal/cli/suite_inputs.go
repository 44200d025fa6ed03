package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim/suite"
)

const defaultSuite = "misim.yaml"

// suiteInputs holds the flags that test, cure and size share.
type suiteInputs struct {
	inputs
	path    string
	seed    seedFlag
	options suite.Options
	maxTime model.Duration

	// What read finds. file is empty if the model is given by -a and -e.
	file   *model.Suite
	recipe *recipe
	model  *model.Model
}

func (in *suiteInputs) add(command *cobra.Command, budget string) {
	flags := command.Flags()
	flags.VarP((*fileFlag)(&in.path), "file", "f", "the suite `FILE` (default "+defaultSuite+", unless there is an -e)")
	in.inputs.add(flags, strictKeys)
	flags.Lookup("waive").Usage = "let the scenario, step or fault `NAME` fail or test nothing; * stands for any text"
	addCount(flags, &in.options.Runs, "runs", 0, 1, "run each scenario on `N` seeds (default 3)")
	in.seed.add(flags)
	addCount(flags, &in.options.MaxRuns, "max-runs", 0, 1, "stop after about `N` runs"+budget)
	addTextFlag(flags, &in.maxTime, "max-time", "", "stop after about `TIME` on the clock")
	addJobs(flags, &in.options.Jobs)
}

// read returns the suite, and prints the model's warnings.
func (in *suiteInputs) read(command *cobra.Command) (*suite.Suite, error) {
	if err := in.readFile(); err != nil {
		return nil, err
	}
	if err := in.readModel(); err != nil {
		return nil, err
	}
	printAll(command, "warning", in.model.Warnings)
	in.options.Runs, in.options.MaxTime = cmp.Or(in.options.Runs, in.file.Runs), in.maxTime.Std()
	if command.Flags().Changed("seed") {
		in.options.Seed = &in.seed.value
	}
	s, err := in.suite(func(warnings model.Problems) { printAll(command, "warning", warnings) })
	if err == nil {
		s.Gaps = in.gaps(nil)
	}
	return s, err
}

// gaps returns those of the deployed files, given the base's or nil.
func (in *suiteInputs) gaps(base *deploy.Survey) (gaps []suite.Gap) {
	for _, gap := range in.recipe.survey.Gaps(in.model.Architecture, base) {
		gaps = append(gaps, suite.Gap{Name: gap.Name, Reason: gap.Text()})
	}
	return gaps
}

func (in *suiteInputs) readModel() (err error) {
	in.recipe, err = in.inputs.read()
	if err != nil {
		return err
	}
	in.model, err = in.recipe.resolve()
	if err != nil {
		return err
	}
	if in.model.Experiment == nil {
		return noExperiment()
	}
	return nil
}

func (in *suiteInputs) suite(warn func(model.Problems)) (*suite.Suite, error) {
	s := &suite.Suite{Resolve: in.recipe.resolve, Waivers: in.file.Waive}
	for _, name := range in.waive {
		s.Waivers = append(s.Waivers, model.Waiver{Name: name, Reason: "on the command line"})
	}
	if err := in.addScenarios(s, warn); err != nil {
		return nil, err
	}
	return s, nil
}

// readFile takes the model's files from the suite's, and those of flags as further ones.
func (in *suiteInputs) readFile() (err error) {
	in.file = new(model.Suite)
	if in.path == "" && in.experiment+in.scenario != "" {
		return nil
	}
	if _, err := os.Stat(defaultSuite); in.path == "" && errors.Is(err, fs.ErrNotExist) {
		if len(in.architecture) > 0 { // one file may hold both halves
			return nil
		}
		return usageError("there is no " + defaultSuite + " here; give -f FILE, or -a and -e")
	}
	in.path = cmp.Or(in.path, defaultSuite)
	in.file, err = model.ReadSuite(model.File{Path: in.path})
	if err != nil {
		return err
	}
	in.architecture, in.deploy = append(in.file.Architecture, in.architecture...), append(in.file.Deploy, in.deploy...)
	if in.scenario == "" {
		in.experiment = cmp.Or(in.experiment, in.file.Experiment)
	}
	return nil
}

func (in *suiteInputs) addScenarios(s *suite.Suite, warn func(model.Problems)) error {
	e := in.model.Experiment
	hasFaults := len(e.Faults)+len(e.Monkeys)+len(e.AddedFaults)+len(e.Steps) > 0
	if hasFaults {
		s.Scenarios = []suite.Scenario{{Name: cmp.Or(e.Meta.Name, "the experiment")}}
	}
	s.Standard = len(in.file.Scenarios) == 0 && (in.path != "" || !hasFaults)
	for i := range in.file.Scenarios {
		var more []suite.Scenario
		var err error
		switch written := &in.file.Scenarios[i]; {
		case written.Name == model.Standard:
			s.Standard = true
		case written.Hunt != "":
			more, err = findingsOf(written)
		default:
			more, err = in.scenarioOf(written, warn)
		}
		if err != nil {
			return err
		}
		s.Scenarios = append(s.Scenarios, more...)
	}
	if !s.Standard && len(s.Scenarios) == 0 {
		return model.Problems{{File: in.path, Message: `there is no scenario to run; add "standard"`}}
	}
	return nil
}

func (in *suiteInputs) scenarioOf(written *model.Scenario, warn func(model.Problems)) ([]suite.Scenario, error) {
	replay, err := (&chaosFlags{files: written.Chaos, mappings: written.Map}).read()
	if err != nil {
		return nil, err
	}
	s := suite.Scenario{Name: written.Name, Apply: func(m *model.Model) error {
		if err := written.ApplyTo(m); err != nil {
			return err
		}
		return replay.addTo(m)
	}}
	trial := in.model.Clone()
	trial.Warnings = nil
	if err := s.Apply(trial); err != nil {
		return nil, err
	}
	warn(trial.Warnings)
	in.model.Warnings = append(in.model.Warnings, trial.Warnings...)
	return []suite.Scenario{s}, nil
}

// findingsOf returns a scenario for each finding in a hunt's folder.
func findingsOf(written *model.Scenario) (scenarios []suite.Scenario, err error) {
	found, err := results.ReadFindings(written.Hunt)
	for i, e := range found {
		s := &model.Scenario{Faults: e.Faults, Objectives: e.Objectives, Duration: e.Meta.Duration}
		name := fmt.Sprintf("%s %d: %s", cmp.Or(written.Name, "finding"), i+1, report.HuntedFaults(e.Faults))
		scenarios = append(scenarios, suite.Scenario{Name: name, Apply: s.ApplyTo})
	}
	return scenarios, err
}

// folder returns that of a command's results, in which it writes some files beside the usual ones.
func (in *suiteInputs) folder(out *outputs, what string, files ...string) (*outdir.Folder, error) {
	meta := &in.model.Experiment.Meta
	out.prefer(meta.Directory)
	return out.folder(strings.TrimSpace(meta.Name+" "+what), results.Names(in.noPage(), files...)...)
}

func (in *suiteInputs) noPage() bool { return in.model.Experiment.Meta.Report == model.NoReport }
