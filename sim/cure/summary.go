package cure

import (
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/suite"
)

// Summary holds what a search found. Equal seeds and run budgets give equal summaries.
type Summary struct {
	// The version of this layout.
	Format int `json:"format"`
	// The version of misim that made it.
	Version string `json:"version"`
	// The experiment's name.
	Name string `json:"experiment"`
	// The first seed.
	Seed int64 `json:"seed"`
	// The runs that were made.
	Runs int `json:"runs"`
	// Those of them that tried a change for the first time. The others confirm.
	Moves int `json:"moves"`
	// Whether it was interrupted or ran out of its budget before it had a cure.
	Partial bool `json:"partial,omitempty"`
	// The scenarios that have to pass.
	Scenarios int `json:"scenarios"`
	// Those that failed without any change or, if none did, that passed only on an assumed value.
	Failed int `json:"failed"`
	// Whether none fails with the changes, on the suite's seeds or on fresh ones.
	Cured bool `json:"cured"`
	// The values of the first cure, by their paths.
	Changes map[string]model.AxisValue `json:"changes"`
	// Different cures, the cheapest and smallest first.
	Cures []Cure `json:"cures"`
	// Without a cure, what came closest, if anything helped.
	Closest *Cure `json:"closest,omitempty"`
	// Without a cure, the scenarios that still fail. With one, those that pass only on an assumed value.
	Failing []suite.Result `json:"failing"`
	// What the deployed files have that may do harm, and that no scenario can show.
	Gaps []suite.Gap `json:"gaps,omitempty"`
}

// Cure is a set of changes, each of which is needed.
type Cure struct {
	// The changes, those of configuration before those of resources.
	Changes []Change `json:"changes"`
	// The cores that they add.
	Cores float64 `json:"cores"`
}

// Change is one value of a cure.
type Change struct {
	model.Change
	// The part that it switches on, with its defaults, such as "retry".
	SwitchesOn string `json:"switches_on,omitempty"`
	// A scenario that does worse without it.
	NeededFor string `json:"needed_for"`
	// The least value that was seen to work as well, if a lesser one was seen not to.
	Least model.AxisValue `json:"least,omitempty"`
	// The greatest, likewise.
	Most model.AxisValue `json:"most,omitempty"`
}

// Knob returns what the change turns, such as "timeout" or "retry.attempts", whatever service or call it is of.
func (c *Change) Knob() string { return keysOf(c.Path) }

// Settings returns those that make the changes.
func (c *Cure) Settings() (settings []model.Setting) {
	for i := range c.Changes {
		settings = append(settings, model.Setting{Path: c.Changes[i].Path, Value: string(c.Changes[i].To)})
	}
	return settings
}

// addsNothingTo reports whether the cure changes all that another does, or is both larger and dearer.
func (c *Cure) addsNothingTo(other Cure) bool {
	lacks := func(theirs Change) bool {
		return !slices.ContainsFunc(c.Changes, func(own Change) bool { return own.Path == theirs.Path })
	}
	return !slices.ContainsFunc(other.Changes, lacks) || len(c.Changes) > len(other.Changes) && c.Cores > other.Cores
}
