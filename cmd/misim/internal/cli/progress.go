package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// isTerminal reports whether standard error is a terminal.
func isTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }

// A progress is a bar on standard error. A nil one shows nothing.
type progress struct{ bar *progressbar.ProgressBar }

const progressSteps = 1000

func newProgress(command *cobra.Command, label string) *progress {
	options := []progressbar.Option{
		progressbar.OptionSetWriter(command.ErrOrStderr()),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(30),
	}
	if isTerminal() {
		options = append(options, progressbar.OptionThrottle(80*time.Millisecond), progressbar.OptionClearOnFinish())
	} else { // a log keeps every redraw
		options = append(options, progressbar.OptionThrottle(5*time.Second),
			progressbar.OptionOnCompletion(func() { command.PrintErrln() }))
	}
	return &progress{progressbar.NewOptions(progressSteps, options...)}
}

// set shows the share that is done. A bar that cannot be drawn is no reason to stop.
func (p *progress) set(done float64) {
	if p != nil {
		_ = p.bar.Set(min(int(done*progressSteps), progressSteps-1))
	}
}

// end completes the bar, or leaves it where it is if the work failed.
func (p *progress) end(failure error) {
	switch {
	case p == nil:
	case failure == nil:
		_ = p.bar.Finish()
	default:
		_ = p.bar.Clear()
		_ = p.bar.Exit()
	}
}
