package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/rehearse"
	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/metrics"
	"github.com/misim/misim/model/traces"
	"github.com/misim/misim/report"
)

// importCommand is misim import.
type importCommand struct {
	outputs     outputs
	seed        seedFlag
	sampleRate  string
	utilization []string
	metrics     []string
	namespace   string
	users       int
}

func newImportCommand() *cobra.Command {
	c := new(importCommand)
	command := &cobra.Command{
		Use:   "import FILE... -O DIR",
		Short: "Build a model from traces and Kubernetes manifests",
		Long: `Build a model from traces (Jaeger JSON, Zipkin v2, OTLP JSON) and Kubernetes manifests, in files,
folders or gzip. It writes architecture.json and experiment.json, simulates them, and prints the
traced response times beside the simulated ones.`,
		Example: `  misim import traces.json -O shop
  misim import traces/ k8s/ --metrics http://localhost:9090 -O shop
  misim import traces/ k8s/ --sample-rate 1% --utilization checkout=0.4 -O shop`,
		Args: atLeast(1, "a file or a folder of traces or manifests is needed"),
		RunE: c.run,
	}
	flags := command.Flags()
	flags.StringVar(&c.sampleRate, "sample-rate", "",
		"the `SHARE` of requests that were traced, such as 0.01 or 1% (default: from the metrics, or all)")
	flags.StringSliceVar(&c.utilization, "utilization", nil,
		"how busy a service's CPU was while it was traced, as `SERVICE=SHARE`")
	flags.StringArrayVar(&c.metrics, "metrics", nil,
		"take real request rates and CPU use from a Prometheus, or its saved replies: `FILE_OR_URL`")
	flags.StringVar(&c.namespace, "namespace", "", "use only the metrics of the Kubernetes namespace `NAME`")
	flags.IntVar(&c.users, "users", 0, "make the load a closed one, of the `N` users who sent the traced requests")
	c.seed.add(flags)
	flags.Lookup("seed").Usage = "give the experiment the seed `N` (default 1)"
	c.outputs.addFolder(flags, "")
	addJSON(flags, &c.outputs.json)
	c.outputs.addProgress(flags)
	return command
}

func (c *importCommand) options(command *cobra.Command) (traces.Options, error) {
	var rate model.Share
	err := rate.UnmarshalText([]byte(c.sampleRate))
	if command.Flags().Changed("sample-rate") && (err != nil || rate <= 0 || rate > 1) {
		return traces.Options{}, usageError(fmt.Sprintf(
			"--sample-rate: expected a share above 0 and up to 1, such as 0.01 or 1%%, found %q", c.sampleRate))
	}
	options := traces.Options{
		SampleRate: float64(rate), Utilization: map[string]float64{}, Users: c.users, Rehearse: rehearse.Waits,
	}
	switch {
	case command.Flags().Changed("users") && c.users < 1:
		return options, usageError(fmt.Sprintf("--users: expected at least 1, found %d", c.users))
	case c.metrics != nil:
		options.Metrics = &metrics.Source{Places: c.metrics, Namespace: c.namespace}
	case c.namespace != "":
		return options, usageError("--namespace goes with --metrics")
	}
	for _, text := range c.utilization {
		var share model.Share
		at := strings.LastIndex(text, "=")
		if err := share.UnmarshalText([]byte(text[at+1:])); err != nil || at < 1 || share <= 0 || share >= 1 {
			return options, usageError(fmt.Sprintf("--utilization: expected a service and a share between 0 and 1, "+
				"such as db=0.4 or db=40%%, found %q", text))
		}
		options.Utilization[text[:at]] = float64(share)
	}
	return options, nil
}

func (c *importCommand) run(command *cobra.Command, paths []string) error {
	options, err := c.options(command)
	if err := cmp.Or(err, c.outputs.needFolder()); err != nil {
		return err
	}
	folder, err := c.outputs.folder("imported", results.Architecture, results.Experiment)
	if err != nil {
		return err
	}
	defer folder.Discard()
	result, err := traces.Import(command.Context(), paths, options)
	if err != nil {
		return err
	}
	result.Experiment.Meta.Seed = new(c.seed.choose(command, result.Experiment.Meta.Seed))
	bar := c.outputs.bar(command, "Simulating")
	entries, err := rehearse.Import(command.Context(), result, bar.set)
	bar.end(err)
	if err != nil {
		return err
	}
	if err := results.StageModel(folder, result.Architecture, result.Experiment); err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	printAll(command, "warning", result.Warnings)
	if err := show(command, report.OfImport(result, entries), c.outputs.json); err != nil || c.outputs.json {
		return err
	}
	_, _ = fmt.Fprintln(command.OutOrStdout()) // the next write fails too
	return tellModel(command, "the model", folder.Path, results.Architecture, results.Experiment)
}
