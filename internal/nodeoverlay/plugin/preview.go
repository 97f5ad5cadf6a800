package plugin

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/render"
)

func previewCommand() *cobra.Command {
	var s sources
	cmd := &cobra.Command{
		Use:   "preview [-f PATH]... [--cluster] [--catalog FILE]",
		Short: "Show what each overlay matches and wins, and each pool's cheapest offerings",
		Long: `Show the state that the controller would give each overlay, what it matches and wins,
and each pool's cheapest offerings before and after.

Files are validated and defaulted offline, as the apiserver would. Without a pool, one
without labels is assumed. Without a catalog, only validity and conflicts are reported.`,
		Example: `  # Check a folder of manifests for invalid overlays and conflicts
  kubectl overlay preview -f overlays/

  # See what one file would change in the cluster
  kubectl overlay preview --cluster -f spot-discount.yaml --catalog catalog.json

  # Gate a pull request for a cluster that runs stock Karpenter
  kubectl overlay preview -f overlays/ --before main/overlays/ --catalog catalog.json --engine stock --strict

  # List every offering that an overlay touches in one pool
  kubectl kustomize prod | kubectl overlay preview -f - --catalog catalog.json --nodepool batch -o csv`,
		Args:              s.cluster.noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := s.report(cmd)
			if err != nil {
				return err
			}
			switch out := cmd.OutOrStdout(); s.output {
			case "table", "wide":
				err = render.Table(out, report, s.output == "wide")
			case "csv":
				printLines(cmd.ErrOrStderr(), slices.Concat(render.NotReady(report), render.Warnings(report))...)
				err = render.CSV(out, report)
			default:
				err = render.Document(out, report, render.Syntax(s.output))
			}
			return finish(report, err)
		},
	}
	s.register(cmd, "table", "wide", "json", "yaml", "csv")
	cmd.Flags().StringToStringVar(&s.size, "size", nil,
		"List the cheapest offerings with at least these `RESOURCES`, such as cpu=8,memory=32Gi")
	return cmd
}
