// Misim simulates what happens to a system's users when its parts break.
package main

import (
	"os"

	"github.com/misim/misim/cmd/misim/internal/cli"
)

// This package has nothing to test. A test here would be built with default.pgo, and so would every library once more.
func main() { os.Exit(cli.Run()) }
