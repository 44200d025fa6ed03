package kernel

// A Ring is a first-in first-out queue that reuses its memory. The zero value is empty.
type Ring[T comparable] struct {
	items      []T // the length is a power of two
	head, size int
}

// Len returns the number of items.
func (r *Ring[T]) Len() int { return r.size }

// IsFull reports whether a Push would need more memory.
func (r *Ring[T]) IsFull() bool { return r.size == len(r.items) }

// At returns the item that has i older ones.
func (r *Ring[T]) At(i int) *T { return &r.items[(r.head+i)&(len(r.items)-1)] }

// First returns the oldest item. The ring must not be empty.
func (r *Ring[T]) First() *T { return &r.items[r.head] }

// Last returns the newest item. The ring must not be empty.
func (r *Ring[T]) Last() *T { return r.At(r.size - 1) }

// Push adds an item at the end.
func (r *Ring[T]) Push(item T) {
	if r.IsFull() {
		r.grow()
	}
	r.items[(r.head+r.size)&(len(r.items)-1)] = item
	r.size++
}

// Drop removes the oldest item.
func (r *Ring[T]) Drop() {
	r.head = (r.head + 1) & (len(r.items) - 1)
	r.size--
}

// Clear removes every item.
func (r *Ring[T]) Clear() { r.size = 0 }

func (r *Ring[T]) grow() {
	grown := make([]T, max(2*len(r.items), 8))
	n := copy(grown, r.items[r.head:])
	copy(grown[n:], r.items[:r.head])
	r.items, r.head = grown, 0
}
