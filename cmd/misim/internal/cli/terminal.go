package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/slurm"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
)

// show prints a result on standard output.
func show(command *cobra.Command, result report.Printout, asJSON bool) error {
	if asJSON {
		return result.JSON(command.OutOrStdout())
	}
	return result.Text(command.OutOrStdout())
}

// printAll prints errors or warnings on standard error, as many as a person will read.
func printAll(command *cobra.Command, label string, problems model.Problems) {
	const most = 100
	for _, p := range problems[:min(len(problems), most)] {
		kind := label
		if p.IsWarning {
			kind = "warning"
		}
		command.PrintErrf("%s: %s\n", kind, text.Printable(p.Error()))
	}
	if len(problems) > most {
		command.PrintErrf("and %d more\n", len(problems)-most)
	}
}

// warn prints warnings on standard error.
func warn(command *cobra.Command, warnings ...string) {
	problems := make(model.Problems, len(warnings))
	for i, text := range warnings {
		problems[i].Message = text
	}
	printAll(command, "warning", problems)
}

// tellModel says that a model was written into a folder, and how to run it.
// Without an experiment, it says how to check it.
func tellModel(command *cobra.Command, what, folder, architecture, experiment string) error {
	file := func(name string) string { return shellWord(filepath.Join(folder, name)) }
	line := "misim -a " + file(architecture) + " -e " + file(experiment)
	if experiment == "" {
		line = "misim check -a " + file(architecture)
	}
	place := filepath.Clean(folder)
	if place == "." {
		place = "this folder"
	}
	_, err := fmt.Fprint(command.OutOrStdout(), text.Printable("Wrote "+what+" into "+place+". Try:\n  "+line+"\n"))
	return err
}

// shellWord quotes a path if a shell would change it. It prefers double quotes, which Windows knows too.
func shellWord(path string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
	}
	switch {
	case strings.ContainsAny(path, "\"$`!"):
		return slurm.Quote(path)
	case strings.ContainsFunc(path, special):
		return `"` + path + `"`
	}
	return path
}
