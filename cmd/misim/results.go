package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim"
)

// The resolved inputs have a folder of their own, so that -O can name the one that holds the originals.
const (
	architectureCopy = "inputs/architecture.json"
	experimentCopy   = "inputs/experiment.json"
)

// results saves and prints what one run measured.
type results struct{}

func (*results) add(*pflag.FlagSet) {}

// asked reports whether a flag calls for files.
func (*results) asked() bool { return false }

// names returns the files that deliver will write for m.
func (*results) names(*model.Model) []string {
	return []string{summaryName, architectureCopy, experimentCopy}
}

// deliver writes the result's files into the folder, if there is one, and prints its summary.
func (*results) deliver(command *cobra.Command, _ *outputs, folder *outdir.Folder, result *sim.Result) error {
	if folder != nil {
		err := errors.Join(
			folder.Write(summaryName, func(w io.Writer) error { return report.JSON(w, &result.Summary) }),
			stageModel(folder, architectureCopy, experimentCopy, result.Architecture, result.Experiment),
			command.Context().Err())
		if err == nil {
			err = folder.Commit()
		}
		if err != nil {
			return err
		}
	}
	return report.JSON(command.OutOrStdout(), &result.Summary)
}

// stageModel stages a model as two native files.
func stageModel(folder *outdir.Folder, architectureName, experimentName string, a *model.Architecture, e *model.Experiment) error {
	architecture, err := a.Encode()
	if err != nil {
		return err
	}
	experiment, err := e.Encode()
	if err != nil {
		return err
	}
	if err := folder.WriteBytes(architectureName, architecture); err != nil {
		return err
	}
	return folder.WriteBytes(experimentName, experiment)
}
