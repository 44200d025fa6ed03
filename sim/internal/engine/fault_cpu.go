package engine

import "github.com/misim/misim/model"

func init() { kinds[model.CPUFault] = hogCPU }

// hogCPU takes a share of the CPU away, or adds threads that compete for it.
func hogCPU(f *fault) behaviour {
	c := condition{hogs: f.Hogs, speed: 1}
	if f.Service == "" && f.isOfSite() {
		c.neighbours = f.Hogs
	}
	if f.Share != nil {
		c.speed = 1 - float64(*f.Share)
	} else if f.Hogs == 0 {
		c.speed = 0.5
	}
	return behaviour{onInstance: func(*instance) condition { return c }}
}
