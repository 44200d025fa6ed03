// Package ballast makes the heap look larger. Short runs leave much garbage and keep almost nothing, so the collector
// would otherwise run without a pause, and take a third of a search's time. Unlike a higher GOGC, this leaves the
// memory of a large run as it is.
package ballast

import "sync/atomic"

// Its pages are never touched, and so take no memory.
var weight atomic.Pointer[[32 << 20]byte]

// Take keeps 32 MB until Drop, however often it is called.
func Take() {
	if weight.Load() == nil {
		weight.Store(new([32 << 20]byte))
	}
}

// Drop is for when memory matters more, since the ballast allows as much garbage as it weighs.
func Drop() { weight.Store(nil) }
