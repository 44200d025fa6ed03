// Package ballast makes the heap look larger. Short runs leave much garbage and keep almost nothing, so the collector
// would otherwise run without a pause, and take a third of a search's time. Unlike a higher GOGC, this leaves the
// memory of a large run as it is.
package ballast

import "sync"

// Its pages are never touched, and so take no memory.
var weight = sync.OnceValue(func() []byte { return make([]byte, 32<<20) })

// Take keeps 32 MB for the rest of the process, however often it is called.
func Take() { weight() }
