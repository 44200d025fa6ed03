package sim

import (
	"cmp"
	"math"

	"github.com/misim/misim/model"
)

// A rollout replaces instances of one service as a Kubernetes Deployment does.
// The counters say how far down the list of old instances each step has come.
type rollout struct {
	run                      *run
	fault                    *fault
	old                      []*instance
	surge, unavailable       int
	launched, ready, removed int
}

func (r *run) beginRollout(f *fault, old []*instance) {
	quarter := &model.Portion{Value: 25, IsPercent: true}
	size := old[0].service.fleet.running
	o := &rollout{run: r, fault: f, old: old}
	o.surge = int(min(math.Ceil(cmp.Or(f.MaxSurge, quarter).Of(size)), model.MaxInstances))
	o.unavailable = int(min(math.Floor(cmp.Or(f.MaxUnavailable, quarter).Of(size)), model.MaxInstances))
	if o.surge == 0 {
		o.unavailable = max(o.unavailable, 1)
	}
	f.rollouts++
	o.step()
}

func (o *rollout) step() {
	r, s := o.run, o.old[0].service
	upTo := min(o.ready+o.unavailable, len(o.old))
	// An old instance that has died of something else is not this rollout's to replace.
	var seats []*seat
	launching := o.old[o.launched:min(upTo+o.surge, len(o.old))]
	for _, at := range only(launching, running) {
		seats = append(seats, at.seat)
	}
	leaving := only(o.old[o.removed:upTo], running)
	o.launched, o.removed = o.launched+len(launching), upTo
	if o.fault.Graceful == nil || *o.fault.Graceful {
		r.retire(leaving)
	} else {
		r.kill(leaving)
	}
	r.launch(s, seats)
	if len(launching) > 0 {
		r.calendar.After(s.config.Startup.Std(), func() {
			o.ready += len(launching)
			o.step()
		})
	} else if o.ready == len(o.old) {
		if o.fault.rollouts--; o.fault.rollouts == 0 {
			r.endFault(o.fault)
		}
	}
}
