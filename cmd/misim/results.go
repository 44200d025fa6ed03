package main

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim"
)

const (
	markdownName = "summary.md"
	seriesName   = "series.csv"
	// The resolved inputs have a folder of their own, so that -O can name the one that holds the originals.
	architectureCopy = "inputs/architecture.json"
	experimentCopy   = "inputs/experiment.json"
)

// results saves and prints what one run measured.
type results struct{ figures figureFormats }

func (r *results) add(flags *pflag.FlagSet) { r.figures.add(flags) }

// asked reports whether a flag calls for files.
func (r *results) asked() bool { return len(r.figures) > 0 }

// names returns the files that deliver will write for m, but for the figures, which depend on the result.
func (*results) names(m *model.Model) []string {
	names := []string{summaryName, markdownName, seriesName, architectureCopy, experimentCopy}
	if m.Experiment.Meta.Report != model.NoReport {
		names = append(names, pageName)
	}
	return names
}

// deliver writes the result's files into the folder, if there is one, and prints its summary.
func (r *results) deliver(command *cobra.Command, out *outputs, folder *outdir.Folder, result *sim.Result) error {
	d := &delivery{folder: folder, json: asJSON(&result.Summary), text: func(w io.Writer) error { return report.Text(w, result) }}
	if folder != nil {
		var err error
		if d.page, err = stageRun(folder, "", result); err == nil && r.asked() {
			err = r.figures.stage(command, folder, report.Figures(result))
		}
		if err != nil {
			return err
		}
	}
	return out.deliver(command, d)
}

// stageRun stages the files of a finished run in a subfolder, such as "findings/1", or in the
// folder itself for "". It returns the page, which is nil if the experiment asks for none.
func stageRun(folder *outdir.Folder, sub string, result *sim.Result) ([]byte, error) {
	var page bytes.Buffer
	type file struct {
		name  string
		write func(io.Writer) error
	}
	files := []file{
		{summaryName, asJSON(&result.Summary)},
		{markdownName, func(w io.Writer) error { return report.Markdown(w, result) }},
		{seriesName, func(w io.Writer) error { return report.SeriesCSV(w, result.Series) }},
	}
	if result.Experiment.Meta.Report != model.NoReport {
		files = append(files, file{pageName, func(w io.Writer) error { return report.HTML(io.MultiWriter(w, &page), result) }})
	}
	// For a large model, each file takes about as long as the others.
	var writers sync.WaitGroup
	failures := make([]error, len(files))
	for i, f := range files {
		var w io.Writer
		if w, failures[i] = folder.Create(path.Join(sub, f.name)); failures[i] == nil {
			writers.Go(func() { failures[i] = f.write(w) })
		}
	}
	err := stageModel(folder, path.Join(sub, architectureCopy), path.Join(sub, experimentCopy), result.Architecture, result.Experiment)
	writers.Wait()
	return page.Bytes(), cmp.Or(append(failures, err)...)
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
