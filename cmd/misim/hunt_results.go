package main

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/hunt"
)

const findingsDir = "findings"

// stageHunt stages a hunt's files and those of each finding.
func stageHunt(command *cobra.Command, folder *outdir.Folder, m *model.Model, summary *hunt.Summary, settings argo.Settings) (*delivery, error) {
	files := make([]report.HuntFiles, len(summary.Findings))
	for i := range summary.Findings {
		f, own, sub := &summary.Findings[i], &files[i], path.Join(findingsDir, strconv.Itoa(i+1))
		own.Command = fmt.Sprintf("misim -a %s -e %s", path.Join(sub, architectureCopy), path.Join(sub, experimentCopy))
		var err error
		if own.Report, err = stageFinding(command, folder, sub, m.Architecture, *f.Experiment); err == nil && f.Collapse != nil {
			own.CollapseReport, err = stageFinding(command, folder, path.Join(sub, "collapse"), m.Architecture, *f.Collapse.Experiment)
		}
		if err == nil {
			own.Workflow, own.WorkflowNotes, err = stageWorkflow(folder, sub, m.Architecture, f.Faults, settings)
		}
		if err != nil {
			return nil, err
		}
	}
	d := &delivery{folder: folder, json: asJSON(summary), text: func(w io.Writer) error { return report.HuntText(w, summary) }}
	if m.Experiment.Meta.Report == model.NoReport {
		return d, d.stage(nil)
	}
	return d, d.stage(func(w io.Writer) error { return report.HuntHTML(w, summary, files) })
}

// stageFinding runs an experiment in full, stages it with its results, and returns the path of its page, if it has one.
func stageFinding(command *cobra.Command, folder *outdir.Folder, sub string, a *model.Architecture, e model.Experiment) (string, error) {
	e.Meta.Description = "Found by a hunt: " + report.HuntFaults(e.Faults) + "."
	result, err := sim.Run(command.Context(), a, &e, sim.Options{})
	if _, limit := errors.AsType[*sim.LimitError](err); limit { // a collapse may grow without end
		return "", stageModel(folder, path.Join(sub, architectureCopy), path.Join(sub, experimentCopy), a, &e)
	}
	if err != nil {
		return "", err
	}
	page, err := stageRun(folder, sub, result)
	if page == nil {
		return "", err
	}
	return path.Join(sub, pageName), err
}

// stageWorkflow stages faults as an Argo workflow, if Litmus has any of them, and returns its path and where it departs from them.
func stageWorkflow(folder *outdir.Folder, sub string, a *model.Architecture, faults []model.Fault, settings argo.Settings) (name string, notes []string, err error) {
	workflow, notes, err := argo.FromFaults(a, faults, settings)
	if workflow == nil || err != nil {
		return "", notes, err
	}
	var comments []byte
	for _, note := range notes {
		comments = fmt.Appendf(comments, "# %s\n", printable(strings.Join(strings.Fields(note), " ")))
	}
	name = path.Join(sub, "workflow.yaml")
	return name, notes, folder.WriteBytes(name, append(comments, workflow...))
}
