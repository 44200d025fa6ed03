package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/report"
)

// figureFormats is --figures.
type figureFormats []string

func (f *figureFormats) add(flags *pflag.FlagSet) {
	flags.Var(f, "figures", "also save each chart as a file, in the `FORMATS` svg, pdf or svg,pdf")
}

func (f *figureFormats) String() string { return strings.Join(*f, ",") }

func (*figureFormats) Type() string { return "formats" }

func (f *figureFormats) Set(list string) error {
	for format := range strings.SplitSeq(strings.ToLower(list), ",") {
		if format = strings.TrimSpace(format); format != "svg" && format != "pdf" {
			return errors.New("the formats are svg and pdf")
		}
		if !slices.Contains(*f, format) {
			*f = append(*f, format)
		}
	}
	return nil
}

// stage stages each figure in each format, in the subfolder "figures".
func (f *figureFormats) stage(command *cobra.Command, folder *outdir.Folder, figures []report.Figure) error {
	if len(figures) == 0 {
		warn(command, "--figures has no chart to save: there are no datapoints")
	}
	taken := map[string]bool{}
	for _, figure := range figures {
		if err := command.Context().Err(); err != nil {
			return err
		}
		name := outdir.SafeName(figure.Name)
		for n := 2; taken[strings.ToLower(name)]; n++ { // some systems ignore letter case
			name = fmt.Sprintf("%s_%d", outdir.SafeName(figure.Name), n)
		}
		taken[strings.ToLower(name)] = true
		for _, format := range *f {
			if err := folder.Write("figures/"+name+"."+format, func(w io.Writer) error { return figure.Save(w, format) }); err != nil {
				return err
			}
		}
	}
	return nil
}
