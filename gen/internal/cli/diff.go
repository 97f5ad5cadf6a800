package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/diff"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

func diffCommand() *cobra.Command {
	var format *format
	var minVersion string
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Report what a change of CRDs breaks",
		Long: `Diff compares two CRD files or folders. It reports removed fields and versions, new
required fields, changed types, defaults and scopes, and narrowed bounds, enums, patterns
and rules. For a narrowing it gives an object that OLD admits and NEW refuses. What it
cannot decide is a warning.`,
		Example: `  kubectl get crd widgets.example.com -o yaml > installed.yaml
  crdsmith diff installed.yaml crds`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			oldest, err := release.Parse(minVersion)
			if err != nil {
				return fmt.Errorf("--min-kubernetes-version: %w", err)
			}
			before, oldErr := crdfile.Read(args[0])
			after, newErr := crdfile.Read(args[1])
			if err := errors.Join(oldErr, newErr); err != nil {
				return err
			}
			findings, err := diff.Compare(before, after, oldest)
			if err != nil {
				return err
			}
			write := diff.WriteText
			if format.name == "json" {
				write = diff.WriteJSON
			}
			return exitWith(write(cmd.OutOrStdout(), findings), findings.HasErrors())
		},
	}
	format = addFormatFlag(cmd, "json")
	cmd.Flags().StringVar(&minVersion, "min-kubernetes-version", release.Oldest.String(),
		"the oldest release that may have stored objects under OLD")
	return cmd
}
