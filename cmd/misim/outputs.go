package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/outdir"
)

const (
	defaultParent = "Report"
	pageName      = "report.html"
	summaryName   = "summary.json"
)

// outputs holds the flags that say where results go.
type outputs struct {
	parent, exact        string
	json, open, progress bool
}

func (out *outputs) add(flags *pflag.FlagSet) {
	flags.StringVarP(&out.parent, "out", "o", "", "put the results in a new folder inside `DIR` (default Report)")
	flags.StringVarP(&out.exact, "out-exact", "O", "", "put the results in `DIR` itself")
	flags.BoolVar(&out.json, "json", false, "print summary.json in place of the summary")
	flags.BoolVar(&out.open, "open", false, "open the report in the browser")
	flags.BoolVarP(&out.progress, "progress", "p", false, "show a progress bar")
}

// asked reports whether the user named a folder.
func (out *outputs) asked() bool { return out.parent != "" || out.exact != "" }

func (out *outputs) check() error {
	if out.parent != "" && out.exact != "" {
		return usageError("give -o or -O, not both")
	}
	return nil
}

// folder returns the folder for results of the given name, once it is sure that
// the files can be written there. The caller commits or discards it.
func (out *outputs) folder(name string, files ...string) (folder *outdir.Folder, err error) {
	if err := out.check(); err != nil {
		return nil, err
	}
	if out.exact != "" {
		folder = outdir.Exact(out.exact)
	} else if folder, err = outdir.Stamped(cmp.Or(out.parent, defaultParent), name, time.Now()); err != nil {
		return nil, err
	}
	if err := folder.Check(files...); err != nil {
		folder.Discard()
		return nil, err
	}
	return folder, nil
}

// bar returns a progress bar if -p asks for one, and nil otherwise.
func (out *outputs) bar(command *cobra.Command, label string) *progress {
	if !out.progress {
		return nil
	}
	return newProgress(command, label)
}
