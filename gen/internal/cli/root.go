// Package cli is the command line of crdsmith, with a file for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/process/interrupt"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/internal/version"
)

// Exit codes.
const (
	exitClean     = 0
	exitFindings  = 1
	exitCannotRun = 2
	// ExitStopped is the code of a command that was stopped before it had finished.
	ExitStopped = exitCannotRun
)

// errReported ends a command that has printed its own findings, with exit code 1.
var errReported = errors.New("findings were reported")

// Run runs one command in the working directory and returns its exit code.
// Results and findings go to stdout, and progress to stderr. Once ctx is
// cancelled no result is printed, since a part of the work may read as a clean whole.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "crdsmith",
		Short:         "Generate Kubernetes APIs whose every admitted object Go can read and write back",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		initCommand(),
		generateCommand(),
		checkCommand(),
		mutateCommand(),
		controlplaneCommand(),
		diffCommand(),
		scanCommand(),
		validateCommand(),
	)
	root.SetArgs(append([]string{}, args...))
	stopped := func() error { return interrupt.Err(ctx) }
	root.SetOut(untilDone{stdout, stopped})
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if stopped() != nil {
		return ExitStopped
	}
	findings, isFindings := errors.AsType[report.List](err)
	switch {
	case err == nil:
		return exitClean
	case isFindings:
		findings.Print(stdout)
		return exitFindings
	case errors.Is(err, errReported):
		return exitFindings
	}
	_, _ = fmt.Fprintln(stderr, "crdsmith:", text.Block(err.Error()))
	return exitCannotRun
}

// untilDone is a writer that fails once done returns an error.
type untilDone struct {
	out  io.Writer
	done func() error
}

func (w untilDone) Write(p []byte) (int, error) {
	if err := w.done(); err != nil {
		return 0, err
	}
	return w.out.Write(p)
}
