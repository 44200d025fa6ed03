package engine

import (
	"slices"

	"github.com/misim/misim/patterns"
)

// This file is the choice of an instance, where that takes more than the service's balancer.

// reachable returns the endpoints that the caller of c would use.
func (s *service) reachable(c *call) *endpoints {
	if p, from := c.route.policy, c.caller(); p != nil && p.SameZone && from != nil {
		return s.near(from.site.Zone)
	}
	return &s.endpoints
}

// choose returns the instance for an attempt, or nil. counted says that its Caller has to be told of the call's end.
func (s *service) choose(c *call) (at *instance, counted bool) {
	all := s.reachable(c)
	hosts := all.hosts
	if e := c.attemptOf(); e != nil {
		if e.client.outliers != nil {
			hosts = e.client.outliers.Usable(s.run.Now(), hosts)
		}
		hosts = e.untried(hosts)
	}
	balancer, hashes := &s.balancer, s.hashes
	if p := c.route.policy; p != nil && p.balancer != nil {
		balancer, hashes = p.balancer, p.hashes
	}
	switch {
	case len(hosts) == 0:
		if len(all.hosts) > 0 {
			c.route.defended(allEjected)
		}
		return nil, false
	case s.picker != nil && balancer == &s.balancer:
		return s.pickByProgram(all.among(hosts), c), false
	case hashes && c.tag.key != 0:
		return s.ownerOf(c.tag.key, all, hosts), false
	case balancer.NeedsBacklog():
		choices, now := all.among(hosts), s.run.Now()
		backlog := func(i int) float64 { return choices[i].cpu.soonestDone(now) }
		return choices[balancer.PickByBacklog(now, hosts, backlog)], false
	}
	var from *patterns.Caller
	if balancer.NeedsCaller() {
		from = c.balancing()
	}
	i := balancer.Pick(hosts, from)
	if len(hosts) < len(all.hosts) {
		i = slices.Index(all.hosts, hosts[i])
	}
	return all.routable[i], balancer.CountsCallers()
}

// among returns the instances of some of the hosts, which are in their order.
func (e *endpoints) among(hosts []*patterns.Host) []*instance {
	if len(hosts) == len(e.hosts) {
		return e.routable
	}
	found := make([]*instance, 0, len(hosts))
	for _, at := range e.routable {
		if len(found) < len(hosts) && hosts[len(found)] == &at.Host {
			found = append(found, at)
		}
	}
	return found
}

// balancing returns what the caller of c remembers of the service that it calls, whose balancer must need that.
func (c *call) balancing() *patterns.Caller {
	from := c.caller()
	if from == nil {
		return &c.route.users
	}
	if from.callees == nil {
		from.callees = make([]patterns.Caller, from.service.callees)
	}
	return &from.callees[c.route.callee]
}

// pickByProgram asks a program's own balancer.
func (s *service) pickByProgram(choices []*instance, c *call) *instance {
	shown := make([]patterns.Instance, len(choices))
	for i, at := range choices {
		shown[i] = at.describe(s.run.Now())
	}
	return choices[s.picker(c.describe(), shown)]
}

// ownerOf returns the instance that a key hashes to. Keys belong to seats, so a replacement gets the same ones.
func (s *service) ownerOf(key uint32, all *endpoints, hosts []*patterns.Host) *instance {
	const mostRemembered = 1 << 16
	isUsual := len(hosts) == len(s.hosts)
	if owner := s.owners[key]; owner != nil && isUsual {
		return owner
	}
	var owner *instance
	var strongest uint64
	for _, at := range all.among(hosts) {
		id := patterns.Affinity(uint32(at.seat.number), s.salt)
		if affinity := patterns.Affinity(key, id); owner == nil || affinity > strongest {
			owner, strongest = at, affinity
		}
	}
	if isUsual && len(s.owners) < mostRemembered {
		if s.owners == nil {
			s.owners = map[uint32]*instance{}
		}
		s.owners[key] = owner
	}
	return owner
}
