package patterns

import (
	"math/rand/v2"

	"github.com/misim/misim/model"
)

// Host is what a balancer knows of an instance. The zero value is idle.
type Host struct {
	// Number rises along every list of hosts.
	Number int32

	open int32
	mark int64 // its place in the order of turns
	leaf *leaf // set while it is in a ranking
}

// Open returns the number of calls that were sent to the host and are not yet answered.
func (h *Host) Open() int { return int(h.open) }

// Add changes the number of open calls.
func (h *Host) Add(calls int) {
	h.open += int32(calls)
	if h.leaf != nil {
		h.leaf.follow()
	}
}

// load orders hosts by their open calls, and equally busy ones by their last turn.
func (h *Host) load() int64 { return int64(h.open)<<39 | h.mark }

// Caller is what one calling instance remembers of the hosts of one service. The zero value has made no call.
type Caller struct {
	turn uint64          // of its rotation; 0 before its first call
	open map[*Host]int32 // its own calls, for two-choices
}

// Done notes the end of a call that Pick gave to a host, if the balancer CountsCallers.
func (c *Caller) Done(h *Host) {
	c.open[h]--
	if c.open[h] == 0 {
		delete(c.open, h)
	}
}

type strategy uint8

const (
	leastOutstanding strategy = iota
	roundRobin
	twoChoices
	centralRoundRobin
	uniform
	even
	leastWork
)

// Balancer chooses among hosts.
type Balancer struct {
	strategy strategy
	ranks    bool
	// dice tells least-outstanding where to begin looking, so that chance breaks its ties. It is a generator
	// of its own, since the usual pick cannot afford to reach for another cache line.
	dice uint32
	rest *balancerRest
}

// balancerRest is what the usual pick does not read.
type balancerRest struct {
	random  *rand.Rand
	turn    int64
	ranking ranking
}

// firstTurn leaves room below it for the random order in which hosts that have had no turn get theirs.
const firstTurn = 1 << 24

// NewBalancer returns the balancer of a name that model.Service allows. That of hash is for calls without a key.
func NewBalancer(name string, random *rand.Rand) Balancer {
	strategies := map[string]strategy{
		model.RoundRobin: roundRobin, model.TwoChoices: twoChoices, model.CentralRoundRobin: centralRoundRobin,
		model.Random: uniform, model.Hash: uniform,
		model.EvenCalls: even, model.LeastWork: leastWork,
	}
	b := Balancer{strategy: strategies[name], rest: &balancerRest{random: random, turn: firstTurn}}
	if b.strategy == leastOutstanding {
		b.dice = random.Uint32()
	}
	return b
}

// NeedsBacklog reports whether PickByBacklog takes the place of Pick.
func (b *Balancer) NeedsBacklog() bool { return b.strategy == leastWork }

// NeedsCaller reports whether each calling instance balances by itself, so that Pick needs its Caller.
func (b *Balancer) NeedsCaller() bool { return b.strategy == roundRobin || b.strategy == twoChoices }

// CountsCallers reports whether a Caller must be told when each of its calls is Done.
func (b *Balancer) CountsCallers() bool { return b.strategy == twoChoices }

// mostScanned is the number of hosts up to which looking at each is quicker than ranking them.
const mostScanned = 32

// Reset tells the balancer its hosts: at the start, and whenever they change.
func (b *Balancer) Reset(hosts []*Host) {
	var key func(*Host) int64
	switch b.strategy {
	case leastOutstanding:
		key = (*Host).load
	case leastWork:
		key = func(*Host) int64 { return unknownBacklog }
	case centralRoundRobin, even:
		key = func(h *Host) int64 { return h.mark }
	}
	b.ranks = key != nil && len(hosts) > mostScanned
	if b.ranks || b.strategy == even {
		for _, h := range hosts {
			b.giveFirstTurn(h)
		}
	}
	if !b.ranks {
		hosts = nil
	}
	b.rest.ranking.reset(hosts, key)
}

