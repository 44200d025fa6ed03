package engine

import (
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
)

func init() { kinds[model.LoadFault] = multiplyLoad }

// A surge is a load fault in force.
type surge struct {
	*fault
	factor float64 // at present
}

// shapeSteps is the number of steps in which a shaped factor changes. Each has the curve's mean, so the number of
// requests is exact.
const shapeSteps = 500

// multiplyLoad multiplies the rate of the generators that send to its target.
func multiplyLoad(f *fault) behaviour {
	s := &surge{fault: f, factor: *f.Factor}
	return behaviour{
		begin: s.begin, end: s.end, idle: record.NoGenerator, sparesArrived: true, silences: *f.Factor == 0,
		isMetOn: func(rt *route, _ *service) bool {
			g, isGenerator := rt.origin.(*generator)
			return isGenerator && f.Loads(g.config)
		},
	}
}

// retune makes a change to each generator that the surge acts on.
func (s *surge) retune(change func(*generator)) {
	for _, g := range s.run.generators {
		if s.Loads(g.config) {
			change(g)
			g.retune()
		}
	}
}

func (s *surge) begin() {
	if s.IsShaped() {
		s.takeStep(0)
	}
	s.retune(func(g *generator) {
		g.surges = append(g.surges, s)
		if s.Time.Std() < g.stop && (s.Duration == nil || s.Time+*s.Duration > g.config.Start) {
			s.actOn(g.route.service)
		}
	})
}

func (s *surge) takeStep(step float64) {
	s.factor = s.MeanFactor(step/shapeSteps, (step+1)/shapeSteps)
	if step+1 < shapeSteps {
		s.run.calendar.First(s.Time.Std()+time.Duration(float64(*s.Duration)*(step+1)/shapeSteps), func() {
			s.takeStep(step + 1)
			s.retune(func(*generator) {})
		})
	}
}

func (s *surge) end() { s.retune(func(g *generator) { g.surges = without(g.surges, s) }) }
