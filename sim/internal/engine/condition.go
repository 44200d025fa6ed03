package engine

import (
	"slices"
	"time"

	"github.com/misim/misim/model"
)

// A condition is what all its faults together do to an instance.
type condition struct {
	paused bool
	hogs   float64 // busy threads that compete with the calls
	// neighbours are those of the hogs that run on its node, and so outside its quota.
	neighbours float64
	speed      float64 // the share of it that the CPU keeps
	memory     model.Megabytes
}

func (c condition) plus(o condition) condition {
	return condition{
		c.paused || o.paused, c.hogs + o.hogs, c.neighbours + o.neighbours, c.speed * o.speed, c.memory + o.memory,
	}
}

// healthy is the condition without faults.
var healthy = condition{speed: 1}

// conditions adds up those of an instance's faults in a tree, so that one more or fewer costs O(log n).
type conditions struct {
	// With room for n faults, sums[n+i] is that in place i, and every earlier entry the sum of those at twice its
	// index and the next.
	sums   []condition
	places map[*fault]int
	used   int // of the places
}

func (t *conditions) add(f *fault, c condition) {
	if len(t.places) == 0 {
		*t = conditions{sums: []condition{healthy, healthy}, places: map[*fault]int{}}
	}
	if old := t.sums[len(t.sums)/2:]; t.used == len(old) {
		t.sums = slices.Repeat([]condition{healthy}, 4*len(old))
		for place, earlier := range old {
			t.set(place, earlier)
		}
	}
	t.set(t.used, c)
	t.places[f] = t.used
	t.used++
}

func (t *conditions) remove(f *fault) {
	if place, found := t.places[f]; found {
		t.set(place, healthy)
		delete(t.places, f)
	}
}

func (t *conditions) set(place int, c condition) {
	i := len(t.sums)/2 + place
	t.sums[i] = c
	for i /= 2; i > 0; i /= 2 {
		t.sums[i] = t.sums[2*i].plus(t.sums[2*i+1])
	}
}

func (at *instance) condition() condition {
	if len(at.conditions.places) == 0 {
		return healthy
	}
	sum := at.conditions.sums[1]
	// A standby's CPU is spared until it is the primary, since only that one's cores count towards utilisation.
	if fleet := &at.service.fleet; fleet.hasPrimary && at.state == running && at != fleet.primary {
		sum.hogs, sum.neighbours, sum.speed = 0, 0, 1
	}
	return sum
}

// impose puts the instances that a fault chooses in its condition.
func (f *fault) impose() {
	r := f.run
	r.faults.inForce = append(r.faults.inForce, f)
	if f.careful {
		r.carefulFaults++
	}
	for _, at := range f.choose() {
		f.count++
		if !f.HitsAll() {
			at.seat.faults = append(at.seat.faults, f)
		}
		f.attach(at)
		at.applyFaults()
	}
}

func (f *fault) attach(at *instance) {
	at.faults, f.hit = append(at.faults, f), append(f.hit, at)
	if f.onInstance != nil {
		at.conditions.add(f, f.onInstance(at))
	}
	at.updatePlain()
	f.actOn(at.service)
}

func (f *fault) lift() {
	if f.careful {
		f.run.carefulFaults--
	}
	for _, at := range f.hit {
		at.faults, at.seat.faults = without(at.faults, f), without(at.seat.faults, f)
		at.conditions.remove(f)
		at.applyFaults()
	}
}

// inheritFaults gives a new instance the conditions of its scope and its seat.
func (at *instance) inheritFaults() {
	for _, f := range at.cpu.run.faults.inForce {
		inScope := f.HitsAll() && f.covers(at.service, at.site)
		if f.isCondition() && (inScope || slices.Contains(at.seat.faults, f)) && !slices.Contains(at.seat.cured, f) {
			f.attach(at)
		}
	}
}

// applyFaults brings an instance's CPU, pause and memory in line with its faults.
func (at *instance) applyFaults() {
	at.updatePlain()
	if at.state == starting || at.state == dead {
		return
	}
	at.applyToCPU()
	if !at.paused {
		at.resume()
	}
	if at.isDrained() {
		at.shutDown()
		return
	}
	if at.service.config.Memory != nil {
		at.checkMemory()
	}
}

func (at *instance) applyToCPU() {
	at.cpu.disturb(at.condition())
	at.paused = at.cpu.hindrance != nil && at.cpu.hindrance.isStopped()
}

// failsCall asks every fault, so that each draws its chance whatever the others do.
func (at *instance) failsCall(c *call, calling bool) (fails bool) {
	for _, f := range at.faults {
		if f.failsCall != nil && f.failsCall(c, calling) {
			fails = true
		}
	}
	return fails
}

// hinderWork returns the time that faults add before a call's own work. It stops at one that fails the call.
func (at *instance) hinderWork(c *call) (wait time.Duration) {
	for _, f := range at.faults {
		if f.onWork != nil && !c.target.isPlainHandler() && c.result.status != failed {
			wait = min(f.onWork(c, wait), model.MaxDuration.Std())
		}
	}
	return wait
}
