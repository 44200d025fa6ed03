package engine

// A large model runs at the speed of the processor's cache. So a service, an operation, an instance and a route each
// hold only what every call reads, in whole cache lines, and point to the rest. They lie in slabs, which aligns them.

// A slab hands out zero values that lie side by side in memory, in the order in which they were asked for.
type slab[T service | operation | route | step | instance | callRest] struct {
	free []T
	made int
}

// take returns n values. Its blocks grow, so that a small run stays small.
func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		s.free = make([]T, max(n, min(s.made, 1024)))
	}
	taken := s.free[:n:n]
	s.free, s.made = s.free[n:], s.made+n
	return taken
}

func (s *slab[T]) next() *T { return &s.take(1)[0] }
