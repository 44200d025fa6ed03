package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/cmd/misim/internal/revision"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy"
	"github.com/misim/misim/sim/gate"
	"github.com/misim/misim/sim/suite"
)

// testCommand is misim test.
type testCommand struct {
	inputs  suiteInputs
	outputs outputs
	base    string
	// deployedOnBase is nil without a base, or if that has no deployed files.
	deployedOnBase *deploy.Survey
}

func newTestCommand() *cobra.Command {
	t := new(testCommand)
	command := &cobra.Command{
		Use:   "test [-f SUITE | -a ARCHITECTURE -e EXPERIMENT]",
		Short: "Put a model through a suite of faults, and give one verdict",
		Example: `  misim test -a architecture.json -e experiment.json --deploy k8s/
  misim test --base origin/main`,
		Args: atMost(0),
		RunE: t.run,
	}
	t.inputs.add(command, "")
	command.Flags().StringVar(&t.base, "base", "", "fail only what is worse than in the git revision or folder `BASE`")
	t.outputs.add(command.Flags())
	return command
}

func (t *testCommand) run(command *cobra.Command, _ []string) error {
	s, err := t.inputs.read(command)
	if err != nil {
		return err
	}
	var base *suite.Base
	if command.Flags().Changed("base") {
		base, err = t.readBase(command)
		if err != nil {
			return err
		}
		s.Gaps = t.inputs.gaps(t.deployedOnBase)
		if base.Before == nil {
			s.Gaps = slices.Insert(s.Gaps, 0, suite.Gap{Name: "changed: test", Reason: "the test of " + t.base +
				" does not fit today's architecture, so nothing shows that today's test is as hard"})
		}
	}
	folder, err := t.inputs.folder(&t.outputs, "test", results.JUnit)
	if err != nil {
		return err
	}
	defer folder.Discard()
	bar, options := t.outputs.longBar(command, "Testing"), t.inputs.options
	options.Progress = bar.set
	summary, err := suite.Run(command.Context(), s, base, options)
	if summary == nil {
		bar.end(err)
		return err
	}
	writer, warnings := t.outputs.writer(folder), summary.Warnings
	summary.Warnings = append(t.inputs.model.Warnings.Texts(), warnings...)
	delivery, failure := writer.StageScenarios(command.Context(), summary, t.inputs.noPage(), options.Jobs)
	bar.end(cmp.Or(err, failure))
	if failure != nil {
		return failure
	}
	warn(command, warnings...)
	return deliverAnyway(command, gate.Suite(summary), func() error {
		return t.outputs.deliver(command, writer, delivery)
	})
}

// readBase reads the same files from another folder, or as they were in a revision.
func (t *testCommand) readBase(command *cobra.Command) (*suite.Base, error) {
	if t.base == "" {
		return nil, usageError("--base needs a git revision or a folder")
	}
	home := filepath.Dir(cmp.Or(t.inputs.path, t.inputs.architecture[0]))
	if info, err := os.Stat(t.base); err == nil && info.IsDir() {
		return t.baseAt(t.movedTo(t.base, home))
	}
	old, err := revision.Take(command.Context(), home, t.base)
	if err != nil {
		return nil, model.Problems{{Message: "--base: " + err.Error()}}
	}
	defer old.Remove()
	base, err := t.baseAt(old.Path)
	if problems, ok := errors.AsType[model.Problems](err); ok {
		for i := range problems {
			problems[i].File = old.Describe(problems[i].File)
		}
	}
	return base, err
}

// movedTo returns the function that finds an input in a folder. That is a copy of the working folder or, if it does not
// hold the first file so, of the nearest folder around all inputs.
func (t *testCommand) movedTo(folder, home string) func(string) string {
	within := func(root string) func(string) string {
		root, _ = filepath.Abs(root)
		return func(path string) string {
			absolute, _ := filepath.Abs(path)
			if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
				return filepath.Join(folder, relative)
			}
			return path
		}
	}
	first := cmp.Or(t.inputs.path, t.inputs.architecture[0])
	for _, root := range []string{".", home, filepath.Dir(home)} {
		if moved := within(root)(first); moved != first && exists(moved) {
			return within(root)
		}
	}
	return func(path string) string {
		if moved := within(home)(path); moved != path {
			return moved
		}
		return filepath.Join(folder, filepath.Base(path))
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// baseAt reads the model from files that have moved. A suite that has moved too says which they are. Overlays and
// deployed files that the base does not have yet are left out.
func (t *testCommand) baseAt(moved func(string) string) (*suite.Base, error) {
	then, today, before := t.inputs.inputs, t.inputs.file, t.inputs
	then.architecture, then.deploy = nil, nil
	architecture, deployed := t.inputs.architecture, t.inputs.deploy
	if t.inputs.path != "" && exists(moved(t.inputs.path)) {
		file, err := model.ReadSuite(model.File{Path: moved(t.inputs.path)})
		if err != nil {
			return nil, err
		}
		then.architecture, then.deploy, before.file = file.Architecture, file.Deploy, file
		architecture, deployed = architecture[len(today.Architecture):], deployed[len(today.Deploy):]
		if then.experiment == today.Experiment {
			then.experiment = file.Experiment
		}
	}
	for _, path := range architecture {
		if len(then.architecture) == 0 || exists(moved(path)) {
			then.architecture = append(then.architecture, moved(path))
		}
	}
	for _, argument := range deployed {
		prefix, path := model.SplitDeployed(argument)
		if exists(argument) {
			prefix, path = "", argument
		}
		if exists(moved(path)) {
			then.deploy = append(then.deploy, prefix+moved(path))
		}
	}
	for _, path := range []*string{&then.experiment, &then.scenario} {
		if *path != "" && slices.Contains([]string{t.inputs.experiment, t.inputs.scenario}, *path) &&
			exists(moved(*path)) {
			*path = moved(*path)
		}
	}
	recipe, err := then.read()
	if err != nil {
		return nil, err
	}
	m, err := recipe.resolve()
	if err != nil {
		return nil, err
	}
	t.deployedOnBase = recipe.survey
	base := &suite.Base{Name: t.base, Model: m, Changes: t.inputs.recipe.source.ChangesFrom(recipe.source)}
	before.experiment, before.scenario = then.experiment, then.scenario
	base.Before, _ = before.reread() // one that does not fit is a gap
	return base, nil
}

// reread returns the suite of inputs whose files have been changed. It prints no warnings.
func (in *suiteInputs) reread() (*suite.Suite, error) {
	if err := in.readModel(); err != nil {
		return nil, err
	}
	return in.suite(func(model.Problems) {})
}
