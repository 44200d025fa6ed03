package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/model"
)

// A Variant is a suite's model under some settings, with the tests that it has to pass.
type Variant struct {
	Settings []model.Setting
	// Model is as it is written.
	Model    *model.Model
	Resolved *model.Resolved
	Tests    []*Test

	key     string
	named   map[string]*Test
	doubted map[model.Setting]*Variant
}

// A Test is a scenario that is ready to run.
type Test struct {
	Name string
	// Experiment is resolved, and so is Architecture.
	Architecture *model.Architecture
	Experiment   *model.Experiment
	// Target is the service that a standard scenario aims at, if it has one.
	Target string
	// Waived is the reason for which it need not pass, or "".
	Waived string

	written *model.Architecture
	// isStandard says that an objective is left out where it has no request to judge.
	isStandard bool
	// mayGoUnmet says that it is over so soon that it need not meet a call.
	mayGoUnmet bool
}

// Variant returns the suite's model under some settings. Bad ones give a model.Problems.
func (s *Suite) Variant(settings ...model.Setting) (*Variant, error) {
	m, err := s.Resolve(settings...)
	if err != nil {
		return nil, err
	}
	if m.Experiment == nil {
		return nil, model.Problems{{Message: "a suite needs an experiment, for its load and its objectives"}}
	}
	v := &Variant{Settings: settings, Model: m, named: map[string]*Test{}, doubted: map[model.Setting]*Variant{}}
	v.Resolved, err = m.Resolved()
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, setting := range settings {
		texts = append(texts, setting.String())
	}
	v.key = strings.Join(texts, "\n")
	if s.Standard {
		v.Tests = standard(v.Resolved, m.Architecture)
	}
	for _, scenario := range s.Scenarios {
		t, err := v.prepare(scenario)
		if err != nil {
			return nil, err
		}
		v.Tests = append(v.Tests, t)
	}
	return v, v.index(s.Waivers)
}

func (v *Variant) prepare(s Scenario) (*Test, error) {
	if s.Apply == nil {
		r := v.Resolved
		return &Test{Name: s.Name, Architecture: r.Architecture, Experiment: r.Experiment,
			written: v.Model.Architecture}, nil
	}
	m := v.Model.Clone()
	if err := s.Apply(m); err != nil {
		return nil, err
	}
	r, err := m.Resolved()
	if err != nil {
		return nil, err
	}
	e := r.Experiment
	if e.Meta.Duration == v.Resolved.Experiment.Meta.Duration {
		e = withTimeToRecover(e)
	}
	return &Test{Name: s.Name, Architecture: r.Architecture, Experiment: e, written: m.Architecture}, nil
}

func (v *Variant) index(waivers []model.Waiver) error {
	for _, t := range v.Tests {
		if v.named[t.Name] != nil {
			return model.Problems{{Message: fmt.Sprintf("there are two scenarios called %q", t.Name)}}
		}
		v.named[t.Name] = t
		t.Waived = waiverOf(t.Name, waivers)
	}
	return nil
}

// waiverOf returns the reason for which a scenario is waived, or "".
func waiverOf(name string, waivers []model.Waiver) string {
	if i := slices.IndexFunc(waivers, func(w model.Waiver) bool { return w.Covers(name) }); i >= 0 {
		return waivers[i].Reason
	}
	return ""
}

// Test returns the named one, or nil.
func (v *Variant) Test(name string) *Test { return v.named[name] }

// Required returns the tests that are not waived.
func (v *Variant) Required() []*Test {
	return slices.DeleteFunc(slices.Clone(v.Tests), func(t *Test) bool { return t.Waived != "" })
}

// Model returns what repeats a test's run on a seed.
func (t *Test) Model(seed int64) *model.Model {
	e := *t.Experiment
	e.Meta.Seed, e.Meta.Name, e.Meta.Description = &seed, t.Name, ""
	return &model.Model{Architecture: t.written, Experiment: &e}
}

// Jobs returns one for each of some cases.
func (v *Variant) Jobs(cases []Case) []Job {
	jobs := make([]Job, len(cases))
	for i, c := range cases {
		jobs[i] = Job{v, c}
	}
	return jobs
}

// CoresOf returns what an instance of a resolved service reserves: its request, or else all that it can use.
func CoresOf(s *model.Service) float64 { return cmp.Or(s.Request(), s.UsableCores()) }

// Resize returns the settings that give a resolved service a number of instances. An autoscaler keeps at least those.
func Resize(s *model.Service, instances int) []model.Setting {
	n := strconv.Itoa(instances)
	settings := []model.Setting{{Path: s.Name + ".instances", Value: n}}
	if a := s.Autoscaler; a != nil && instances > a.Max {
		settings = append(settings, model.Setting{Path: s.Name + ".autoscaler.max", Value: n})
	}
	if s.Autoscaler != nil {
		settings = append(settings, model.Setting{Path: s.Name + ".autoscaler.min", Value: n})
	}
	return settings
}

// Cores sums up those of all instances at the start.
func (v *Variant) Cores() (cores float64) {
	for i := range v.Resolved.Architecture.Services {
		s := &v.Resolved.Architecture.Services[i]
		cores += float64(*s.Instances) * CoresOf(s)
	}
	return cores
}
