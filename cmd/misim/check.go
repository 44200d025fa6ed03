package main

import (
	"github.com/spf13/cobra"

	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
)

func newCheckCommand() *cobra.Command {
	var in inputs
	var asJSON bool
	command := &cobra.Command{
		Use:   "check -a ARCHITECTURE [-e EXPERIMENT]",
		Short: "Validate a model, and print each service's offered load without simulating",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			m, err := in.load(command)
			if err != nil {
				return err
			}
			check := report.Check{Services: []model.Offer{}, Warnings: placeless(m.Warnings)}
			if m.Experiment != nil {
				check.Services, check.Advice = model.Offered(m.Architecture, m.Experiment), model.Advise(m.Architecture, m.Experiment)
			}
			if asJSON {
				return report.JSON(command.OutOrStdout(), &check)
			}
			return check.Text(command.OutOrStdout(), m.Architecture)
		},
	}
	in.add(command.Flags())
	command.Flags().BoolVar(&asJSON, "json", false, "print the loads as JSON")
	return command
}
