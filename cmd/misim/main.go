// Misim simulates what happens to a system's users when its parts break.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/misim/misim/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	command, err := newRoot().ExecuteContextC(ctx)
	os.Exit(explain(command, err))
}

func newRoot() *cobra.Command {
	root := newRunCommand()
	root.Version = version.String()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetVersionTemplate("misim {{.Version}}\n")
	root.AddCommand(newDemoCommand())
	root.AddCommand(newInitCommand())
	root.AddCommand(newCheckCommand())
	root.AddCommand(newCompareCommand())
	root.AddCommand(newSweepCommand())
	root.AddCommand(newHuntCommand())
	root.AddCommand(newConvertCommand())
	root.AddCommand(newImportCommand())
	root.AddCommand(newTimelineCommand())
	root.AddCommand(newPlanCommand())
	root.AddCommand(newServeCommand())
	root.AddCommand(newFlinkCommand())
	root.SetGlobalNormalizationFunc(canonicalFlag)
	markFailures(root)
	return root
}
