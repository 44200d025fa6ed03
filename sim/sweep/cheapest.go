package sweep

import (
	"math"
	"strings"

	"github.com/misim/misim/internal/lazy"
)

// loadPath matches the paths that say how much users send: the factor, whole generators, and the keys of their rate.
var loadPath = lazy.Regexp(`(?i)^(load|(request_?)?generators(\[[^]]*]|\.[^.]+)?` +
	`(\.(rps|interval|profile|burst|schedule|loadFile|users|population|think|thinkTime)\b.*)?)$`)

// A Load is one of the loads that a sweep tried. Settings compete in cost only at the same load.
type Load struct {
	// Name is its paths and values, as in "load=2". It is empty if the load is not varied.
	Name string
	// Points has the indices of the points at this load.
	Points []int
	// Cheapest has those of them that meet the objectives at the least cost.
	Cheapest []int
}

// Cost returns the metric by which settings are cheap: [Cores], or [Instances] for runs that were stored without it.
func (s *Summary) Cost() string {
	if _, recorded := s.Points[0].Metrics[Cores]; recorded {
		return Cores
	}
	return Instances
}

// Loads returns the different loads, in the order of their first points.
func (s *Summary) Loads() []Load {
	var loads []Load
	places := map[string]int{}
	for i, name := range s.loadNames() {
		if _, seen := places[name]; !seen {
			places[name], loads = len(loads), append(loads, Load{Name: name})
		}
		load := &loads[places[name]]
		load.Points = append(load.Points, i)
	}
	for i := range loads {
		loads[i].Cheapest = s.cheapestOf(loads[i].Points)
	}
	return loads
}

// loadNames returns the name of each point's load.
func (s *Summary) loadNames() []string {
	names := make([]string, len(s.Points))
	for a, axis := range s.Axes {
		for k, path := range axis.Paths {
			if !loadPath().MatchString(path) {
				continue
			}
			for i := range names {
				value := axis.Levels[s.Points[i].Steps[a]][k]
				names[i] = strings.TrimPrefix(names[i]+", "+path+"="+string(value), ", ")
			}
		}
	}
	return names
}

func (s *Summary) cheapestOf(points []int) (best []int) {
	metric, least := s.Cost(), math.Inf(1)
	for _, i := range points {
		p := &s.Points[i]
		if !p.Met || p.Inconclusive || len(p.Objectives) == 0 {
			continue
		}
		cost := orNaN(p.Metrics[metric].Mean)
		if cost < least {
			best, least = best[:0], cost
		}
		if cost == least {
			best = append(best, i)
		}
	}
	return best
}
