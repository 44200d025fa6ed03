package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/misim/misim/model"
)

// Check is what can be said of a valid model without simulating it.
type Check struct {
	// Services is empty without an experiment.
	Services []model.Offer `json:"services"`
	Advice   []string      `json:"advice,omitempty"`
	Warnings []string      `json:"warnings"`
}

// Text writes the check of an architecture for a terminal.
func (c *Check) Text(w io.Writer, a *model.Architecture) error {
	var text strings.Builder
	fmt.Fprintf(&text, "The model is valid: %d services.\n\n", len(a.Services))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, o := range c.Services {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%.4g\t%.0f %%\n", o.Service, o.Instances, o.Calls, 100*o.Utilization)
	}
	_ = table.Flush()
	_, err := fmt.Fprintln(w, text.String()+strings.Join(c.Advice, "\n"))
	return err
}
