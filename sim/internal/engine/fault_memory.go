package engine

import (
	"math"

	"github.com/misim/misim/model"
)

func init() { kinds[model.MemoryFault] = hogMemory }

// hogMemory takes some of an instance's memory or, if it does not say how much, more than there is.
func hogMemory(f *fault) behaviour {
	return behaviour{replaces: true, onInstance: func(at *instance) condition {
		c := healthy
		switch memory := at.service.config.Memory; {
		case memory == nil:
		case f.Share != nil:
			c.memory = f.Size + model.Megabytes(*f.Share)*memory.Limit
		case f.Size == 0:
			c.memory = model.Megabytes(math.Inf(1))
		default:
			c.memory = f.Size
		}
		return c
	}}
}

// checkMemory kills and restarts an instance that needs more than its limit.
func (at *instance) checkMemory() {
	r, memory := at.cpu.run, at.service.config.Memory
	need := memory.Base + memory.PerCall*model.Megabytes(at.admitted) + at.condition().memory
	if need <= memory.Limit || at.outOfMemory {
		return
	}
	at.outOfMemory, r.outOfMemory = true, append(r.outOfMemory, at)
	if len(r.outOfMemory) > 1 {
		return
	}
	r.calendar.After(0, func() { // not in the middle of an arrival
		victims, wanted := only(r.outOfMemory, running, stopping, draining), only(r.outOfMemory, running)
		r.outOfMemory = nil
		kill(victims, nil)
		restart(wanted)
	})
}
