package engine

import (
	"cmp"
	"time"

	"github.com/misim/misim/model"
)

// This file is how instances go.

// kill ends instances at once and fails their open calls. detection, which may be nil, is for services that state none.
func kill(victims []*instance, detection *model.Duration) {
	end(victims)
	for _, group := range byService(victims) {
		group[0].service.unlist(group, detection)
	}
}

// end is kill, but leaves callers to believe in the instances.
func end(victims []*instance) {
	for _, at := range victims {
		at.killed = true
		at.service.fleet.kills++
		at.die()
	}
	for _, c := range admittedAt(victims) {
		if c.has(isAdmitted) && c.instance.state == dead { // or it was cancelled with an earlier one, and may be reused
			c.route.run.abort(c, c.failure(killed))
		}
	}
}

// retire stops instances gracefully. Callers hear of it at the same time as they do, or later. detection, which
// may be nil, is for services that state none.
func retire(leaving []*instance, detection *model.Duration) {
	for _, group := range byService(leaving) {
		s := group[0].service
		s.terminate(group)
		if s.config.RunsOnKubernetes() {
			s.unlist(group, detection)
		} else {
			s.unlist(group, cmp.Or(detection, new(model.Duration)))
		}
	}
}

// terminate takes instances through preStop, the end of their calls and, if need be, a kill. The caller regroups.
func (s *service) terminate(group []*instance) {
	const overrun = 2 * time.Second // what the kubelet allows after a hook that has used up the grace period
	calendar := s.run.calendar
	preStop, grace := cmp.Or(s.config.PreStop, new(model.Duration)).Std(), s.config.Grace
	if grace != nil {
		wait := grace.Std()
		if preStop > 0 && preStop >= wait {
			preStop, wait = wait, wait+overrun
		}
		calendar.After(wait, func() { kill(only(group, draining), nil) })
	}
	for _, at := range group {
		if preStop > 0 && at.state == running {
			at.setState(stopping)
		} else {
			at.drain()
		}
	}
	if preStop > 0 {
		calendar.After(preStop, func() {
			for _, at := range only(group, stopping) {
				at.drain()
			}
			s.regroup()
		})
	}
}

// drain is the signal to stop. The caller regroups.
func (at *instance) drain() {
	at.setState(draining)
	if at.isDrained() {
		at.die()
	}
}

// isDrained reports whether nothing keeps an instance from exiting. One that hangs does not see the signal.
func (at *instance) isDrained() bool { return at.state == draining && at.Open() == 0 && !at.paused }

// shutDown ends a drained instance. The service's lists can wait for the next regroup.
func (at *instance) shutDown() {
	at.die()
	at.recount()
}

func (at *instance) die() {
	r, s := at.cpu.run, at.service
	at.setState(dead)
	r.limits.count(s, -1)
	done, taken := at.cpu.usage(r.Now())
	s.fleet.done += done
	s.fleet.taken += taken
	for _, g := range [...]*gate{at.workers, at.cores} {
		if g != nil {
			g.shut = true
		}
	}
	for i := range at.operations {
		at.operations[i].guard.endPeriod(r)
	}
	for i := range at.clients {
		at.clients[i].breaker.endPeriod(r)
	}
	if h := at.cpu.hindrance; h != nil {
		at.cpu.advance(r.Now())
		h.tenant.moveOut()
	}
	r.cluster.release(s, at.site)
	s.noteChange()
	if at.afterExit != nil {
		at.afterExit()
	}
}
