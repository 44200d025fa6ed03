package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim"
	"github.com/misim/misim/sim/hunt"
)

// StageFindings runs each finding of a hunt in full, and stages its results and its workflow. It returns the delivery
// of the hunt itself, which links to them. Zero jobs means one run at once for each core.
func (w *Writer) StageFindings(
	ctx context.Context, m *model.Model, summary *hunt.Summary, settings argo.Settings, jobs int,
) (Delivery, error) {
	resolved, err := m.Resolved()
	if err != nil {
		return Delivery{}, err
	}
	files := make([]report.FindingFiles, len(summary.Findings))
	var reruns []rerun
	for i := range summary.Findings {
		f, own, sub := &summary.Findings[i], &files[i], findingFolder(i)
		architecture, experiment := InputsOf(path.Join(filepath.ToSlash(w.Folder.Path), sub))
		own.Command = "misim -a " + text.ShellWord(architecture) + " -e " + text.ShellWord(experiment)
		own.Workflow, own.WorkflowNotes, err = stageWorkflow(w.Folder, sub, resolved, f.Faults, settings)
		if err != nil {
			return Delivery{}, err
		}
		reruns = append(reruns, newRerun(i, sub, *m, *f.Experiment, &own.Report))
		if c := f.Collapse; c != nil {
			reruns = append(reruns, newRerun(i, path.Join(sub, "collapse"), *m, *c.Experiment, &own.CollapseReport))
		}
	}
	for batch := range slices.Chunk(reruns, cmp.Or(jobs, runtime.GOMAXPROCS(0))) {
		if err := w.stageReruns(ctx, batch); err != nil {
			return Delivery{}, err
		}
	}
	linked := func(folder string) *report.Document { return report.OfHunt(summary, within(folder, files)) }
	return Delivery{Document: linked(""), NoPage: m.Experiment.Meta.Report == model.NoReport, fromParent: linked}, nil
}

func findingFolder(finding int) string { return path.Join(Findings, strconv.Itoa(finding+1)) }

// within returns the findings' files as a page sees them if they lie in the given folder, or beside it for "".
func within(folder string, files []report.FindingFiles) []report.FindingFiles {
	files = slices.Clone(files)
	for i := range files {
		own := &files[i]
		for _, link := range []*string{&own.Report, &own.CollapseReport, &own.Workflow} {
			if *link != "" {
				*link = path.Join(folder, *link)
			}
		}
	}
	return files
}

// A rerun is the full run of a finding, or of its collapse.
type rerun struct {
	finding int
	sub     string
	model   *model.Model
	// page takes the path of its page, if it gets one.
	page *string
}

func newRerun(finding int, sub string, m model.Model, e model.Experiment, page *string) rerun {
	e.Meta.Description = "Found by a hunt: " + report.HuntedFaults(e.Faults) + "."
	m.Experiment = &e
	return rerun{finding, sub, &m, page}
}

// run simulates, and draws the page, which its document then keeps.
func (r *rerun) run(ctx context.Context) (Delivery, error) {
	result, err := sim.Run(ctx, r.model.Architecture, r.model.Experiment, sim.Options{})
	if err != nil {
		return Delivery{}, err
	}
	d := OfRun(r.model, result)
	d.Document = report.OfFinding(result, r.finding, strings.Repeat("../", strings.Count(r.sub, "/")+1)+Page)
	if d.NoPage {
		return d, nil
	}
	*r.page = path.Join(r.sub, Page)
	return d, d.Document.HTML(io.Discard)
}

// stageReruns makes some at once, and stages them in their order.
func (w *Writer) stageReruns(ctx context.Context, reruns []rerun) error {
	deliveries, failures := make([]Delivery, len(reruns)), make([]error, len(reruns))
	var running sync.WaitGroup
	for i := range reruns {
		running.Go(func() { deliveries[i], failures[i] = reruns[i].run(ctx) })
	}
	running.Wait()
	for i, err := range failures {
		if _, limit := errors.AsType[*sim.LimitError](err); limit { // a collapse may grow without end
			err = stageInputs(w.Folder, reruns[i].sub, reruns[i].model)
		} else if err == nil {
			err = w.stage(ctx, deliveries[i], reruns[i].sub)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stageWorkflow stages faults as an Argo workflow, if Litmus has any of them, and returns its path and where it departs
// from them.
func stageWorkflow(
	folder *outdir.Folder, sub string, m *model.Resolved, faults []model.Fault, settings argo.Settings,
) (name string, notes []string, err error) {
	workflow, notes, err := argo.FromFaults(m, faults, settings)
	if workflow == nil || err != nil {
		return "", notes, err
	}
	var comments []byte
	for _, note := range notes {
		comments = fmt.Appendf(comments, "# %s\n", text.Printable(strings.Join(strings.Fields(note), " ")))
	}
	name = path.Join(sub, Workflow)
	return name, notes, folder.WriteBytes(name, append(comments, workflow...))
}
