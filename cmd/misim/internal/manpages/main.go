// Manpages writes a page for each command into a folder. As a program of its own, it keeps the Markdown renderer that
// this takes out of the binary that is shipped.
package main

import (
	"log"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/cli"
	"github.com/misim/misim/internal/version"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./cmd/misim/internal/manpages DIR")
	}
	root := cli.NewRoot()
	root.DisableAutoGenTag = true
	nameValues(root)
	header := &doc.GenManHeader{Source: "misim " + version.String(), Manual: "misim manual"}
	if err := doc.GenManTree(root, header, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// nameValues makes a page say "--seed=N", as the help does. Cobra prints the default there, and "--seed=0" is not true.
func nameValues(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		name, usage := pflag.UnquoteUsage(flag)
		if name == "" {
			return
		}
		if !slices.Contains([]string{"", "0", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		flag.DefValue, flag.Usage = name, usage
	})
	for _, sub := range command.Commands() {
		nameValues(sub)
	}
}
