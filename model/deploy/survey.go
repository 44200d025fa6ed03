package deploy

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/doc"
)

// A Survey is a Config that is laid over one architecture, and remembers what the simulation will not show.
type Survey struct {
	config *Config
	layer  *layer
}

// Survey returns a new one, for the Deployed of a model.Files.
func (c *Config) Survey() *Survey { return &Survey{config: c} }

// A Gap is something in the files that may break the real system, while the model runs as if all were well.
type Gap struct {
	// Name is short and holds no place, so that a waiver can have it.
	Name    string
	Message string
	// File is empty for what only the base has.
	File string
	Line int

	isNoted bool // another warning tells of it
}

// Text returns the message with its place.
func (g *Gap) Text() string {
	switch {
	case g.File == "":
		return g.Message
	case g.Line == 0:
		return fmt.Sprintf("%s (%s)", g.Message, g.File)
	}
	return fmt.Sprintf("%s (%s:%d)", g.Message, g.File, g.Line)
}

func gapAt(place *doc.Node, name, message string) Gap {
	return Gap{Name: name, Message: message, File: place.File, Line: place.Line}
}

const standing = "deployed: "

func (l *layer) addGap(place *doc.Node, name, message string) {
	if g := gapAt(place, standing+name, message); !slices.Contains(l.gaps, g) {
		l.gaps = append(l.gaps, g)
	}
}

// addNoted adds a gap that has a warning already.
func (l *layer) addNoted(place *doc.Node, name, message string) {
	g := gapAt(place, standing+name, message)
	g.isNoted = true
	if !slices.ContainsFunc(l.gaps, g.isLike) {
		l.gaps = append(l.gaps, g)
	}
}

func (g *Gap) isLike(other Gap) bool { return g.Name == other.Name && g.Message == other.Message }

func (l *layer) gapWarnings() (warnings model.Problems) {
	for _, g := range l.gaps {
		if !g.isNoted {
			warnings = append(warnings, model.Problem{File: g.File, Line: g.Line, Message: g.Message})
		}
	}
	return warnings
}

// Gaps returns those of the files, given the architecture that came of them and of any overlays. With a base, it
// returns those that are new, and one for each change that is not simulated. A side without files has a nil survey.
func (s *Survey) Gaps(a *model.Architecture, base *Survey) []Gap {
	switch {
	case s == nil && base == nil:
		return nil
	case s == nil:
		return []Gap{{Name: changed + "deploy", Message: "the base has deployed files, and today's test reads none"}}
	case base == nil:
		return slices.Concat(s.layer.gaps, s.layer.memoryGaps(a, nil))
	}
	fresh := slices.DeleteFunc(slices.Clone(s.layer.gaps), func(g Gap) bool {
		return slices.ContainsFunc(base.layer.gaps, g.isLike)
	})
	return slices.Concat(fresh, s.layer.memoryGaps(a, base.layer), s.layer.changesFrom(base.layer))
}

// memoryGaps finds the limits below one that is known to do, where the model does not say what an instance uses. That
// is the base's, or without a base the one that the model had.
func (l *layer) memoryGaps(a *model.Architecture, base *layer) (gaps []Gap) {
	const least = 6 // megabytes, below which Docker starts no container
	for i := range a.Services {
		s, memory := l.byName[a.Services[i].Name], a.Services[i].Memory
		if s == nil || s.workloads == nil || s.workloads[0].Memory() == nil || memory == nil || memory.Base > 0 {
			continue
		}
		written := keys.Decode[model.Memory](s.root().pristine.Get("memory"))
		limit, enough := s.workloads[0].Memory(), max(float64(written.Limit), least)
		if base != nil && base.byName[s.name] != nil && base.byName[s.name].workloads != nil {
			enough = cmp.Or(keys.Float(base.byName[s.name].workloads[0].Memory()), math.Inf(1))
		}
		const rounding = 1e-6
		if keys.Float(limit) < enough*(1-rounding) {
			gaps = append(gaps, gapAt(limit, standing+s.name+" memory", "the memory limit of "+s.name+
				" is lower than it was, and the model does not say what an instance uses (memory.base)"))
		}
	}
	return gaps
}
