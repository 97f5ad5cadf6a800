// Package plugin is the command line of kubectl-overlay.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/internal/version"
)

// completer is the program that kubectl runs to complete a plugin's arguments.
const completer = "kubectl_complete-overlay"

// errFindings means that the command ran, and has reported invalid objects or conflicts.
var errFindings = errors.New("invalid objects or conflicts")

// Run runs the command line in args, program name first, and returns the exit
// code: 0 if all is well, 1 for invalid objects or conflicts, 2 if it could not run.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	root := &cobra.Command{
		Use:           "kubectl-overlay",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl overlay"},
		Short:         "See what NodeOverlays do before applying them",
		Long:          rootHelp,
		Example:       rootExamples,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(previewCommand(), explainCommand(), flattenCommand(), catalogCommand())
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
	})
	rest := append([]string{}, args[1:]...)
	if strings.TrimSuffix(filepath.Base(args[0]), ".exe") == completer {
		rest = append([]string{cobra.ShellCompRequestCmd}, rest...)
	}
	root.SetArgs(rest)

	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	default:
		_, _ = fmt.Fprintln(streams.ErrOut, text.Block(err.Error()))
		return 2
	}
}

func printLines(w io.Writer, lines ...string) {
	for _, line := range lines {
		_, _ = fmt.Fprintln(w, text.Line(line))
	}
}

const rootHelp = `See what NodeOverlays do before applying them, with the engine that the controller runs.
Nothing is ever written to a cluster.

Exit codes: 0 clean or warnings only, 1 invalid objects or conflicts, 2 could not run.

For completion after "kubectl overlay", link this program as ` + completer + ` in PATH.`

const rootExamples = `  # Make a catalog of instance types and prices
  kubectl overlay catalog --metrics metrics.txt --cluster > catalog.json

  # See what a new overlay would change in the cluster
  kubectl overlay preview --cluster -f overlay.yaml --catalog catalog.json

  # See why one instance type has its price
  kubectl overlay explain m5.large --cluster --catalog catalog.json

  # Compile overlays that stack into plain ones for stock Karpenter
  kubectl overlay flatten -f overlays/ --catalog catalog.json`
