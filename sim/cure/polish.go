package cure

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
	"github.com/misim/misim/sim/suite"
)

// A polisher makes a variant smaller and safer, as long as the cases in focus do no worse.
type polisher struct {
	*search
	*suite.Variant
	// allowed is the most strain that each of the cases may have.
	allowed map[suite.Case]float64
	// cases are those in focus. The one that has objected last comes first.
	cases []suite.Case
}

func (s *search) polish(ctx context.Context, rough *suite.Variant) (*suite.Variant, *Cure, error) {
	outcomes, err := s.Try(ctx, rough.Jobs(s.focus))
	if err != nil {
		return nil, nil, err
	}
	p := &polisher{search: s, Variant: rough, allowed: map[suite.Case]float64{}, cases: slices.Clone(s.focus)}
	for i, c := range s.focus {
		p.allowed[c] = 1.05 * outcomes[i].Strain
	}
	if _, err := p.prune(ctx); err != nil {
		return nil, nil, err
	}
	if err := p.economize(ctx); err != nil {
		return nil, nil, err
	}
	ranges := map[string]Change{}
	for _, setting := range p.ordered() {
		ranges[setting.Path], err = p.settle(ctx, setting)
		if err != nil {
			return nil, nil, err
		}
	}
	needs, err := p.prune(ctx)
	if err != nil {
		return nil, nil, err
	}
	return p.Variant, p.describe(ranges, needs), nil
}

// ordered returns the settings of configuration, and then those of resources.
func (p *polisher) ordered() []model.Setting {
	settings := slices.Clone(p.Settings)
	resources := slices.DeleteFunc(slices.Clone(settings), func(s model.Setting) bool { return !isResource(s) })
	return append(slices.DeleteFunc(settings, isResource), resources...)
}

// objection returns the variant of some settings if no case does worse under it, and otherwise one that does.
func (p *polisher) objection(ctx context.Context, settings []model.Setting) (*suite.Variant, string, error) {
	v, err := p.Suite.Variant(settings...)
	if err != nil || !p.respects(v) {
		return nil, "", nil //nolint:nilerr // the settings that are left need the others
	}
	c, found, err := p.FirstWhere(ctx, v, p.cases, func(c suite.Case, o *suite.Outcome) bool {
		return o.Strain > p.allowed[c]
	})
	if err != nil || !found {
		return v, "", err
	}
	p.cases = suite.ToFront(p.cases, c)
	return nil, c.Scenario, nil
}

// prune drops each setting that is not needed, resources first, and returns what needs each of the others.
func (p *polisher) prune(ctx context.Context) (needs map[string]string, err error) {
	for dropped := true; dropped; {
		dropped, needs = false, map[string]string{}
		for _, setting := range slices.Backward(p.ordered()) {
			others := slices.DeleteFunc(slices.Clone(p.Settings), func(s model.Setting) bool { return s == setting })
			v, scenario, err := p.objection(ctx, others)
			if err != nil {
				return nil, err
			}
			needs[setting.Path] = scenario
			if v != nil {
				p.Variant, dropped = v, true
			}
		}
	}
	return needs, nil
}

// economize drops the resources, if taking one of the other numbers further makes them needless.
func (p *polisher) economize(ctx context.Context) error {
	configuration := slices.DeleteFunc(slices.Clone(p.Settings), isResource)
	if len(configuration) == len(p.Settings) {
		return nil
	}
	for _, factor := range []float64{2, 0.5, 4, 0.25, 10} {
		for _, s := range configuration {
			x, isNumber := model.AxisValue(s.Value).Number()
			if !isNumber || x == 0 {
				continue
			}
			further := p.constrain(move{{Path: s.Path, Value: like(s.Value, nice(x*factor))}})
			v, _, err := p.objection(ctx, with(configuration, further))
			if v != nil || err != nil {
				p.Variant = cmp.Or(v, p.Variant)
				return err
			}
		}
	}
	return nil
}

