package engine

import (
	"cmp"
	"slices"
)

// A roster lists the calls that an instance has admitted. Only a kill reads it, so a run keeps none until it meets one.

// admittedAt returns the calls between arrival and answer at some instances, in the order of the pool.
func admittedAt(instances []*instance) (calls []*call) {
	for _, at := range instances {
		if r := at.cpu.run; at.admitted > 0 && !r.keepsRosters {
			r.keepsRosters = true
			r.eachCall(func(c *call) {
				if c.has(isAdmitted) {
					c.enrol()
				}
			})
		}
		calls = append(calls, at.roster...)
	}
	slices.SortFunc(calls, func(a, b *call) int { return cmp.Compare(a.number, b.number) })
	return calls
}

func (c *call) enrol() {
	at := c.instance
	c.furnish()
	c.inRoster, at.roster = int32(len(at.roster)), append(at.roster, c)
}

func (c *call) unenrol() {
	at := c.instance
	last := at.roster[len(at.roster)-1]
	at.roster[c.inRoster], last.inRoster = last, c.inRoster
	at.roster = at.roster[:len(at.roster)-1]
}
