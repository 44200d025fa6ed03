package patterns

import (
	"cmp"
	"math"
	"slices"
)

// A ranking knows which of many hosts has the lowest key, the oldest of them on a tie. It is a knock-out tournament in
// which each host keeps its slot, so a change of one key, or a host that comes or goes, costs O(log n).
type ranking struct {
	leaves []leaf
	// With n slots, winners[n+i] is the host in slot i, and every earlier entry
	// the better of those at twice its index and the next.
	winners []entrant
	vacant  []int32 // slots
	key     func(*Host) int64
}

type entrant struct {
	key          int64
	number, slot int32
}

var nobody = entrant{key: math.MaxInt64}

// A leaf is a slot in a ranking.
type leaf struct {
	ranking *ranking
	host    *Host // nil while it is vacant
	slot    int32
	index   int32 // where the host was last seen in the list of all
}

// reset ranks some hosts, and leaves room for more.
func (r *ranking) reset(hosts []*Host, key func(*Host) int64) {
	for i := range r.leaves {
		if h := r.leaves[i].host; h != nil {
			h.leaf = nil
		}
	}
	n := len(hosts) + len(hosts)/4
	r.key, r.vacant = key, r.vacant[:0]
	r.leaves, r.winners = slices.Grow(r.leaves[:0], n)[:n], slices.Grow(r.winners[:0], 2*n)[:2*n]
	for i := range int32(n) {
		r.leaves[i], r.winners[n+int(i)] = leaf{ranking: r, slot: i, index: i}, nobody
		if int(i) < len(hosts) {
			r.seat(hosts[i], i)
		} else {
			r.vacant = append(r.vacant, i)
		}
	}
	for i := n - 1; i > 0; i-- {
		r.play(i)
	}
}

func (r *ranking) size() int { return len(r.leaves) - len(r.vacant) }

func (r *ranking) seat(h *Host, slot int32) {
	r.leaves[slot].host, h.leaf = h, &r.leaves[slot]
	r.winners[len(r.leaves)+int(slot)] = entrant{r.key(h), h.Number, slot}
}

// add needs a vacant slot.
func (r *ranking) add(h *Host) {
	last := len(r.vacant) - 1
	r.seat(h, r.vacant[last])
	r.vacant = r.vacant[:last]
	r.replay(h.leaf.slot)
}

func (r *ranking) remove(h *Host) {
	slot := h.leaf.slot
	h.leaf.host, h.leaf = nil, nil
	r.winners[len(r.leaves)+int(slot)], r.vacant = nobody, append(r.vacant, slot)
	r.replay(slot)
}

// first returns the index of the winner in the list of all the hosts.
func (r *ranking) first(all []*Host) int {
	l := &r.leaves[r.winners[1].slot]
	if int(l.index) >= len(all) || all[l.index] != l.host {
		i, _ := slices.BinarySearchFunc(all, l.host, func(a, b *Host) int { return cmp.Compare(a.Number, b.Number) })
		l.index = int32(i)
	}
	return int(l.index)
}

func (r *ranking) play(match int) {
	a, b := r.winners[2*match], r.winners[2*match+1]
	if b.key < a.key || b.key == a.key && b.number < a.number {
		a = b
	}
	r.winners[match] = a
}

func (r *ranking) replay(slot int32) {
	for match := (len(r.leaves) + int(slot)) / 2; match > 0; match /= 2 {
		r.play(match)
	}
}

func (l *leaf) set(key int64) {
	r := l.ranking
	if own := &r.winners[len(r.leaves)+int(l.slot)]; own.key != key {
		own.key = key
		r.replay(l.slot)
	}
}

// follow ranks the host anew. It stays out of Host.Add, so that every call can inline that.
//
//go:noinline
func (l *leaf) follow() { l.set(l.ranking.key(l.host)) }
