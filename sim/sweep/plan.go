// Package sweep runs a model at many settings and seeds, and says what the runs
// show with honest intervals. It only returns values.
//
// [Run] does a whole sweep. To spread one over time or machines, take its steps: [NewPlan] numbers the runs,
// [Plan.Check] looks at every point, [Plan.Execute] makes any of the runs, and a [Results] collects them in any order.
package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/misim/misim/internal/version"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/internal/trials"
)

// A Resolver returns the model with some settings applied, such as model.Source.Resolve. Many goroutines call it.
type Resolver func(...model.Setting) (*model.Model, error)

// checked returns the resolved form of what resolve returns.
func (resolve Resolver) checked(settings ...model.Setting) (*model.Resolved, error) {
	m, err := resolve(settings...)
	if err != nil {
		return nil, err
	}
	if m == nil || m.Experiment == nil {
		return nil, ErrNoExperiment
	}
	return m.Resolved()
}

// ErrNoExperiment is the error for a model that is only an architecture.
var ErrNoExperiment = errors.New("a sweep needs an experiment")

// Plan says what each run of a sweep is. Run i is at point i / Runs and has the seed Seed + i % Runs.
// It survives a trip through JSON.
type Plan struct {
	// ID is the same for plans that give the same results: it covers the model, the settings, the seeds and Version.
	ID string `json:"id"`
	// Version is that of the misim that made the plan.
	Version string `json:"version"`
	// Name is the experiment's.
	Name string `json:"experiment"`
	// Seed is that of each point's first run.
	Seed int64 `json:"seed"`
	// Runs is how many runs a point has.
	Runs int `json:"runs" min:"1" max:"1000000"`
	// Sampled says that the points come from a Latin hypercube, not from a grid.
	Sampled bool `json:"sampled"`
	// Axes holds what is varied.
	Axes []Axis `json:"axes"`
	// Points holds each point's step along each axis. In a grid the last axis moves fastest.
	Points [][]int `json:"points" min:"0" minItems:"1"`
	// Metrics names the figures of a run.
	Metrics []string `json:"metrics"`
	// Objectives are those of the first point.
	Objectives []model.Objective `json:"objectives"`
	// Varied has the objectives of each point where they differ.
	Varied map[int][]model.Objective `json:"varied_objectives,omitempty"`
	// Probed says that the experiment has a probe.
	Probed bool `json:"probed,omitempty"`
	// Warnings are those of the model at any point.
	Warnings []string `json:"warnings"`
	// NoPage says that the experiment asks for no report.
	NoPage bool `json:"no_page,omitempty"`
	// Directory is where the experiment wants the folders of its results, if it says.
	Directory string `json:"directory,omitempty"`
}

// Axis is one or more paths that move together.
type Axis struct {
	// The paths.
	Paths []string `json:"paths" minItems:"1"`
	// For each step along the axis, a value for each path.
	Levels [][]model.AxisValue `json:"levels"`
}

// Name returns the paths as one text.
func (a *Axis) Name() string { return strings.Join(a.Paths, ", ") }

// Label returns the values at a step as one text, and just one where all are the same.
func (a *Axis) Label(step int) string {
	var texts []string
	for _, v := range a.Levels[step] {
		texts = append(texts, string(v))
	}
	if len(slices.Compact(slices.Clone(texts))) == 1 {
		return texts[0]
	}
	return strings.Join(texts, ", ")
}

// defaultRuns is that of a sweep file.
const defaultRuns = 10

// A sweep keeps all its results in memory, where a point takes 2 kB and a figure of a run 8 bytes.
const (
	maxPoints  = 100_000
	maxFigures = 50_000_000
)

