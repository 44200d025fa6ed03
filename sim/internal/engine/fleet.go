package engine

import (
	"slices"
	"time"

	"github.com/misim/misim/model"
)

// A fleet is the bookkeeping of a service's instances.
type fleet struct {
	// isParked says that it was scaled to 0 by hand, which turns an autoscaler off.
	isParked bool
	sites    []model.Node
	// The instances and the seats that it has ever had.
	started, seats int
	standing
	moved   []*instance    // since the last regroup
	awaited map[*seat]bool // those whose replacements have yet to be started
	kills   int64
	// listed are those that callers believe in. While there are none, Kubernetes falls back on those that are stopping,
	// but still ready.
	listed, lastResort endpoints
	// The fewest and the most that have run for any length of time since the warm-up.
	fewest, most int

	// Integrals over time up to updated, in nanoseconds: of the running instances, and of those that work.
	updated                   time.Duration
	instanceTime, workingTime float64
	// The core time that dead instances used for calls and for hogs.
	done, taken float64

	// waiting counts its seats that wait for a node, and blocking the drains that its budget holds up.
	waiting, blocking census
	rollouts          []*rollout
	changed           bool // and they have yet to see it

	hasPrimary bool
	primary    *instance
	vacant     time.Duration // until when there is no primary
}

// integrals returns instanceTime and workingTime as of now. Beside a primary, the other instances only stand by.
func (f *fleet) integrals(now time.Duration) (instanceTime, workingTime float64) {
	elapsed, working := float64(now-f.updated), f.serving
	if f.hasPrimary {
		working = min(working, 1)
	}
	return f.instanceTime + elapsed*float64(f.running), f.workingTime + elapsed*float64(working)
}

// integrate must be called before running or serving changes.
func (f *fleet) integrate(now time.Duration) {
	if now > f.updated {
		f.fewest, f.most = min(f.fewest, f.running), max(f.most, f.running)
	}
	f.instanceTime, f.workingTime = f.integrals(now)
	f.updated = now
}

// size returns the seats in which an instance runs or is on its way.
func (s *service) size() int {
	n := len(s.fleet.awaited)
	for _, at := range s.instances {
		if at.fillsSeat() {
			n++
		}
	}
	return n
}

// A standing is what an instance counted as at the last regroup, each 0 or 1, or the sum of that for a fleet.
type standing struct {
	running  int // it is ready
	serving  int // it runs or is on its way out
	refusing int // it is listed, but does not listen
}

// setState has the next regroup look at the instance, as every change to its readiness or listing must.
func (at *instance) setState(state instanceState) {
	at.state = state
	at.noteMoved()
}

func (at *instance) noteMoved() {
	if f := &at.service.fleet; !at.moved {
		at.moved, f.moved = true, append(f.moved, at)
	}
}

// recount brings the fleet's counts in line with the instance.
func (at *instance) recount() {
	var now standing
	if at.state == running && at.ready {
		now.running = 1
	}
	if at.state != starting && at.state != dead {
		now.serving = 1
	}
	if at.listed && at.refuses() {
		now.refusing = 1
	}
	f := &at.service.fleet
	f.integrate(at.cpu.run.Now())
	f.running += now.running - at.counted.running
	f.serving += now.serving - at.counted.serving
	f.refusing += now.refusing - at.counted.refusing
	at.counted = now
}

// regroup brings a service's lists and counts in line with the instances that have moved since it last did.
func (s *service) regroup() {
	r, f := s.run, &s.fleet
	f.integrate(r.Now())
	before, moved := f.running, f.moved
	slices.SortFunc(moved, byNumber)
	for _, at := range moved {
		at.moved = false
		at.recount()
	}
	f.moved = moved[:0]
	s.instances = cut(s.instances, placesOf(s.instances, moved, func(at *instance) bool { return at.state == dead }))
	s.relist(moved)
	s.noteChange()
	if f.running != before && r.meter.observer.Instances != nil {
		r.meter.observer.Instances(r.Now(), s.name, f.running)
	}
	for _, q := range s.queues {
		q.regroup()
	}
}

func byNumber(a, b *instance) int { return int(a.Number - b.Number) }

// placesOf returns where those of some instances are in a list that meet a condition. Both lists are oldest first.
func placesOf(list, some []*instance, meets func(*instance) bool) (places []int) {
	for _, at := range some {
		if !meets(at) {
			continue
		}
		if i, found := slices.BinarySearchFunc(list, at, byNumber); found {
			places = append(places, i)
		}
	}
	return places
}

// cut removes the items at some rising places. It moves the others in blocks, and reads none of them.
func cut[T comparable](list []T, places []int) []T {
	places = append(places, len(list))
	kept := list[:places[0]]
	for k, next := range places[1:] {
		kept = append(kept, list[places[k]+1:next]...)
	}
	return kept
}
