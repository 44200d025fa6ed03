package cli

import (
	"github.com/spf13/cobra"

	"github.com/misim/misim/report"
)

func newTimelineCommand() *cobra.Command {
	var chaos chaosFlags
	var asJSON bool
	command := &cobra.Command{
		Use:   "timeline FILE...",
		Short: "Show what an Argo, Litmus or Chaos Mesh workflow will do, and when",
		Example: `  misim timeline workflow.yaml
  misim timeline workflow.yaml templates.yaml --chaos-parameter duration=120 --json`,
		Args: atLeast(1, "a workflow file is needed"),
		RunE: func(command *cobra.Command, files []string) error {
			chaos.files = files
			r, err := chaos.read()
			if err != nil {
				return err
			}
			printAll(command, "warning", r.timeline.Warnings)
			return show(command, report.OfTimeline(r.timeline), asJSON)
		},
	}
	chaos.addOptions(command.Flags())
	addJSON(command.Flags(), &asJSON)
	return command
}
