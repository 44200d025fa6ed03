package engine

import (
	"slices"
	"time"

	"github.com/misim/misim/sim/internal/kernel"
)

// An exposure finds out whether any call goes to what a fault has hit. It watches counts that the run keeps anyway,
// so it costs a call nothing. A call that is steered round a hit instance counts: riding through is what is tested.
type exposure struct {
	services []*service
	routes   []*route
	calls    int64          // on those, at the last look
	looked   time.Duration  // when that was
	met      *time.Duration // the look before the first that saw a call
}

// expose begins to watch the calls to a service that the fault has hit.
func (f *fault) expose(s *service) {
	r, x := f.run, &f.exposure
	if n := len(x.services); n > 0 && x.services[n-1] == s || slices.Contains(x.services, s) {
		return
	}
	if len(x.services) == 0 {
		x.looked, r.faults.unmet = r.Now(), append(r.faults.unmet, f)
	}
	x.services = append(x.services, s)
	for _, rt := range s.routes {
		if f.isMetOn == nil && rt.service != s || f.isMetOn != nil && !f.isMetOn(rt, s) {
			continue
		}
		x.routes, x.calls = append(x.routes, rt), x.calls+rt.traffic()
		if x.met == nil && r.Now() >= r.warmup && !f.sparesArrived && rt.service == s && rt.target.open > 0 {
			x.met = new(r.Now())
		}
	}
}

func (rt *route) traffic() int64 { return rt.calls + rt.counts.retries + rt.counts.hedges }

// look reports whether the fault has been met.
func (x *exposure) look(r *run) bool {
	calls, queued := int64(0), false
	for _, rt := range x.routes {
		calls += rt.traffic()
		queued = queued || rt.async && rt.target.queue.counts.Backlog > 0
	}
	if x.met == nil && x.looked >= r.warmup && (calls != x.calls || queued) {
		x.met = new(x.looked)
	}
	x.calls, x.looked = calls, r.Now()
	return x.met != nil
}

func (fs *faults) lookAtExposure() {
	fs.unmet = slices.DeleteFunc(fs.unmet, func(f *fault) bool { return f.exposure.look(fs.run) })
}

// endExposure stops the watch on a fault that has ended, once what it did to instances has worn off.
func (f *fault) endExposure() {
	if f.silences {
		return
	}
	r := f.run
	stop := func() {
		if slices.Contains(r.faults.unmet, f) {
			f.exposure.look(r)
			r.faults.unmet = without(r.faults.unmet, f)
		}
	}
	if !f.replaces {
		stop()
		return
	}
	wearsOff := time.Duration(0)
	for _, s := range f.exposure.services {
		wearsOff = max(wearsOff, s.timeToWarm())
	}
	r.calendar.After(wearsOff, stop)
}

// timeToWarm returns how long a new instance differs from an old one. An empty cache stays so until it gets calls.
func (s *service) timeToWarm() time.Duration {
	warm := s.config.StartupInForce().Std() + time.Second
	if s.hasCache {
		return kernel.Never
	}
	if cold := s.config.Cold; cold != nil {
		warm += cold.Duration.Std()
	}
	return warm
}
