package cli

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// ignoreBrokenPipe keeps the program going when the reader of its output leaves, as head does, so that
// the files are still written and the exit code is still the verdict. It returns standard output.
func ignoreBrokenPipe() io.Writer {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // sbatch and the browser would inherit signal.Ignore
	return pipe{os.Stdout}
}

// A pipe drops what nobody reads any more.
type pipe struct{ out io.Writer }

func (p pipe) Write(data []byte) (int, error) {
	n, err := p.out.Write(data)
	if isBrokenPipe(err) {
		return len(data), nil
	}
	return n, err
}

func isBrokenPipe(err error) bool {
	if runtime.GOOS == "windows" {
		const brokenPipe, noData, notConnected = syscall.Errno(109), syscall.Errno(232), syscall.Errno(233)
		return errors.Is(err, brokenPipe) || errors.Is(err, noData) || errors.Is(err, notConnected)
	}
	return errors.Is(err, syscall.EPIPE)
}
