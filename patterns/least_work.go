package patterns

import (
	"math"
	"time"
)

// Many hosts are ranked by the earliest time at which each can be out of work. That only ever moves on, unless the
// host's calls change. So a pick has to ask only those that claim to be first. The idle come before all others, by
// their last turn, and those whose calls have changed before even them.
const unknownBacklog, noBacklog = math.MinInt64, math.MinInt64 / 2

// PickByBacklog is Pick for a balancer that NeedsBacklog. backlog returns the seconds of work that a host has left.
// That must not fall faster than time passes, except as one of its calls ends.
func (b *Balancer) PickByBacklog(now time.Duration, hosts []*Host, backlog func(host int) float64) int {
	ranking := &b.rest.ranking
	if len(hosts) != ranking.size() {
		return b.scanBacklogs(len(hosts), backlog)
	}
	for {
		i := ranking.first(hosts)
		key := noBacklog + hosts[i].mark
		if left := backlog(i); left > 0 {
			key = int64(min(float64(now)+left*1e9, math.MaxInt64/2))
		}
		if key == ranking.winners[1].key {
			b.rest.turn++
			hosts[i].mark = b.rest.turn
			return i
		}
		hosts[i].leaf.set(key)
	}
}

// scanBacklogs draws evenly among ties. What differs only by rounding is one.
func (b *Balancer) scanBacklogs(hosts int, backlog func(host int) float64) int {
	best, least, ties := 0, float32(backlog(0)), 1
	for i := 1; i < hosts; i++ {
		switch left := float32(backlog(i)); {
		case left < least:
			best, least, ties = i, left, 1
		case left == least:
			ties++
			if b.rest.random.IntN(ties) == 0 {
				best = i
			}
		}
	}
	return best
}
