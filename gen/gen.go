// Package gen is the crdsmith toolkit. Its interface is the command line,
// crdsmith.yaml and the markers; docs/architecture.md describes the stages.
package gen

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/crdsmith/crdsmith/gen/internal/cli"
)

// Main runs the crdsmith command with the process's arguments, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}
