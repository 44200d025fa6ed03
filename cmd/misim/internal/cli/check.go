package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/misim/misim/model/check"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim/gate"
)

func newCheckCommand() *cobra.Command {
	var in inputs
	var seed seedFlag
	var asJSON bool
	command := &cobra.Command{
		Use:     "check -a ARCHITECTURE [-e EXPERIMENT]",
		Short:   "Validate a model, and print its policies, loads and flaws without simulating",
		Example: "  misim check -a architecture.json -e experiment.json --strict",
		Args:    atMost(0),
		RunE: func(command *cobra.Command, _ []string) error {
			r, err := in.read()
			if err != nil {
				return err
			}
			written, err := in.resolve(command, r)
			if err != nil {
				return err
			}
			m, err := written.Resolved()
			if err != nil {
				return err
			}
			result := check.Source(m, r.source, r.settings...)
			printAll(command, "warning", result.Idle)
			return cmp.Or(show(command, report.OfCheck(result), asJSON), exitFor(gate.Check(result, in.strict)))
		},
	}
	flags := command.Flags()
	in.add(flags, strictFaults)
	seed.add(flags)
	flags.Lookup("seed").Hidden = true // accepted as by a run; only formulas draw from it
	addJSON(flags, &asJSON)
	return command
}