// NewPlan numbers the runs of a sweep. It looks only at the first point; Check looks at them all.
// Bad input gives a model.Problems.
func NewPlan(s *model.Sweep, resolve Resolver) (*Plan, error) {
	base, err := resolve.checked()
	if err != nil {
		return nil, err
	}
	meta := base.Experiment.Meta
	p := &Plan{
		Version: version.String(), Name: meta.Name,
		Seed: *cmp.Or(s.Seed, meta.Seed, new(int64(1))), Runs: cmp.Or(s.Runs, defaultRuns),
		Sampled: s.Samples > 0, Axes: []Axis{}, Warnings: []string{},
		NoPage: meta.Report == model.NoReport, Directory: meta.Directory,
	}
	if err := p.layOut(s); err != nil {
		return nil, err
	}
	first, err := resolve.checked(p.Settings(0)...)
	if err != nil {
		return nil, err
	}
	p.Objectives = first.Experiment.Objectives
	p.Probed = slices.ContainsFunc(first.Experiment.Generators, func(g model.Generator) bool { return g.Probe })
	for _, m := range metricsOf(first) {
		p.Metrics = append(p.Metrics, m.name)
	}
	if figures := len(p.Metrics) + len(p.Objectives); p.Total() > maxFigures/figures {
		return nil, refusal(fmt.Sprintf("a run of this model has %d figures, so a sweep of it may have %d runs, not %d",
			figures, maxFigures/figures, p.Total()))
	}
	digest := sha256.New()
	encoder := json.NewEncoder(digest)
	for _, m := range []*model.Resolved{base, first} {
		err = errors.Join(err, encoder.Encode(m.Architecture), encoder.Encode(m.Experiment))
	}
	err = errors.Join(err, encoder.Encode(p))
	p.ID = hex.EncodeToString(digest.Sum(nil)[:8])
	return p, err
}

func refusal(message string) error { return model.Problems{{Message: message}} }

func (p *Plan) layOut(s *model.Sweep) error {
	tooMany := refusal(fmt.Sprintf(
		"the sweep has more than the limit of %d runs; take fewer values or runs, or sample the grid",
		model.MaxSweepRuns))
	switch {
	case p.Runs < 1 || s.Samples < 0:
		return refusal("a sweep needs at least one run, and no negative number of samples")
	case s.Samples > 0 && len(s.Vary) == 0:
		return refusal("samples need something to vary")
	case max(s.Samples, 1) > model.MaxSweepRuns/p.Runs:
		return tooMany
	}
	points, seen := max(s.Samples, 1), map[string]bool{}
	for i := range s.Vary {
		paths, levels, err := s.Vary[i].Levels(s.Samples)
		if err != nil {
			return refusal(err.Error())
		}
		for _, path := range paths {
			if seen[path] {
				return refusal(path + " is varied twice")
			}
			seen[path] = true
		}
		if !p.Sampled {
			if len(levels) > model.MaxSweepRuns/p.Runs/points {
				return tooMany
			}
			points *= len(levels)
		}
		p.Axes = append(p.Axes, Axis{paths, levels})
	}
	if points > maxPoints {
		return refusal(fmt.Sprintf(
			"the sweep has %d settings, more than the limit of %d; take fewer values, or sample the grid",
			points, maxPoints))
	}
	p.Points = make([][]int, points)
	for i := range p.Points {
		p.Points[i] = make([]int, len(p.Axes))
	}
	stride := points
	for a := range p.Axes {
		axis := &p.Axes[a]
		if p.Sampled {
			p.shuffle(a, kernel.Random(p.Seed, "hypercube", axis.Name()))
			continue
		}
		stride /= len(axis.Levels)
		for i := range p.Points {
			p.Points[i][a] = i / stride % len(axis.Levels)
		}
	}
	return nil
}

// shuffle deals an axis's samples out to the points, one each, and then keeps equal samples as one level.
func (p *Plan) shuffle(a int, random *rand.Rand) {
	var levels [][]model.AxisValue
	for stratum, point := range random.Perm(len(p.Points)) {
		if level := p.Axes[a].Levels[stratum]; stratum == 0 || !slices.Equal(level, levels[len(levels)-1]) {
			levels = append(levels, level)
		}
		p.Points[point][a] = len(levels) - 1
	}
	p.Axes[a].Levels = levels
}

// Total returns the number of runs.
func (p *Plan) Total() int { return len(p.Points) * p.Runs }

