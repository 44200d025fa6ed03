package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/sim/gate"
)

// writer returns what puts results into a folder as the flags ask, or nil without a folder.
func (out *outputs) writer(folder *outdir.Folder) *results.Writer {
	if folder == nil {
		return nil
	}
	return &results.Writer{Folder: folder, Formats: out.figures, Newest: out.exact == ""}
}

// deliver puts the files in place, unless the writer is nil, and prints the summary and where they are.
func (out *outputs) deliver(command *cobra.Command, w *results.Writer, d results.Delivery) error {
	if w != nil {
		if err := w.Publish(command.Context(), d, func(warning string) { warn(command, warning) }); err != nil {
			return err
		}
	}
	switch {
	case out.open && d.NoPage:
		warn(command, `there is no page to open: the experiment's "report" is "none"`)
	case out.open && w != nil:
		if err := openPage(command, filepath.Join(w.Folder.Path, results.Page)); err != nil {
			warn(command, "cannot open a browser: "+err.Error())
		}
	}
	if err := show(command, d.Document, out.json); err != nil || out.json || w == nil {
		return err
	}
	where := "Report: " + filepath.Join(w.Folder.Path, results.Page)
	if d.NoPage {
		where = "Results: " + w.Folder.Path
	}
	_, err := fmt.Fprintf(command.OutOrStdout(), "\n%s\n", text.Printable(where))
	return err
}

// openPage hands the system a path, which the opener of each takes. browser.OpenFile would put "file://" before it
// and escape nothing, so that a folder such as "C#" would end the address.
func openPage(command *cobra.Command, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	browser.Stdout = command.ErrOrStderr()
	return browser.OpenURL(path)
}

// deliverAnyway lets a search deliver what it has, even after Ctrl-C, and then ends it with that or with a verdict.
func deliverAnyway(command *cobra.Command, verdict gate.Verdict, deliver func() error) error {
	interrupted := command.Context().Err()
	command.SetContext(context.WithoutCancel(command.Context()))
	return cmp.Or(deliver(), interrupted, exitFor(verdict))
}

// deliverOverlay is deliverAnyway for a search whose answer, if it found one, is the overlay of a name.
func (out *outputs) deliverOverlay(
	command *cobra.Command, folder *outdir.Folder, d results.Delivery, verdict gate.Verdict, name string, found bool,
) error {
	return deliverAnyway(command, verdict, func() error {
		if err := out.deliver(command, out.writer(folder), d); err != nil || out.json || !found {
			return err
		}
		path := text.Printable(text.ShellWord(filepath.Join(folder.Path, name)))
		_, err := fmt.Fprintln(command.OutOrStdout(), "To try it, add: -a", path)
		return err
	})
}
