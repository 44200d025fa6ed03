package cli

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model/argo"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim"
)

// planCommand is misim plan.
type planCommand struct {
	planner
	phases         argo.Phases
	seeds          argo.Seeds
	only, failures []string
	preview        bool
	outputs        outputs
}

func newPlanCommand() *cobra.Command {
	p := new(planCommand)
	command := &cobra.Command{
		Use:   "plan (-a ARCHITECTURE | --pods FILE)",
		Short: "Generate an Argo chaos workflow, as chaos-scheduler does",
		Example: `  misim plan -a architecture.json --single 3 --similar 2 --mixed 1 > workflow.yaml
  misim plan -a architecture.json -e experiment.json --seed-targets 1 --seed-failures 2 --preview
  misim plan --pods pods.json --namespace shop`,
		Args: atMost(0),
		RunE: p.run,
	}
	flags := command.Flags()
	p.add(flags)
	addCount(flags, &p.phases.Single, "single", 0, 0,
		"plan `N` stages of one failure (one stage of each phase if none is given)")
	addCount(flags, &p.phases.Similar, "similar", 0, 0, "plan `N` stages of one failure on several targets")
	addCount(flags, &p.phases.Mixed, "mixed", 0, 0, "plan `N` stages of several failures")
	flags.Int64Var(&p.seeds.Targets, "seed-targets", 0, "draw the targets with the seed `N` (default --seed)")
	flags.Int64Var(&p.seeds.Failures, "seed-failures", 0, "draw the failures with the seed `N` (default --seed)")
	flags.StringSliceVar(&p.only, "targets", nil, "draw only the targets with these `NAMES`")
	flags.StringSliceVar(&p.failures, "failures", nil,
		"draw only the failures with one of these `WORDS` as their name, type, scale, severity or id")
	flags.BoolVar(&p.preview, "preview", false,
		"print the stages as a table in place of the workflow; -e adds their predicted effect")
	p.seed.add(flags)
	p.outputs.addFolder(flags, ", not on standard output")
	addJSON(flags, &p.outputs.json)
	p.outputs.addProgress(flags)
	flags.Lookup("seed").Usage = "draw the plan, and simulate it, with the seed `N`"
	flags.Lookup("json").Usage = "print the stages as JSON in place of the workflow"
	return command
}

func (p *planCommand) run(command *cobra.Command, _ []string) error {
	if err := p.load(command); err != nil {
		return err
	}
	plan, err := p.generate(command)
	if err != nil {
		return usageError(err.Error())
	}
	workflow, err := plan.Workflow()
	if err != nil {
		return err
	}
	var effects []sim.Step
	if p.predicts() {
		cluster, bar := p.cluster(command), p.outputs.bar(command, "Simulating")
		result, err := cluster.Predict(command.Context(), plan, p.settings.StageInterval, bar.set)
		bar.end(err)
		if err != nil {
			return err
		}
		warn(command, report.Summary(result).Warnings...)
		effects = result.Steps
	}
	preview := report.OfPlan(plan, p.settings, effects)
	switch {
	case p.outputs.asked():
		return p.save(command, workflow, preview)
	case p.outputs.json || p.preview:
		return show(command, preview, p.outputs.json)
	case p.predicts(): // standard output is the workflow's
		if err := preview.Text(command.ErrOrStderr()); err != nil {
			return err
		}
	}
	_, err = command.OutOrStdout().Write(workflow)
	return err
}

// save writes the workflow into the folder, and prints the preview.
func (p *planCommand) save(command *cobra.Command, workflow []byte, preview report.Printout) error {
	folder, err := p.outputs.folder("plan")
	if err != nil {
		return err
	}
	defer folder.Discard()
	if err := folder.WriteBytes(results.Workflow, workflow); err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	if err := show(command, preview, p.outputs.json); err != nil || p.outputs.json {
		return err
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "\nWorkflow: %s\n",
		text.Printable(filepath.Join(folder.Path, results.Workflow)))
	return err
}

func (p *planCommand) generate(command *cobra.Command) (*argo.Plan, error) {
	given := command.Flags().Changed
	if !given("single") && !given("similar") && !given("mixed") {
		p.phases = argo.Phases{Single: 1, Similar: 1, Mixed: 1}
	}
	drew := false
	for flag, seed := range map[string]*int64{"seed-targets": &p.seeds.Targets, "seed-failures": &p.seeds.Failures} {
		if !given(flag) && given("seed") {
			*seed = p.seed.value
		} else if !given(flag) {
			*seed, drew = rand.Int64N(1e9), true
		}
	}
	targets, err := argo.SelectTargets(p.targets, p.only)
	if err != nil {
		return nil, fmt.Errorf("--targets: %w", err)
	}
	p.settings.Catalogue, err = argo.SelectFailures(p.settings.Catalogue, p.failures)
	if err != nil {
		return nil, fmt.Errorf("--failures: %w", err)
	}
	plan, err := argo.Generate(p.settings, targets, p.phases, p.seeds)
	if err == nil && drew {
		command.PrintErrf("Repeat this plan with --seed-targets %d --seed-failures %d\n", p.seeds.Targets,
			p.seeds.Failures)
	}
	return plan, err
}
