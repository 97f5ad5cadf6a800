package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/check"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/all"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/process/heap"
	"github.com/crdsmith/crdsmith/internal/version"
)

type checkFlags struct {
	req       project.Request
	format    *format
	allPlaces bool
	waived    bool
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [PACKAGE...]",
		Short: "Find every value that a CRD admits and Go cannot read or write back",
		Long: `Check proves that Go decodes whatever each field admits, or shows a manifest for which
it does not. These are its rules:

` + listRules() + `
A PACKAGE is any pattern that go list resolves, dependencies included. The default is the
packages of crdsmith.yaml, or else ./... Check judges the CRDs in --crds; else what generate
emits, where a crdsmith.yaml covers the package; else what controller-gen emits.`,
		Example: `  crdsmith check ./api/...
  crdsmith check ./api/... --crds config/crd/bases -o sarif`,
		RunE: f.run,
	}
	f.format = addFormatFlag(cmd, "json", "sarif")
	cmd.Flags().StringVar(&f.req.CRDs, "crds", "", "judge the CRDs in this folder or file")
	cmd.Flags().StringVar(&f.req.MinKubernetesVersion, "min-kubernetes-version", "",
		"the oldest release that the CRDs are for (default: as in crdsmith.yaml, or "+release.Oldest.String()+")")
	cmd.Flags().BoolVar(&f.allPlaces, "all", false, "in text, list every place of each problem")
	cmd.Flags().BoolVar(&f.waived, "sarif-waived", false, "in SARIF, list waived findings as suppressed results")
	return cmd
}

func listRules() string {
	var list strings.Builder
	for _, rule := range all.Rules {
		fmt.Fprintf(&list, "  %-13s %s\n", rule.Name, rule.Summary)
	}
	return list.String()
}

func (f *checkFlags) run(cmd *cobra.Command, patterns []string) error {
	if f.req.MinKubernetesVersion != "" {
		if _, err := release.Parse(f.req.MinKubernetesVersion); err != nil {
			return fmt.Errorf("--min-kubernetes-version: %w", err)
		}
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	f.req.Dir, f.req.Patterns = dir, patterns

	// Validation makes much garbage and keeps little.
	defer heap.Pace()()
	r, err := withProgress(cmd, func(status func(string)) (*report.Report, error) {
		return check.Run(cmd.Context(), f.req, status)
	})
	if err != nil {
		return err
	}
	switch out := cmd.OutOrStdout(); {
	case f.format.name == "json":
		err = r.WriteJSON(out)
	case f.format.name == "sarif" && f.waived:
		err = r.WriteSARIFWithWaived(out, version.String())
	case f.format.name == "sarif":
		err = r.WriteSARIF(out, version.String())
	default:
		err = r.WriteText(out, f.allPlaces)
	}
	return exitWith(err, r.Findings.HasErrors())
}
