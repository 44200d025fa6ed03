package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/misim/misim/cmd/misim/internal/rest"
	"github.com/misim/misim/cmd/misim/internal/web"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim/gate"
)

// serveCommand is misim serve.
type serveCommand struct {
	planner
	api     rest.API
	address string
	timeout model.Duration
}

func newServeCommand() *cobra.Command {
	s := &serveCommand{timeout: model.Duration(time.Minute)}
	command := &cobra.Command{
		Use:     "serve -a ARCHITECTURE -e EXPERIMENT",
		Short:   "Serve chaos-scheduler's REST API, with the simulator in place of a cluster",
		Example: `  misim serve -a architecture.json -e experiment.json --listen 127.0.0.1:8811`,
		Args:    atMost(0),
		RunE:    s.run,
	}
	flags := command.Flags()
	s.add(flags)
	flags.StringVar(&s.address, "listen", "127.0.0.1:8811", "listen on `ADDR`")
	addTextFlag(flags, &s.timeout, "timeout", "1m", "stop a run after `TIME` on the clock")
	addCount(flags, &s.api.Keep, "keep", 32, 1, "keep the newest `N` reports")
	s.seed.add(flags)
	addJobs(flags, &s.api.Jobs)
	return command
}

func (s *serveCommand) run(command *cobra.Command, _ []string) error {
	s.api.Jobs, s.api.Timeout = cmp.Or(s.api.Jobs, runtime.GOMAXPROCS(0)), s.timeout.Std()
	if s.api.Timeout <= 0 {
		return usageError("--timeout must be above 0")
	}
	if err := checkAddress(s.address); err != nil {
		return err
	}
	if err := s.load(command); err != nil {
		return err
	}
	if !s.predicts() {
		return usageError("an architecture and an experiment are needed: -a FILE -e FILE")
	}
	cluster := s.cluster(command)
	s.api.Settings, s.api.Targets = s.settings, s.targets
	s.api.Simulate = func(ctx context.Context, plan *argo.Plan) (*rest.Report, error) {
		result, err := cluster.Run(ctx, plan)
		if err != nil {
			return nil, err
		}
		var page, summary bytes.Buffer
		err = errors.Join(report.HTML(&page, result), report.JSON(&summary, result))
		passed := gate.Run(&result.Summary, false) == gate.Pass
		return &rest.Report{Page: page.Bytes(), Summary: summary.Bytes(), Passed: passed}, err
	}
	listener, err := listen(command, s.address)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(command.OutOrStdout(), "Listening on http://%s/api/v1\n", listener.Addr())
	command.PrintErrf("Try: curl http://%s/api/v1/targets\n", listener.Addr())
	return s.api.Serve(command.Context(), listener)
}

func checkAddress(address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return usageError("--listen takes HOST:PORT, as in 127.0.0.1:8811")
	}
	return nil
}

// listen warns of an address that other machines can reach.
func listen(command *cobra.Command, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(command.Context(), "tcp", address)
	if err == nil && !web.IsLoopback(listener) {
		warn(command, "anyone who can reach this address can run simulations and read the model; there is no login")
	}
	return listener, err
}
