package judge

import (
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
)

// stepsPerWindow is how finely a window slides.
const stepsPerWindow = 10

// A grid cuts a stretch into the slices by which a window slides over it.
type grid struct {
	record.Stretch
	// Where the steps do not come out even, each is cut in two, of which the first lasts for rest. So the last window
	// ends with the stretch, and is as long as any other.
	step, rest time.Duration
	width      int // of a window, in slices
	// Most requests lie in the same slice as the one before, so its number and time are kept, which saves dividing.
	last     int
	lastTime record.Stretch
}

// newGrid returns one of a single slice if there is no window.
func newGrid(over record.Stretch, window *model.Duration) grid {
	length := max(over.To-over.From, 1)
	g := grid{Stretch: over, step: length, width: 1}
	if window != nil && window.Std() < length {
		g.step, g.width = max(window.Std()/stepsPerWindow, 1), stepsPerWindow
		g.rest = length % g.step
	}
	if g.rest > 0 {
		g.width *= 2
	}
	return g
}

func (g *grid) covers(at time.Duration) bool { return g.From <= at && at < g.To }

// number returns that of the slice in which a time lies that the grid covers.
func (g *grid) number(at time.Duration) int {
	if at < g.lastTime.From || at >= g.lastTime.To {
		g.seek(at)
	}
	return g.last
}

func (g *grid) seek(at time.Duration) {
	switch steps := int((at - g.From) / g.step); {
	case g.rest == 0:
		g.last = steps
	case (at-g.From)%g.step < g.rest:
		g.last = 2 * steps
	default:
		g.last = 2*steps + 1
	}
	g.lastTime = record.Stretch{From: g.start(g.last), To: g.start(g.last + 1)}
}

func (g *grid) start(slice int) time.Duration {
	if g.rest == 0 {
		return g.From + time.Duration(slice)*g.step
	}
	return g.From + time.Duration(slice/2)*g.step + time.Duration(slice%2)*g.rest
}
