package patterns

import "math/rand/v2"

// Host is what a balancer knows of an instance. Its owner keeps Open and Backlog up to date.
type Host struct {
	// Open counts the calls sent to it and not yet answered.
	Open int
	// Backlog is its unfinished work. Only the util balancer reads it.
	Backlog float32
	mark    uint32 // even counts its calls here, and round-robin notes its last turn
}

type strategy uint8

const (
	leastOutstanding strategy = iota
	uniform
	roundRobin
	twoChoices
	even
	leastWork
)

// Balancer chooses among hosts.
type Balancer struct {
	strategy strategy
	turn     uint32
	random   *rand.Rand
}

// NewBalancer returns the balancer of a name that model.Service allows.
func NewBalancer(name string, random *rand.Rand) Balancer {
	strategies := map[string]strategy{"random": uniform, "round-robin": roundRobin, "two-choices": twoChoices, "even": even, "util": leastWork}
	return Balancer{strategy: strategies[name], random: random}
}

// NeedsBacklog reports whether Pick reads Host.Backlog.
func (b *Balancer) NeedsBacklog() bool { return b.strategy == leastWork }

// Reset tells the balancer that the set of hosts has changed.
func (b *Balancer) Reset(hosts []*Host) {
	if b.strategy != even {
		return
	}
	for _, h := range hosts {
		h.mark = 0
	}
}

// Pick returns the index of the host for the next call. There must be one.
func (b *Balancer) Pick(hosts []*Host) int {
	if b.strategy != leastOutstanding {
		return b.pickOtherwise(hosts)
	}
	best, fewest := 0, hosts[0].Open
	for i := 1; i < len(hosts) && fewest > 0; i++ {
		if open := hosts[i].Open; open < fewest {
			best, fewest = i, open
		}
	}
	return best
}

func (b *Balancer) pickOtherwise(hosts []*Host) int {
	switch b.strategy {
	case roundRobin:
		next := 0 // whoever has waited longest, so a new host goes next, as in MiSim
		for i, h := range hosts {
			if b.turn-h.mark > b.turn-hosts[next].mark {
				next = i
			}
		}
		b.turn++
		hosts[next].mark = b.turn
		return next
	case twoChoices: // with replacement, as in Envoy and gRPC; the first is random, and so is a tie
		first, second := b.random.IntN(len(hosts)), b.random.IntN(len(hosts))
		if hosts[second].Open < hosts[first].Open {
			return second
		}
		return first
	case even:
		i := b.least(hosts, func(h *Host) float64 { return float64(h.mark) })
		hosts[i].mark++
		return i
	case leastWork:
		return b.least(hosts, func(h *Host) float64 { return float64(h.Backlog) })
	}
	return b.random.IntN(len(hosts))
}

// least returns the host with the least load, drawing evenly among ties.
func (b *Balancer) least(hosts []*Host, load func(*Host) float64) int {
	best, ties := 0, 1
	for i := 1; i < len(hosts); i++ {
		switch difference := load(hosts[i]) - load(hosts[best]); {
		case difference < 0:
			best, ties = i, 1
		case difference == 0:
			if ties++; b.random.IntN(ties) == 0 {
				best = i
			}
		}
	}
	return best
}
