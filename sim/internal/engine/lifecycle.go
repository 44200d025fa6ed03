package engine

import (
	"cmp"
	"maps"
	"slices"
)

// This file is how instances come, and how many there are to be.

// populate gives a service the instances that it has at the start: running and warm.
func (s *service) populate() {
	r := s.run
	if !r.limits.hasRoom(s, *s.config.Instances) {
		return
	}
	seats := s.newSeats(*s.config.Instances, nil)
	for i := 0; i < len(seats) && len(s.fleet.sites) > 0; i++ {
		seats[i].site = &s.fleet.sites[i%len(s.fleet.sites)]
	}
	for _, place := range s.place(seats) {
		at := s.newInstance(place)
		at.state, at.isOriginal = running, true
		at.setReady()
		at.startChecks()
	}
	if tell := r.meter.observer.Instances; len(s.instances) == 0 && tell != nil {
		tell(0, s.name, 0)
	}
	s.regroup()
}

// launch starts an instance in each seat, or leaves the seat to wait for a node. They listen after the service's
// startup time.
func (s *service) launch(seats []*seat) {
	if len(seats) == 0 || !s.run.limits.hasRoom(s, len(seats)) {
		return
	}
	var launched []*instance
	for _, place := range s.place(seats) {
		at := s.newInstance(place)
		for _, op := range s.operations {
			if op.cache != nil {
				op.cache.empty(at)
			}
		}
		at.inheritFaults()
		launched = append(launched, at)
	}
	if len(launched) == 0 {
		return
	}
	listen := func() {
		for _, at := range launched {
			at.beginListening()
		}
		s.regroup()
	}
	s.relied.startup = true
	startup := s.config.StartupInForce().Std()
	if startup > 0 { // ahead of a check at the same instant
		s.run.calendar.After(startup, listen)
	}
	for _, at := range launched {
		at.startChecks()
	}
	if startup == 0 {
		listen()
	} else if launched[0].listed {
		s.regroup()
	}
}

func (at *instance) beginListening() {
	if at.state != starting {
		return
	}
	at.setState(running)
	if at.service.config.Probes == nil {
		at.setReady()
	}
	if cold := at.service.config.Cold; cold != nil {
		at.coldUntil = at.cpu.run.Later(cold.Duration.Std())
	}
	at.applyFaults()
}

// vacate gives up some seats, and retires whatever is in them by now.
func (s *service) vacate(seats []*seat) {
	for _, place := range seats {
		s.giveUp(place)
	}
	stays := func(at *instance) bool { return !at.seat.vacated }
	retire(slices.DeleteFunc(only(s.instances, starting, running), stays), nil)
}

func (s *service) giveUp(place *seat) {
	place.vacated = true
	delete(s.fleet.awaited, place)
	s.withdrawClaims(place)
	s.noteChange()
}

// resize adds instances, or retires some: first those that are missing, then those that are not ready, and then the
// least busy.
func (s *service) resize(size int) {
	change := size - s.size()
	if change >= 0 {
		s.launch(s.newSeats(change, nil))
		return
	}
	spare := slices.SortedFunc(maps.Keys(s.fleet.awaited), func(a, b *seat) int { return b.number - a.number })
	present := slices.DeleteFunc(slices.Clone(s.instances), func(at *instance) bool { return !at.fillsSeat() })
	slices.Reverse(present)
	worth := func(at *instance) int {
		if at.ready {
			return int(at.state) + 1
		}
		return int(at.state)
	}
	slices.SortStableFunc(present, func(a, b *instance) int { return cmp.Or(worth(a)-worth(b), a.Open()-b.Open()) })
	for _, at := range present {
		spare = append(spare, at.seat)
	}
	s.vacate(spare[:-change])
}

// only returns a new list of the instances in the given states.
func only(instances []*instance, states ...instanceState) []*instance {
	return slices.DeleteFunc(slices.Clone(instances), func(at *instance) bool {
		return !slices.Contains(states, at.state)
	})
}

// byService splits instances into a list for each service.
func byService(instances []*instance) [][]*instance {
	sorted := slices.Clone(instances)
	slices.SortStableFunc(sorted, func(a, b *instance) int { return int(a.service.index - b.service.index) })
	var groups [][]*instance
	for start, i := 0, 1; i <= len(sorted); i++ {
		if i == len(sorted) || sorted[i].service != sorted[start].service {
			groups, start = append(groups, sorted[start:i]), i
		}
	}
	return groups
}