// Amend is Reset for a list that differs from the last by some hosts, which have come or gone.
func (b *Balancer) Amend(hosts, moved []*Host) {
	ranking := &b.rest.ranking
	if !b.ranks || b.strategy == even || len(hosts) <= mostScanned || len(hosts) > len(ranking.leaves) {
		b.Reset(hosts)
		return
	}
	var come []*Host
	for _, h := range moved {
		if h.leaf != nil {
			ranking.remove(h)
		} else {
			come = append(come, h)
		}
	}
	for _, h := range come {
		b.giveFirstTurn(h)
		ranking.add(h)
	}
}

// giveFirstTurn draws the place of a host that has had no turn. Under even, every change begins a new round for all.
func (b *Balancer) giveFirstTurn(h *Host) {
	if b.strategy == even || h.mark == 0 && b.strategy != centralRoundRobin {
		h.mark = b.rest.random.Int64N(firstTurn)
	}
}

// Remembers reports whether a pick among one host bears on later ones, so that it cannot be left out.
func (b *Balancer) Remembers() bool { return b.strategy == centralRoundRobin }

// Pick returns the index of the host for the next call. hosts is the list that it was last told, or that list with
// some left out, and must not be empty. from may be nil unless the balancer NeedsCaller.
func (b *Balancer) Pick(hosts []*Host, from *Caller) int {
	if b.strategy != leastOutstanding || b.ranks && len(hosts) == b.rest.ranking.size() {
		return b.pickOtherwise(hosts, from)
	}
	b.dice = b.dice*747796405 + 2891336453 // PCG's constants; only the high bits are used
	best := int(uint64(b.dice) * uint64(len(hosts)) >> 32)
	if len(hosts) == 2 { // a branch on chance would be mispredicted, and would spoil the prediction of others
		return best ^ int(uint32(hosts[best^1].open-hosts[best].open)>>31)
	}
	fewest := hosts[best].open
	for i, left := best, len(hosts)-1; left > 0 && fewest > 0; left-- {
		i++
		if i == len(hosts) {
			i = 0
		}
		if open := hosts[i].open; open < fewest {
			best, fewest = i, open
		}
	}
	return best
}

func (b *Balancer) pickOtherwise(hosts []*Host, from *Caller) int {
	random := b.rest.random
	switch b.strategy {
	case roundRobin:
		if from.turn == 0 { // as in Envoy and gRPC, callers begin at random, or they would march in step
			from.turn = uint64(random.Uint32())
		}
		from.turn++
		return int(from.turn % uint64(len(hosts)))
	case twoChoices:
		return betterOfTwo(hosts, from, random)
	case leastOutstanding:
		i := b.rest.ranking.first(hosts)
		b.rest.turn++
		hosts[i].mark = b.rest.turn
		return i
	case centralRoundRobin, even:
		return b.nextInTurn(hosts)
	}
	return random.IntN(len(hosts))
}

// betterOfTwo draws with replacement, as Envoy and gRPC do. The first is random, and so is a tie.
func betterOfTwo(hosts []*Host, from *Caller, random *rand.Rand) int {
	best, other := random.IntN(len(hosts)), random.IntN(len(hosts))
	if from.open[hosts[other]] < from.open[hosts[best]] {
		best = other
	}
	if from.open == nil {
		from.open = map[*Host]int32{}
	}
	from.open[hosts[best]]++
	return best
}

// nextInTurn picks whoever has waited longest, so a new host goes next, as in MiSim. Under even it picks whoever
// has had the fewest calls, and each round has a random order.
func (b *Balancer) nextInTurn(hosts []*Host) int {
	ranking, next := &b.rest.ranking, 0
	if len(hosts) == ranking.size() {
		next = ranking.first(hosts)
	} else {
		for i, h := range hosts {
			if h.mark < hosts[next].mark {
				next = i
			}
		}
	}
	b.rest.turn++
	mark := b.rest.turn
	if b.strategy == even {
		mark = (hosts[next].mark/firstTurn+1)*firstTurn + b.rest.random.Int64N(firstTurn)
	}
	hosts[next].mark = mark
	if b.ranks {
		hosts[next].leaf.follow()
	}
	return next
}

// Affinity is rendezvous hashing: a key goes to the host with which its affinity is greatest. So a host that comes or
// goes moves only its own keys.
func Affinity(key uint32, host uint64) uint64 {
	x := host + uint64(key)*0x9e3779b97f4a7c15 // and then splitmix64's mixing
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
