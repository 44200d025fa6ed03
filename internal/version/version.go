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

// Maker names the program that made a file. Many builds are "devel", so the caller tells an earlier release by what
// the file lacks.
func Maker(version string, isEarlier bool) string {
	if isEarlier {
		return "an earlier release of misim"
	}
	return "misim " + version
}
