package engine

import (
	"cmp"
	"slices"

	"github.com/misim/misim/model"
)

// A siteLoss is the kill of a whole node or zone. Nothing is left there to refuse a call, so calls hang. Callers find
// out late, and replacements start elsewhere later still.
type siteLoss struct {
	*fault
	silent  []*instance
	evicted map[*service]bool
}

func loseSite(f *fault) behaviour {
	l := &siteLoss{fault: f, evicted: map[*service]bool{}}
	return behaviour{
		begin: l.begin, end: l.end, replaces: true, closesSite: true,
		keepsDown: func(s *service) bool { return !l.evicted[s] },
	}
}

func (l *siteLoss) begin() {
	l.run.faults.inForce = append(l.run.faults.inForce, l.fault)
	l.silent = l.choose()
	l.strikeEmptySeats()
	l.strike(l.silent)
	l.await(only(l.silent, starting, running))
	for _, at := range l.silent {
		at.silent = true
	}
	end(l.silent)
	groups := map[*service][]*instance{}
	for _, group := range byService(l.silent) {
		groups[group[0].service] = group
	}
	for _, s := range l.exposure.services {
		l.planTimeline(s, groups[s])
	}
}

func (l *siteLoss) planTimeline(s *service, lost []*instance) {
	config := cmp.Or(s.config.NodeLoss, new(model.NodeLoss))
	byCallers := cmp.Or(s.config.Detection, l.Detection)
	detection := *cmp.Or(config.Detection, byCallers, new(model.DefaultNodeDetection))
	s.relied.nodeDetection = s.relied.nodeDetection || config.Detection == nil && byCallers == nil
	s.unlistAfter(lost, detection)
	if config.Detection == nil && byCallers != nil { // who notices a death by himself also ends his calls
		l.run.calendar.First(l.run.Later(detection.Std()), func() { breakSilence(lost) })
	}
	if s.config.Workload == model.StatefulSet || s.config.Workload == model.DaemonSet {
		return
	}
	l.run.calendar.After((detection + *cmp.Or(config.Eviction, new(model.DefaultEviction))).Std(), func() {
		l.evicted[s] = true
		own := slices.DeleteFunc(slices.Clone(l.hit), func(at *instance) bool { return at.service != s })
		s.relied.eviction = s.relied.eviction || len(own) > 0
		replace(own)
	})
}

// end is the return of the site. What has not been moved by now starts there again.
func (l *siteLoss) end() {
	breakSilence(l.silent)
	for _, group := range byService(l.silent) {
		group[0].service.unlist(group, l.Detection)
	}
	replace(l.hit)
}

// goUnanswered leaves a call to a lost instance waiting, until TCP gives up.
func (r *run) goUnanswered(c *call) {
	c.instance.hold(c, unanswered)
	c.wakeIn(tcpGivesUp)
}

func breakSilence(instances []*instance) {
	for _, at := range instances {
		at.silent = false
		for at.held.size > 0 {
			c := at.held.first
			why := unavailable
			if c.result.status == failed { // it was open as the instance died
				why = c.result.cause
			}
			at.cpu.run.failUnanswered(c, why)
		}
	}
}

func (r *run) failUnanswered(c *call, why cause) {
	r.withdraw(c)
	r.unassign(c)
	r.bounce(c, c.failure(why))
}