// settle moves a number to the middle of the values that work or, if it is a resource, to the least of them.
func (p *polisher) settle(ctx context.Context, setting model.Setting) (seen Change, err error) {
	x, isNumber := model.AxisValue(setting.Value).Number()
	switch {
	case !isNumber || x == 0:
		return seen, nil
	case isResource(setting):
		return seen, p.trim(ctx, setting, x)
	}
	below, hasFloor, err := p.scan(ctx, setting, x, -1)
	if err != nil {
		return seen, err
	}
	above, hasCeiling, err := p.scan(ctx, setting, x, 1)
	if err != nil {
		return seen, err
	}
	slices.Reverse(below)
	working, best := slices.Concat(below, []*suite.Variant{p.Variant}, above), len(below)
	switch {
	case hasFloor && hasCeiling:
		best = (len(working) - 1) / 2
	case hasFloor:
		best = max(best, min(1, len(working)-1))
	case hasCeiling:
		best = min(best, max(len(working)-2, 0))
	}
	if hasFloor {
		seen.Least = valueIn(working[0], setting.Path)
	}
	if hasCeiling {
		seen.Most = valueIn(working[len(working)-1], setting.Path)
	}
	p.Variant = working[best]
	return seen, nil
}

func valueIn(v *suite.Variant, path string) model.AxisValue {
	i := slices.IndexFunc(v.Settings, func(s model.Setting) bool { return s.Path == path })
	return model.AxisValue(v.Settings[i].Value)
}

// scan returns the variants that work in one direction from a value, and whether it came to one that does not.
func (p *polisher) scan(
	ctx context.Context, s model.Setting, x float64, direction int,
) ([]*suite.Variant, bool, error) {
	const farthest = 4
	var working []*suite.Variant
	last := s.Value
	for range farthest {
		x = neighbour(s.Value, x, direction)
		next := p.constrain(move{{Path: s.Path, Value: like(s.Value, x)}})
		if next[0].Value == last {
			continue
		}
		last = next[0].Value
		v, scenario, err := p.objection(ctx, with(p.Settings, next))
		if v == nil || err != nil {
			return working, scenario != "", err
		}
		working = append(working, v)
	}
	return working, false, nil
}

// trim finds the fewest instances that work. Other resources come in steps that leave room, and stay.
func (p *polisher) trim(ctx context.Context, setting model.Setting, enough float64) error {
	name, isSize := strings.CutSuffix(setting.Path, ".instances")
	if !isSize {
		return nil
	}
	s := p.sick.Resolved.Architecture.Service(name)
	for tooFew, works := *s.Instances, int(enough); works-tooFew > 1; {
		size := (tooFew + works) / 2
		v, _, err := p.objection(ctx, with(p.Settings, p.constrain(suite.Resize(s, size))))
		switch {
		case err != nil:
			return err
		case v == nil:
			tooFew = size
		default:
			works, p.Variant = size, v
		}
	}
	return nil
}

func (p *polisher) describe(ranges map[string]Change, needs map[string]string) *Cure {
	var parts []string
	found := &Cure{Changes: []Change{}, Cores: record.Rounded(p.Cores() - p.sick.Cores())}
	for _, setting := range p.ordered() {
		c := ranges[setting.Path]
		c.Path, c.From, c.To = setting.Path, inForce(p.sick, []string{setting.Path})[0], model.AxisValue(setting.Value)
		part := strings.TrimSuffix(setting.Path, keysOf(setting.Path)) + knobOf(setting.Path)
		if part != setting.Path && !slices.Contains(parts, part) && p.isNew(part) {
			c.SwitchesOn, parts = knobOf(setting.Path), append(parts, part)
		}
		c.NeededFor = needs[setting.Path]
		if p.options.Origin != nil {
			c.File, c.Line, _ = p.options.Origin(setting.Path)
		}
		found.Changes = append(found.Changes, c)
	}
	return found
}

// isNew reports whether the path is that of a defence which was off wherever it is in force now.
func (p *polisher) isNew(path string) bool {
	count := func(v *suite.Variant) int {
		text, _ := json.Marshal(v.Resolved.Architecture) // plain values, which cannot fail
		return bytes.Count(text, []byte(`"`+knobOf(path)+`":{`))
	}
	return inForce(p.sick, []string{path})[0] == "none" && count(p.Variant) > count(p.sick)
}
