package model

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/misim/misim/model/internal/doc"
)

// Standard is the name that stands for the scenarios which follow from the model.
const Standard = "standard"

// Suite is what misim test, cure and size read, usually as misim.yaml. Its paths count from its own folder.
type Suite struct {
	// The architecture file, or several of which each overlays those before it.
	Architecture []string `json:"architecture" need:"true"`
	// The deployed configuration, each as --deploy takes it.
	Deploy []string `json:"deploy,omitempty"`
	// The experiment file, which gives the load and the objectives.
	Experiment string `json:"experiment" need:"true"`
	// What the system is put through. Without it, the standard scenarios and the experiment's own faults.
	Scenarios []Scenario `json:"scenarios,omitempty"`
	// The scenarios that need not pass.
	Waive []Waiver `json:"waive,omitempty"`
	// The seeds on which each scenario runs.
	Runs int `json:"runs,omitempty" alias:"seeds" default:"3" min:"1" max:"1000"`
	// What a cure may not do.
	Cure Constraints `json:"cure,omitzero"`
	// The price of a core, in any unit, for misim size.
	Price float64 `json:"price,omitempty" above:"0"`
}

// Scenario is one test of a suite, under the experiment's load and without its faults.
type Scenario struct {
	// Its name. "standard" alone stands for the standard scenarios.
	Name string `json:"name,omitempty" short:"true"`
	// What goes wrong.
	Faults []Fault `json:"faults,omitempty"`
	// Chaos workflows to replay.
	Chaos []string `json:"chaos,omitempty"`
	// What their selectors stand for, each as --map takes it.
	Map []string `json:"map,omitempty"`
	// The folder of a hunt. Each of its findings becomes a scenario, with its own faults and objectives.
	Hunt string `json:"hunt,omitempty"`
	// What must hold, in place of the experiment's objectives.
	Objectives []Objective `json:"objectives,omitempty"`
	// The simulated time. Without it the experiment's, or more if a recovery needs it to show.
	Duration Duration `json:"duration,omitempty" above:"0"`
	// A factor on the experiment's load.
	Load *float64 `json:"load,omitempty" min:"0"`

	// written is where it stands in its file, if it has one.
	written *doc.Node
}

// Waiver lets scenarios fail.
type Waiver struct {
	// The name of the scenario. * stands for any text.
	Name string `json:"name" alias:"scenario" need:"true"`
	// Why, for the report.
	Reason string `json:"reason" need:"true"`
}

// Covers reports whether the waiver is for the named scenario.
func (w Waiver) Covers(scenario string) bool { return Fits(scenario, w.Name) }

// Constraints bound the search for a cure.
type Constraints struct {
	// The paths whose values stay as they are, as --set takes them. * stands for any text.
	Fix []string `json:"fix,omitempty"`
	// The ranges that values must keep to.
	Bounds []Range `json:"bounds,omitempty" keyed:"path"`
}

// Range bounds a value.
type Range struct {
	// Its path. * stands for any text.
	Path string `json:"path" need:"true"`
	// The least.
	Min *Bound `json:"min,omitempty"`
	// The greatest.
	Max *Bound `json:"max,omitempty"`
}

// Clamp returns the nearest value within the range.
func (r *Range) Clamp(x float64) float64 {
	return min(max(x, float64(valueOr(r.Min, Bound(x)))), float64(valueOr(r.Max, largest)))
}

// ParseRange reads "PATH=MIN..MAX", where either end may be left out.
func ParseRange(text string) (Range, error) {
	s, err := ParseSetting(text)
	least, most, isRange := strings.Cut(s.Value, "..")
	if err != nil || !isRange {
		return Range{}, fmt.Errorf("expected PATH=MIN..MAX, PATH=MIN.. or PATH=..MAX, found %q", text)
	}
	r := Range{Path: s.Path}
	for end, written := range map[**Bound]string{&r.Min: least, &r.Max: most} {
		if written != "" {
			*end = new(Bound)
			if err := (*end).UnmarshalText([]byte(written)); err != nil {
				return Range{}, err
			}
		}
	}
	if r.Min != nil && r.Max != nil && *r.Min > *r.Max {
		return Range{}, fmt.Errorf("%s is above %s in %q", least, most, text)
	}
	return r, nil
}

