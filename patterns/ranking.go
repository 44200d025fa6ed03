package patterns

import "slices"

// A ranking knows which of many hosts has the lowest key, the first of them on a tie.
// It is a knock-out tournament, so a change of one key costs O(log n).
type ranking struct {
	leaves []leaf
	// With n hosts, winners[n+i] is host i, and every earlier entry
	// the better of those at twice its index and the next.
	winners []entrant
	key     func(*Host) int64
}

type entrant struct {
	key   int64
	index int
}

// A leaf is a host's place in a ranking.
type leaf struct {
	ranking *ranking
	host    *Host
	index   int
}

func (r *ranking) reset(hosts []*Host, key func(*Host) int64) {
	n := len(hosts)
	r.key = key
	r.leaves, r.winners = slices.Grow(r.leaves[:0], n)[:n], slices.Grow(r.winners[:0], 2*n)[:2*n]
	for i, h := range hosts {
		r.leaves[i], r.winners[n+i] = leaf{r, h, i}, entrant{key(h), i}
	}
	for i := n - 1; i > 0; i-- {
		r.play(i)
	}
}

func (r *ranking) first() int { return r.winners[1].index }

func (r *ranking) play(match int) {
	a, b := r.winners[2*match], r.winners[2*match+1]
	if b.key < a.key || b.key == a.key && b.index < a.index {
		a = b
	}
	r.winners[match] = a
}

func (l *leaf) set(key int64) {
	r := l.ranking
	i := len(r.leaves) + l.index
	r.winners[i].key = key
	for i /= 2; i > 0; i /= 2 {
		r.play(i)
	}
}

// follow ranks the host anew. It stays out of Host.Add, so that every call can inline that.
//
//go:noinline
func (l *leaf) follow() { l.set(l.ranking.key(l.host)) }
