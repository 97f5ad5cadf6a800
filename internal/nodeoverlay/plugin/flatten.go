package plugin

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/flatten"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/render"
	"github.com/crdsmith/crdsmith/internal/text"
)

func flattenCommand() *cobra.Command {
	s := sources{engine: string(preview.Crdsmith)}
	cmd := &cobra.Command{
		Use:   "flatten -f PATH... --catalog FILE",
		Short: "Compile overlays that stack into plain ones for stock Karpenter",
		Long: `Write plain overlays, as YAML, that stock Karpenter accepts without conflict and that
give the same prices and capacity on the catalog. Apply them in place of the originals.

Percentages that meet become one percentage, and amounts one amount. Where both meet,
each base price gets a fixed price, which goes stale as the provider's prices move.`,
		Example: `  # Compile a folder that also has the NodePools
  kubectl overlay flatten -f overlays/ --catalog catalog.json > plain.yaml

  # Apply the result, and remove the overlays of an earlier run
  kubectl apply -f plain.yaml --prune -l app.kubernetes.io/managed-by=kubectl-overlay \
    --prune-allowlist karpenter.sh/v1alpha1/NodeOverlay`,
		Args:              s.cluster.noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return s.flatten(cmd) },
	}
	s.registerInput(cmd)
	return cmd
}

func (s *sources) flatten(cmd *cobra.Command) error {
	switch {
	case s.catalog == "":
		return errors.New("flatten needs a catalog: give one with --catalog")
	case len(s.paths) == 0:
		return errors.New("flatten needs the overlays to compile: give them with -f PATH")
	}
	report, err := s.report(cmd)
	if err != nil {
		return err
	}
	if unknowns := report.Unknowns(); len(unknowns) > 0 {
		return fmt.Errorf("flatten needs to know which overlays meet, and the catalog does not know %s",
			text.Abridge(unknowns, 5))
	}
	plain, err := flatten.Compile(report.Evaluation())
	if err != nil {
		return err
	}
	report.WarnOfFlattened(plain)
	printLines(cmd.ErrOrStderr(), slices.Concat(render.NotReady(report), render.Warnings(report))...)
	return finish(report, flatten.Write(cmd.OutOrStdout(), plain))
}