// IsGate reports whether a point can miss anything: the experiment has objectives or a probe.
func (p *Plan) IsGate() bool { return len(p.Objectives) > 0 || p.Probed }

// Settings returns what is set at a point.
func (p *Plan) Settings(point int) []model.Setting {
	var settings []model.Setting
	for a, axis := range p.Axes {
		for i, value := range axis.Levels[p.Points[point][a]] {
			settings = append(settings, model.Setting{Path: axis.Paths[i], Value: string(value)})
		}
	}
	return settings
}

func (p *Plan) objectives(point int) []model.Objective {
	if own, ok := p.Varied[point]; ok {
		return own
	}
	return p.Objectives
}

// Check resolves every point, so that no run can meet a wrong value, and fills in
// Varied and Warnings. Bad input gives a model.Problems.
func (p *Plan) Check(ctx context.Context, resolve Resolver, jobs int) error {
	const enough = 200 // points that are wrong; more would repeat what those say
	base, err := resolve.checked()
	if err != nil {
		return err
	}
	type resolved struct {
		model *model.Resolved
		err   error
	}
	resolvePoint := func(_ context.Context, _, point int) (resolved, error) {
		m, err := resolve.checked(p.Settings(point)...)
		return resolved{m, err}, nil
	}
	var problems model.Problems
	wrong, warnings := 0, map[string]bool{}
	err = trials.Each(ctx, len(p.Points), jobs, resolvePoint, func(point int, r resolved) error {
		err := r.err
		if err == nil {
			err = p.admit(point, r.model, base, warnings)
		}
		if found, ok := errors.AsType[model.Problems](err); ok {
			problems = append(problems, found...)
			wrong++
			if wrong < enough {
				return nil
			}
		}
		return err
	})
	if len(problems) > 0 {
		slices.SortFunc(problems, func(a, b model.Problem) int { return cmp.Compare(a.Error(), b.Error()) })
		return problems.Err()
	}
	p.Warnings = firstFew(warnings)
	return err
}

// admit takes note of a point's model, if its runs can be compared with the others.
func (p *Plan) admit(point int, m, base *model.Resolved, warnings map[string]bool) error {
	own := m.Experiment.Objectives
	switch {
	case !reflect.DeepEqual(m.Experiment.Meta.Seed, base.Experiment.Meta.Seed):
		return refusal("the seed cannot be varied; every point is run with the same seeds, as many as there are runs")
	case !slices.EqualFunc(own, p.Objectives, func(a, b model.Objective) bool { return a.Metric == b.Metric }):
		return refusal("all points must have objectives on the same metrics; only their bounds and other keys may vary")
	case !reflect.DeepEqual(own, p.Objectives):
		if p.Varied == nil {
			p.Varied = map[int][]model.Objective{}
		}
		p.Varied[point] = own
	}
	for _, w := range m.Warnings {
		warnings[model.Problem{Path: w.Path, Message: w.Message}.Error()] = true
	}
	return nil
}

// Validate checks that a plan which was read back, and keeps to its schema, holds together.
func (p *Plan) Validate() error {
	ok := p.Total() <= model.MaxSweepRuns &&
		len(p.Metrics) >= len(overall) && slices.Equal(p.Metrics[:len(overall)], overall)
	grid := 1
	for _, axis := range p.Axes {
		misfits := func(level []model.AxisValue) bool { return len(level) != len(axis.Paths) }
		ok = ok && !slices.ContainsFunc(axis.Levels, misfits)
		grid = min(grid*len(axis.Levels), model.MaxSweepRuns+1)
	}
	ok = ok && (p.Sampled || grid == len(p.Points))
	for _, steps := range p.Points {
		ok = ok && slices.EqualFunc(steps, p.Axes, func(step int, a Axis) bool { return step < len(a.Levels) })
	}
	for _, own := range p.Varied {
		ok = ok && len(own) == len(p.Objectives)
	}
	if !ok {
		return errors.New("its axes, points and metrics do not fit together")
	}
	return nil
}
