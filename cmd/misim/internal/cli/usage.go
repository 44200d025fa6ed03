package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// explainFlag words a mistake in a flag as the commands word their own.
func explainFlag(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag, cause := invalid.GetFlag(), invalid.Unwrap()
		if _, unread := errors.AsType[*strconv.NumError](cause); unread {
			expected := map[string]string{"bool": "true or false", "int64": "a whole number", "float64": "a number"}
			cause = fmt.Errorf("expected %s, found %q", expected[flag.Value.Type()], invalid.GetValue())
		}
		return fmt.Errorf("--%s: %w", flag.Name, cause)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		if unknown.GetSpecifiedName() == "raw" {
			return fmt.Errorf("%w; only a single run writes raw files: misim -a FILE -e FILE --raw", err)
		}
		flags := new(cobra.Command) // cobra suggests only commands, so the flags pose as some
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			nothing := func(*cobra.Command, []string) {}
			flags.AddCommand(&cobra.Command{Use: flag.Name, Hidden: flag.Hidden, Run: nothing})
		})
		if near := nearestCommand(flags, unknown.GetSpecifiedName()); near != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	return err
}

// refuseOneDash refuses a long flag with one dash, as Java programs take them.
// It would be read as a short flag and its value: -open as the folder "pen".
func refuseOneDash(command *cobra.Command, args []string) error {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		word, _, _ := strings.Cut(arg, "=")
		if name, isFlag := strings.CutPrefix(word, "-"); isFlag && command.Flags().Lookup(name) != nil {
			return fmt.Errorf("%s needs two dashes: -%s", word, word)
		}
	}
	return nil
}

// nearestCommand returns the subcommand that a word is a misspelling or the beginning of, or "".
func nearestCommand(parent *cobra.Command, word string) string {
	for edits := 1; edits <= 2; edits++ {
		parent.SuggestionsMinimumDistance = edits
		if near := parent.SuggestionsFor(word); len(near) > 0 {
			return near[0]
		}
	}
	return ""
}

// refuseCommand explains a first argument that is no command.
func refuseCommand(root *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case args[0] == "run":
		return errors.New("a run needs no command: misim -a FILE -e FILE")
	case args[0] == "version":
		return errors.New(`unknown command "version"; did you mean --version?`)
	}
	if near := nearestCommand(root, args[0]); near != "" {
		return fmt.Errorf("unknown command %q; did you mean %q?", args[0], near)
	}
	return fmt.Errorf("unknown command %q; files go after -a and -e", args[0])
}

// atMost refuses the arguments after the first n.
func atMost(n int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) <= n {
			return nil
		}
		return fmt.Errorf("unexpected argument %q; the form is: %s", args[n], command.UseLine())
	}
}

// atLeast refuses fewer than n arguments, and says what is needed.
func atLeast(n int, needed string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) >= n {
			return nil
		}
		return fmt.Errorf("%s: %s", needed, command.UseLine())
	}
}
