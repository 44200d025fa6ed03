package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/rehearse"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo"
)

// A planner is what plan and serve share: the flags that say what can be hit and how hard, and what they name.
type planner struct {
	inputs      inputs
	chaos       chaosFlags
	seed        seedFlag
	pods        []string
	namespace   string
	maxFailures int
	maxScore    float64

	settings argo.Settings
	targets  []argo.Target
	mapping  argo.Mapping
	// recipe and model are nil without an architecture.
	recipe *recipe
	model  *model.Resolved
}

func (p *planner) add(flags *pflag.FlagSet) {
	p.inputs.addFiles(flags)
	p.inputs.addSet(flags)
	p.chaos.addMap(flags)
	flags.StringArrayVar(&p.pods, "pods", nil,
		"take the targets from the manifests or the pod list in `FILE`, not from the architecture")
	flags.StringVar(&p.namespace, "namespace", "",
		"the `NAME` of the targets' namespace (default $APP_NS, the pods' own, or chaos-app)")
	addCount(flags, &p.maxFailures, "max-failures", 3, 1, "put at most `N` failures into a stage")
	flags.Float64Var(&p.maxScore, "max-score", 12, "let the scores of a stage's failures add up to at most `N`")
}

// load reads the settings, the model and the targets.
func (p *planner) load(command *cobra.Command) (err error) {
	p.settings, err = argo.ReadSettings(os.LookupEnv)
	if err != nil {
		return err
	}
	p.settings.MaxFailures, p.settings.MaxScore = p.maxFailures, p.maxScore
	p.settings.AppNamespace = cmp.Or(p.namespace, p.settings.AppNamespace)
	mapped, err := p.chaos.read()
	if err != nil {
		return err
	}
	p.mapping = mapped.mapping
	if len(p.pods) == 0 || len(p.inputs.architecture) > 0 || p.inputs.experiment != "" {
		p.recipe, err = p.inputs.read()
		if err != nil {
			return err
		}
		written, err := p.recipe.resolve()
		if err == nil {
			p.model, err = written.Resolved()
		}
		if err != nil {
			return err
		}
		printAll(command, "warning", p.model.Warnings)
	}
	if p.predicts() && len(p.model.Experiment.Faults) > 0 {
		warn(command, "the experiment's own faults are left out, so that the effect is the plan's alone")
	}
	if len(p.pods) > 0 {
		return p.loadPods(command)
	}
	targets, warnings := argo.Targets(p.model, p.settings.AppLabel)
	warn(command, warnings...)
	p.targets = targets
	return nil
}

// loadPods takes the targets from one namespace of the files: the one asked for, or else the only one there is.
func (p *planner) loadPods(command *cobra.Command) error {
	namespace := cmp.Or(p.namespace, strings.TrimSpace(os.Getenv("APP_NS")))
	targets, warnings, err := argo.ReadTargets(namespace, p.settings.AppLabel, filesAt(p.pods)...)
	warn(command, warnings...)
	if err != nil {
		return err
	}
	p.targets, p.settings.AppNamespace = targets, targets[0].Namespace
	return nil
}

// predicts reports whether there is an experiment to run plans in.
func (p *planner) predicts() bool { return p.model != nil && p.model.Experiment != nil }

// cluster returns what runs plans, if the planner predicts.
func (p *planner) cluster(command *cobra.Command) rehearse.Cluster {
	seed := p.seed.choose(command, p.model.Experiment.Meta.Seed)
	return rehearse.Cluster{Resolve: p.recipe.resolve, Mapping: p.mapping, Seed: seed}
}
