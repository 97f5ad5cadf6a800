package plugin

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/render"
)

func explainCommand() *cobra.Command {
	var s sources
	cmd := &cobra.Command{
		Use:   "explain INSTANCE_TYPE --catalog FILE [-f PATH]... [--cluster]",
		Short: "Show why one instance type has its prices and capacity",
		Long: `Show, for each offering of one instance type, the base price, the overlay that wins and
its arithmetic, the overlays that lost and why, and the first requirement that failed
for those that do not match.`,
		Example: `  # Explain m5.large under the cluster's overlays
  kubectl overlay explain m5.large --cluster --catalog catalog.json

  # The same in one pool, with a file that is not applied yet
  kubectl overlay explain m5.large --cluster -f overlay.yaml --catalog catalog.json --nodepool default`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("explain needs an instance type, such as m5.large")
			}
			return s.cluster.noArgs(cmd, args[1:])
		},
		ValidArgsFunction: s.completeTypes,
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := s.report(cmd)
			if err != nil {
				return err
			}
			pools, err := report.Explain(args[0])
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if s.output == "table" || s.output == "wide" {
				return finish(report, render.Explanation(out, report, args[0], pools, s.output == "wide"))
			}
			return finish(report, render.ExplanationDocument(out, report, args[0], pools, render.Syntax(s.output)))
		},
	}
	s.register(cmd, "table", "wide", "json", "yaml")
	return cmd
}
