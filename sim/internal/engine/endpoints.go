package engine

import (
	"cmp"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
)

// endpoints are the instances that callers believe in, oldest first, and the same ones for the balancer.
type endpoints struct {
	routable []*instance
	hosts    []*patterns.Host
}

func (e *endpoints) add(at *instance) {
	e.routable, e.hosts = append(e.routable, at), append(e.hosts, &at.Host)
}

// amend takes some instances in or out, oldest first, and returns the hosts that have come or gone.
func (e *endpoints) amend(some []*instance, belongs func(*instance) bool) (moved []*patterns.Host) {
	gone := placesOf(e.routable, some, func(at *instance) bool { return !belongs(at) })
	for _, i := range gone {
		moved = append(moved, e.hosts[i])
	}
	e.routable, e.hosts = cut(e.routable, gone), cut(e.hosts, gone)
	for _, at := range some {
		if !belongs(at) {
			continue
		}
		if i, found := slices.BinarySearchFunc(e.routable, at, byNumber); !found {
			e.routable, e.hosts = slices.Insert(e.routable, i, at), slices.Insert(e.hosts, i, &at.Host)
			moved = append(moved, &at.Host)
		}
	}
	return moved
}

// setReady lists an instance. The caller regroups.
func (at *instance) setReady() {
	at.ready, at.wasReady, at.listed, at.readyAt = true, true, true, at.cpu.run.Now()
	at.noteMoved()
}

// isAvailable reports whether an instance is ready, and is not on its way out.
func (at *instance) isAvailable() bool { return at.ready && at.state <= running }

// unlist lets callers find out that instances are no longer available. detection, which may be nil, is for a service
// that states none.
func (s *service) unlist(group []*instance, detection *model.Duration) {
	if !slices.ContainsFunc(group, func(at *instance) bool { return at.listed }) {
		s.regroup()
		return
	}
	s.relied.detection = s.relied.detection || detection == nil
	s.unlistAfter(group, *cmp.Or(s.config.Detection, detection, new(model.DefaultDetection)))
}

func (s *service) unlistAfter(group []*instance, lag model.Duration) {
	notice := func() {
		for _, at := range group {
			at.listed = at.listed && at.isAvailable()
			at.noteMoved()
		}
		s.regroup()
	}
	if lag == 0 {
		notice()
		return
	}
	s.regroup()
	s.run.calendar.After(lag.Std(), notice)
}

// relist brings the endpoints in line with some instances, oldest first.
func (s *service) relist(moved []*instance) {
	f := &s.fleet
	hadNone := len(f.listed.hosts) == 0
	changes := f.listed.amend(moved, func(at *instance) bool {
		return at.listed && (at.state != dead || !f.hasPrimary || at == f.primary)
	})
	lastChanges := f.lastResort.amend(moved, func(at *instance) bool { return at.state == stopping && at.ready })
	hasNone := len(f.listed.hosts) == 0
	s.endpoints = f.listed
	if hasNone {
		s.endpoints, changes = f.lastResort, lastChanges
	}
	if f.hasPrimary {
		s.electPrimary()
	}
	s.needsCare = s.picksWithCare || len(s.routable) == 0 || f.refusing > 0
	s.relied.balancer = s.relied.balancer || len(s.hosts) > 1
	switch {
	case f.hasPrimary || hasNone != hadNone:
		s.balancer.Reset(s.hosts)
	case len(changes) > 0:
		s.balancer.Amend(s.hosts, changes)
	default:
		return
	}
	s.inZone, s.owners = nil, nil
}

// refuses reports whether an instance is alive, but does not listen.
func (at *instance) refuses() bool { return at.state == starting || at.state == draining }

// electPrimary cuts the routable instances down to one. A planned shutdown hands over at once; a death takes the
// failover time.
func (s *service) electPrimary() {
	r := s.run
	f := &s.fleet
	if f.primary != nil && !slices.Contains(s.routable, f.primary) {
		if f.primary.state == dead && f.primary.killed {
			f.vacant = r.Later(s.config.Failover.Std())
			r.calendar.At(f.vacant, s.regroup)
		}
		f.primary = nil
	}
	i := slices.IndexFunc(s.routable, func(at *instance) bool { return at.state == running })
	if f.primary == nil && i >= 0 && r.Now() >= f.vacant {
		f.primary = s.routable[i]
		f.primary.applyToCPU()
	}
	if i = slices.Index(s.routable, f.primary); i >= 0 {
		s.endpoints = endpoints{s.routable[i : i+1], s.hosts[i : i+1]}
	} else {
		s.endpoints = endpoints{}
	}
}

// near returns the endpoints in a zone, or all if it has none.
func (s *service) near(zone string) *endpoints {
	if s.inZone == nil {
		s.inZone = map[string]*endpoints{}
		for _, at := range s.routable {
			s.inZone[at.site.Zone] = cmp.Or(s.inZone[at.site.Zone], new(endpoints))
			s.inZone[at.site.Zone].add(at)
		}
	}
	return cmp.Or(s.inZone[zone], &s.endpoints)
}
