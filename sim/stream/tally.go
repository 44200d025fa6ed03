package stream

import "github.com/google/btree"

// A span is the numbers from from up to, but without, to.
type span struct{ from, to int64 }

func (s span) size() int64 { return s.to - s.from }

// A stretch is a span whose numbers have all been seen count times.
type stretch struct {
	span
	count int64
}

// A tally counts how often each number has been seen. Neighbours with the same
// count share a stretch, so its size follows the irregularities and not the numbers.
type tally struct {
	stretches       *btree.BTreeG[*stretch] // by their ends, which can move as long as they keep their order
	last            *stretch
	probe           stretch
	total, distinct int64
}

// after returns the first stretch that ends after n, or nil.
func (t *tally) after(n int64) (found *stretch) {
	switch {
	case t.last == nil || t.last.to <= n:
		return nil
	case t.last.from <= n:
		return t.last
	}
	t.probe.to = n + 1
	t.stretches.AscendGreaterOrEqual(&t.probe, func(s *stretch) bool {
		found = s
		return false
	})
	return found
}

// at returns the numbers from n up to at most limit that have the same count as n.
func (t *tally) at(n, limit int64) stretch {
	switch next := t.after(n); {
	case next == nil:
		return stretch{span{n, limit}, 0}
	case next.from > n:
		return stretch{span{n, min(next.from, limit)}, 0}
	default:
		return stretch{span{n, min(next.to, limit)}, next.count}
	}
}

func (t *tally) count(n int64) int64 { return t.at(n, n+1).count }

// within yields s in stretches, those never seen included.
func (t *tally) within(s span) func(func(stretch) bool) {
	return func(yield func(stretch) bool) {
		for n := s.from; n < s.to; {
			part := t.at(n, s.to)
			if n = part.to; !yield(part) {
				return
			}
		}
	}
}

// add counts each number of s once more, and those seen before also in again, unless that is nil.
func (t *tally) add(s span, again func(span)) {
	t.total += s.size()
	for n := s.from; n < s.to; {
		part := t.at(n, s.to)
		if n = part.to; part.count == 0 {
			t.distinct += part.size()
		} else {
			if t.cut(part.span); again != nil {
				again(part.span)
			}
		}
		t.put(part.span, part.count+1)
	}
}

// cut removes s, which lies inside one stretch.
func (t *tally) cut(s span) {
	old := t.after(s.from)
	left := *old
	if left.to = s.from; s.to < old.to {
		old.from = s.to
	} else {
		t.stretches.Delete(old)
	}
	if left.size() > 0 {
		t.stretches.ReplaceOrInsert(new(left))
	}
	t.last, _ = t.stretches.Max()
}

// put fills the gap s.
func (t *tally) put(s span, count int64) {
	left, right := t.after(s.from-1), t.after(s.to)
	joinsLeft := left != nil && left.to == s.from && left.count == count
	joinsRight := right != nil && right.from == s.to && right.count == count
	switch {
	case joinsLeft && joinsRight:
		t.stretches.Delete(left)
		right.from = left.from
	case joinsLeft:
		left.to = s.to
	case joinsRight:
		right.from = s.from
	default:
		if t.stretches == nil {
			t.stretches = btree.NewG(16, func(a, b *stretch) bool { return a.to < b.to })
		}
		t.stretches.ReplaceOrInsert(&stretch{s, count})
		t.last, _ = t.stretches.Max()
	}
}

// A dealer splits records evenly among takers. It hands out runs of ids where a
// hash would scatter them: each record still goes to exactly one taker, and ranges stay ranges.
type dealer struct{ turn int }

func (d *dealer) deal(records []span, takers int, give func(taker int, s span)) {
	if takers == 1 || len(records) == 0 {
		for _, s := range records {
			give(0, s)
		}
		return
	}
	var total int64
	for _, s := range records {
		total += s.size()
	}
	share := (total + int64(takers) - 1) / int64(takers)
	room := share
	for _, s := range records {
		for s.size() > 0 {
			n := min(s.size(), room)
			give(d.turn, span{s.from, s.from + n})
			s.from, total = s.from+n, total-n
			if room -= n; room == 0 || total == 0 {
				d.turn, room = (d.turn+1)%takers, share
			}
		}
	}
}

// extend appends s to spans, as part of the last one if it follows that.
func extend(spans []span, s span) []span {
	if last := len(spans) - 1; last >= 0 && spans[last].to == s.from {
		spans[last].to = s.to
		return spans
	}
	return append(spans, s)
}
