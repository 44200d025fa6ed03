package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo"
)

// chaosFlags holds the flags that replay workflows.
type chaosFlags struct {
	files, mappings, parameters []string
	offset                      string
}

func (c *chaosFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&c.files, "chaos", nil,
		"replay the Argo, Litmus or Chaos Mesh workflow in `FILE`; further files add to it")
	c.addMap(flags)
	c.addOptions(flags)
}

func (c *chaosFlags) addMap(flags *pflag.FlagSet) {
	flags.StringArrayVar(&c.mappings, "map", nil,
		"say what a workflow's selector stands for, as `SELECTOR=SERVICE` or SELECTOR=none")
}

func (c *chaosFlags) addOptions(flags *pflag.FlagSet) {
	flags.StringVar(&c.offset, "chaos-offset", "", "start the workflow at this `TIME`, such as 60 or 2m")
	flags.StringArrayVar(&c.parameters, "chaos-parameter", nil, "set a parameter of an Argo workflow, as `NAME=VALUE`")
}

// A replay is what the flags ask for. Without a timeline it does nothing.
type replay struct {
	timeline *argo.Timeline
	mapping  argo.Mapping
}

func (c *chaosFlags) read() (replay, error) {
	r := replay{mapping: argo.Mapping{}}
	for _, text := range c.mappings {
		if err := r.mapping.Add(text); err != nil {
			return r, usageError("--map: " + err.Error())
		}
	}
	options, err := c.options()
	if err != nil || len(c.files) == 0 {
		return r, err
	}
	r.timeline, err = argo.Read(options, filesAt(c.files)...)
	return r, err
}

func (c *chaosFlags) options() (argo.Options, error) {
	options := argo.Options{Parameters: map[string]string{}}
	if err := options.Offset.UnmarshalText([]byte(cmp.Or(c.offset, "0"))); err != nil || options.Offset < 0 {
		return options, usageError("--chaos-offset takes seconds or a time such as 2m, from 0 on")
	}
	for _, text := range c.parameters {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return options, usageError("--chaos-parameter takes NAME=VALUE")
		}
		options.Parameters[name] = value
	}
	return options, nil
}

// check refuses the flags that would do nothing for want of a workflow.
func (c *chaosFlags) check() error {
	if len(c.files) == 0 && (len(c.mappings)+len(c.parameters) > 0 || c.offset != "") {
		return usageError("--map, --chaos-offset and --chaos-parameter go with --chaos FILE")
	}
	return nil
}

// addTo adds the workflow to a model's experiment.
func (r replay) addTo(m *model.Model) error {
	switch {
	case r.timeline == nil:
		return nil
	case m.Experiment == nil:
		return usageError("--chaos needs an experiment for the load: -e FILE")
	}
	return r.timeline.Apply(m, r.mapping)
}
