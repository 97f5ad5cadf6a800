// Package gen is the crdsmith toolkit. Its interface is the command line,
// crdsmith.yaml and the markers; docs/architecture.md describes the stages.
package gen

import (
	"context"
	"fmt"
	"os"

	"github.com/crdsmith/crdsmith/gen/internal/cli"
	"github.com/crdsmith/crdsmith/internal/process/interrupt"
)

// Main runs the crdsmith command with the process's arguments, and returns its exit code.
// The caller must exit with it at once: after a signal, the command may still be running.
func Main() int {
	code, err := interrupt.Run(func(ctx context.Context) int {
		return cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "crdsmith:", err)
		return cli.ExitStopped
	}
	return code
}
