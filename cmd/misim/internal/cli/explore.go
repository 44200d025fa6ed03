package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/cmd/misim/internal/explore"
	"github.com/misim/misim/cmd/misim/internal/web"
	"github.com/misim/misim/internal/ballast"
	"github.com/misim/misim/model"
)

// exploreCommand is misim explore.
type exploreCommand struct {
	inputs  inputs
	seed    seedFlag
	address string
	noOpen  bool
	jobs    int
}

func newExploreCommand() *cobra.Command {
	c := new(exploreCommand)
	command := &cobra.Command{
		Use:     "explore [-a ARCHITECTURE -e EXPERIMENT]",
		Short:   "Change a model in the browser, and see each change at once",
		Example: "  misim explore\n  misim explore -a architecture.json -e experiment.json",
		Args:    atMost(0),
		RunE:    c.run,
	}
	flags := command.Flags()
	c.inputs.add(flags, strictKeys)
	c.seed.add(flags)
	flags.StringVar(&c.address, "listen", "127.0.0.1:8812", "listen on `ADDR`")
	flags.BoolVar(&c.noOpen, "no-open", false, "only print the address, and open no browser")
	addJobs(flags, &c.jobs)
	return command
}

func (c *exploreCommand) run(command *cobra.Command, _ []string) error {
	if err := checkAddress(c.address); err != nil {
		return err
	}
	server, err := c.server(command)
	if err != nil {
		return err
	}
	server.Jobs = c.jobs
	listener, err := listen(command, c.address)
	if err != nil && !command.Flags().Changed("listen") { // another misim explore may have the port
		listener, err = listen(command, "127.0.0.1:0")
	}
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	address := "http://" + net.JoinHostPort(host, port) + "/"
	_, _ = fmt.Fprintln(command.OutOrStdout(), "Listening on", address)
	command.PrintErrln("Press Ctrl-C to stop.")
	if !c.noOpen {
		browser.Stdout = command.ErrOrStderr()
		go func() { // some browsers return only when they are closed
			if err := browser.OpenURL(address); err != nil {
				warn(command, "cannot open a browser: "+err.Error())
			}
		}()
	}
	asked, _, _ := net.SplitHostPort(c.address)
	machine, _ := os.Hostname()
	guarded := web.Server{Handler: server.Handler(), Names: []string{asked}}
	if !web.IsLoopback(listener) {
		guarded.Names = append(guarded.Names, machine)
	}
	ballast.Take()
	return guarded.Serve(command.Context(), listener)
}

func (c *exploreCommand) server(command *cobra.Command) (*explore.Server, error) {
	in, flags := &c.inputs, command.Flags()
	if len(in.architecture) == 0 {
		if len(modelFlags(flags))+len(in.set) > 0 || in.experiment+in.scenario != "" {
			return nil, usageError("an architecture is needed: -a FILE")
		}
		return explore.OfExamples(func(files model.Files) *explore.Project { return c.project(flags, files) })
	}
	experiment := in.experiment + in.scenario
	p := c.project(flags, model.Files{Architecture: filesAt(in.architecture), Experiment: model.File{Path: experiment}})
	p.Watched = slices.Concat(in.architecture, []string{experiment, in.formulas}, in.chaos.files, in.deploy)
	for _, deployed := range in.deploy {
		_, path, _ := strings.Cut(deployed, "=")
		p.Watched = append(p.Watched, path)
	}
	p.Watched = slices.DeleteFunc(p.Watched, func(path string) bool { return path == "" })
	warnings, err := p.Check()
	if errors.Is(err, explore.ErrNoExperiment) {
		return nil, noExperiment()
	}
	printAll(command, "warning", warnings)
	return explore.Of(p), err
}

func (c *exploreCommand) project(flags *pflag.FlagSet, files model.Files) *explore.Project {
	p := &explore.Project{Files: files, Flags: modelFlags(flags), IsScenario: c.inputs.scenario != ""}
	if flags.Changed("seed") {
		p.Seed = &c.seed.value
	}
	p.Read = func(files model.Files) (*explore.Recipe, error) {
		in := c.inputs
		in.embedded = &files
		r, err := in.read()
		if err != nil {
			return nil, err
		}
		return &explore.Recipe{Source: r.source, Settings: r.settings, Resolve: r.resolve}, nil
	}
	return p
}

// modelFlags returns the flags that were given and that a run needs again, beside its files and settings.
func modelFlags(flags *pflag.FlagSet) (words []string) {
	others := []string{"architecture", "experiment", "scenario", "set", "seed", "listen", "no-open", "jobs"}
	flags.Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if !slices.Contains(others, f.Name) {
				words = append(words, "--"+f.Name+"="+value)
			}
		}
	})
	return words
}
