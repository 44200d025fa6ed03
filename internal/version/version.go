// Package version says which build of misim this is.
package version

import (
	"runtime/debug"
	"sync"
)

const module = "github.com/misim/misim"

// String returns the module's version, or "devel" for a build that has none.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
})
