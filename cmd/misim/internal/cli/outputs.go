package cli

import (
	"cmp"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/outdir"
)

// defaultParent returns the folder for results. Where letter case is ignored, "Report" may lead into a "report" that
// holds something else, such as misim's own source. Whoever then cleared away the results would delete that too.
func defaultParent() string {
	if outdir.LeadsElsewhere(os.DirFS("."), "Report") {
		return "Reports"
	}
	return "Report"
}

// outputs holds the flags that say where results go.
type outputs struct {
	parent, exact        string
	json, open, progress bool
	figures              figuresFlag
}

// add declares the flags of a command that writes a report.
func (out *outputs) add(flags *pflag.FlagSet) {
	out.addFolder(flags, " (default Report)")
	addJSON(flags, &out.json)
	flags.Var(&out.figures, "figures", "also save each chart as a file, in the `FORMATS` svg, pdf or svg,pdf")
	flags.BoolVar(&out.open, "open", false, "open the report in the browser")
	out.addProgress(flags)
}

// addFolder declares -o and -O. The remark says what happens without them.
func (out *outputs) addFolder(flags *pflag.FlagSet, remark string) {
	flags.StringVarP(&out.parent, "out", "o", "", "put the files in a new folder inside `DIR`"+remark)
	flags.StringVarP(&out.exact, "out-exact", "O", "", "put the files in `DIR` itself")
}

// refuseTwoFolders fails if a command was given both -o and -O.
func refuseTwoFolders(flags *pflag.FlagSet) error {
	if flags.Changed("out") && flags.Changed("out-exact") {
		return usageError("give -o or -O, not both")
	}
	return nil
}

func (out *outputs) addProgress(flags *pflag.FlagSet) {
	flags.BoolVarP(&out.progress, "progress", "p", false, "show a progress bar")
}

// hideProgress keeps -p out of the help of a command that accepts it as the others do, but has nothing to wait for.
func hideProgress(flags *pflag.FlagSet) { flags.Lookup("progress").Hidden = true }

func addJSON(flags *pflag.FlagSet, asked *bool) {
	flags.BoolVar(asked, "json", false, "print the summary as JSON")
}

// asked reports whether the user named a folder.
func (out *outputs) asked() bool { return out.parent != "" || out.exact != "" }

// wantsFiles reports whether a flag calls for files, even of an experiment that asks for no report.
func (out *outputs) wantsFiles() bool { return out.asked() || len(out.figures) > 0 }

// prefer takes an experiment's own parent folder, unless the user named one.
func (out *outputs) prefer(parent string) {
	if !out.asked() {
		out.parent = parent
	}
}

// needFolder refuses to go on without -o or -O.
func (out *outputs) needFolder() error {
	if !out.asked() {
		return usageError("a folder for the files is needed: -O DIR")
	}
	return nil
}

// folder returns the folder for results of the given name, once it is sure that
// the files can be written there. The caller commits or discards it.
func (out *outputs) folder(name string, files ...string) (folder *outdir.Folder, err error) {
	if out.exact != "" {
		folder = outdir.Exact(out.exact)
	} else {
		folder, err = outdir.Stamped(cmp.Or(out.parent, defaultParent()), name, time.Now())
	}
	if err != nil {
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

// longBar is bar for many runs. Without -p, it returns one if someone is watching.
func (out *outputs) longBar(command *cobra.Command, label string) *progress {
	if !command.Flags().Changed("progress") && isTerminal() {
		return newProgress(command, label)
	}
	return out.bar(command, label)
}
