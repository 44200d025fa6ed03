package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/gate"
)

// The exit codes.
const (
	exitUsage        = 1
	exitBadInput     = 2
	exitMissed       = 3
	exitInconclusive = 4
	exitUnfinished   = 16
	exitInterrupted  = 130
)

// An exitError ends the program with a code. Without a cause, what there was to say has been printed.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

func (e *exitError) Unwrap() error { return e.cause }

func usageError(message string) error { return &exitError{exitUsage, errors.New(message)} }

// exitFor returns the end of a command that has printed its results.
func exitFor(verdict gate.Verdict) error {
	switch verdict {
	case gate.Missed:
		return &exitError{code: exitMissed}
	case gate.Inconclusive:
		return &exitError{code: exitInconclusive}
	}
	return nil
}

func withExitCode(err error) error {
	_, coded := errors.AsType[*exitError](err)
	_, badInput := errors.AsType[model.Problems](err)
	_, inTheWay := errors.AsType[*outdir.ForeignError](err)
	switch {
	case err == nil || coded:
		return err
	case errors.Is(err, context.Canceled):
		return &exitError{exitInterrupted, errors.New("interrupted")}
	case badInput || inTheWay:
		return &exitError{exitBadInput, err}
	}
	return &exitError{exitUnfinished, err}
}

// printError prints an error and returns the exit code for it.
func printError(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{exitUsage, err}
	}
	if problems, ok := errors.AsType[model.Problems](exit.cause); ok {
		printAll(command, "error", problems)
	} else if exit.cause != nil {
		command.PrintErrln("misim:", text.Printable(exit.cause.Error()))
	}
	if exit.code == exitUsage && exit.cause != nil {
		command.PrintErrf("Run '%s --help' for usage.\n", command.CommandPath())
	}
	return exit.code
}
