// Package cli is the command line: flags and exit codes, with a file for each command.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/misim/misim/internal/version"
)

// timeToTidyUp is how long a command has after Ctrl-C.
// Some work cannot be called off, such as reading a file from a silent pipe.
const timeToTidyUp = 5 * time.Second

// Run runs the command line of the process, and returns its exit code.
func Run() int { return execute(ignoreBrokenPipe()) }

// execute runs the command line, and returns its exit code.
func execute(stdout io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second Ctrl-C ends the program at once
		time.Sleep(timeToTidyUp)
		os.Exit(exitInterrupted)
	})
	root := NewRoot()
	root.SetOut(stdout)
	command, args, _ := root.Find(os.Args[1:]) // what it cannot find is told below
	if err := refuseOneDash(command, args); err != nil {
		return printError(command, err)
	}
	command, err := root.ExecuteContextC(ctx)
	return printError(command, err)
}

// NewRoot returns the tree of all commands.
func NewRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := newRunCommand()
	root.Version = version.String()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetVersionTemplate("misim {{.Version}}\n")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Get a model", newDemoCommand(), newInitCommand(), newImportCommand(), newConvertCommand(), newCheckCommand())
	group("Test it", newTestCommand(), newCureCommand(), newSizeCommand())
	group("Study it", newExploreCommand(), newCompareCommand(), newSweepCommand(), newHuntCommand())
	group("Rehearse chaos", newTimelineCommand(), newPlanCommand(), newServeCommand(), newFlinkCommand())
	root.SetGlobalNormalizationFunc(canonicalFlag)
	root.SetFlagErrorFunc(explainFlag)
	addSharedBehaviour(root)
	return root
}

// addSharedBehaviour gives a command and those below it what they all share. Help lists the flags as they were
// declared: the model, the command's own, then the output. Every error from a command's own work gets
// an exit code, so what comes back without one is from the parsing of the command line.
func addSharedBehaviour(command *cobra.Command) {
	command.Flags().SortFlags = false
	command.PreRunE = func(c *cobra.Command, _ []string) error { return refuseTwoFolders(c.Flags()) }
	if run := command.RunE; run != nil {
		command.RunE = func(c *cobra.Command, args []string) error { return withExitCode(run(c, args)) }
	}
	for _, sub := range command.Commands() {
		addSharedBehaviour(sub)
	}
}