// ReadSuite reads a suite file, and makes its paths count from the working folder. Bad input gives a Problems.
func ReadSuite(file File) (*Suite, error) {
	tree, err := file.parse()
	if err != nil {
		return nil, err
	}
	tree.Take("$schema")
	log, s := &doc.Log{Root: tree, Check: outOfRange}, new(Suite)
	doc.Unmarshal(log, tree, s, doc.RefuseUnknown)
	if len(log.Errors) > 0 {
		return nil, log.Errors.Err()
	}
	locate := func(paths ...*string) {
		for _, path := range paths {
			if *path != "" && !filepath.IsAbs(*path) {
				*path = filepath.Join(filepath.Dir(file.Path), *path)
			}
		}
	}
	locate(append(pointersTo(s.Architecture), &s.Experiment)...)
	for i, deployed := range s.Deploy {
		prefix, path := SplitDeployed(deployed)
		locate(&path)
		s.Deploy[i] = prefix + path
	}
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		scenario.written = tree.Get("scenarios").Items[i]
		locate(append(pointersTo(scenario.Chaos), &scenario.Hunt)...)
		if flaw := scenario.flaw(s.Scenarios[:i]); flaw != "" {
			log.Error(scenario.written, flaw)
		}
	}
	return s, log.Errors.Err()
}

func pointersTo(texts []string) (pointers []*string) {
	for i := range texts {
		pointers = append(pointers, &texts[i])
	}
	return pointers
}

func (s *Scenario) flaw(earlier []Scenario) string {
	acts := len(s.Faults)+len(s.Chaos) > 0 || s.Load != nil
	saysMore := acts || len(s.Objectives)+len(s.Map) > 0 || s.Duration > 0
	switch {
	case s.Name == Standard && (saysMore || s.Hunt != ""):
		return `"standard" stands alone; give this scenario another name`
	case s.Hunt != "" && saysMore:
		return `a scenario with "hunt" takes only a name`
	case s.Name == "" && s.Hunt == "":
		return `a scenario needs a "name"`
	case s.Name != Standard && s.Hunt == "" && !acts && len(s.Objectives) == 0:
		return fmt.Sprintf(`%q has no "faults", "chaos" or "load"%s`, s.Name, doc.Suggest(s.Name, []string{Standard}))
	case slices.ContainsFunc(earlier, func(o Scenario) bool { return o.Name == s.Name && o.Hunt == s.Hunt }):
		return fmt.Sprintf("there are two scenarios called %q", s.Name)
	}
	return ""
}

// ApplyTo gives a model the scenario's faults, objectives, load and length, and checks them. It leaves workflows to
// their adapter. Bad input gives a Problems.
func (s *Scenario) ApplyTo(m *Model) error {
	e := m.Experiment
	e.SetFaults(slices.Clone(s.Faults)...)
	e.Steps = nil
	if len(s.Objectives) > 0 {
		e.Objectives = slices.Clone(s.Objectives)
	}
	if s.Duration > 0 {
		e.Meta.Duration = s.Duration
	}
	if s.Load != nil {
		e.Load = new(*s.Load * valueOr(e.Load, 1))
	}
	trial, log := Resolved{Architecture: doc.Copy(m.Architecture), Experiment: doc.Copy(e)}, &doc.Log{Root: s.written}
	trial.complete(new(doc.Log), log)
	return log.Errors.Err()
}

// SplitDeployed splits "[SERVICE=]PATH" after its "=". What holds a folder, as in k8s/env=prod, is no service.
func SplitDeployed(argument string) (prefix, path string) {
	i := strings.Index(argument, "=") + 1
	if strings.ContainsAny(argument[:i], `/\`) {
		return "", argument
	}
	return argument[:i], argument[i:]
}
