package main

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/report"
)

// A delivery is the results of a command, staged and ready to print.
type delivery struct {
	folder     *outdir.Folder // nil if no files are wanted
	page       []byte         // nil without one
	json, text func(io.Writer) error
}

func asJSON[Summary any](summary *Summary) func(io.Writer) error {
	return func(w io.Writer) error { return report.JSON(w, summary) }
}

// stage stages summary.json and, unless it is nil, the page.
func (d *delivery) stage(page func(io.Writer) error) error {
	if err := d.folder.Write(summaryName, d.json); err != nil || page == nil {
		return err
	}
	var content bytes.Buffer
	if err := page(&content); err != nil {
		return err
	}
	d.page = content.Bytes()
	return d.folder.WriteBytes(pageName, d.page)
}

// deliver puts the files in place, and prints the summary and where they are.
func (out *outputs) deliver(command *cobra.Command, d *delivery) error {
	if d.folder != nil {
		if err := out.publish(command, d); err != nil {
			return err
		}
	}
	if out.open && d.page == nil {
		warn(command, `there is no page to open: the experiment's "report" is "none"`)
	}
	if out.json {
		return d.json(command.OutOrStdout())
	}
	if err := d.text(command.OutOrStdout()); err != nil || d.folder == nil {
		return err
	}
	where := "Report: " + filepath.Join(d.folder.Path, pageName)
	if d.page == nil {
		where = "Results: " + d.folder.Path
	}
	_, err := fmt.Fprintf(command.OutOrStdout(), "\n%s\n", printable(where))
	return err
}

// publish commits the folder. Its page becomes the newest one of the parent folder, and is opened if that was asked for.
func (out *outputs) publish(command *cobra.Command, d *delivery) error {
	stale := d.folder.Untouched(pageName, markdownName, seriesName, sweepRowsName)
	if err := command.Context().Err(); err != nil {
		return err
	}
	if err := d.folder.Commit(); err != nil {
		return err
	}
	for _, name := range stale {
		warn(command, filepath.Join(d.folder.Path, name)+" is from before, and does not belong to these results")
	}
	if d.page != nil && out.exact == "" {
		newest := outdir.Exact(filepath.Dir(d.folder.Path))
		err := newest.WriteBytes(pageName, d.page)
		if err == nil {
			err = newest.Commit()
		}
		if newest.Discard(); err != nil {
			warn(command, "the newest page was not refreshed: "+err.Error())
		}
	}
	if d.page != nil && out.open {
		browser.Stdout = command.ErrOrStderr()
		if err := browser.OpenFile(filepath.Join(d.folder.Path, pageName)); err != nil {
			warn(command, "cannot open a browser: "+err.Error())
		}
	}
	return nil
}
