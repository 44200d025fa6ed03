package suite

import (
	"iter"
	"slices"
)

// Growing cuts a list into batches that double in size. So a search that ends early wastes little, and a long one keeps
// many cores busy.
func Growing[T Case | string](list []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for size := 2; len(list) > 0 && yield(list[:min(size, len(list))]); size *= 2 {
			list = list[min(size, len(list)):]
		}
	}
}

// ToFront returns a copy of a list that begins with an item, and has it nowhere else. What ended one search early is
// the most likely to end the next.
func ToFront[T Case | string](list []T, item T) []T {
	return slices.Insert(slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item }), 0, item)
}
