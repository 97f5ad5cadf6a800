package cli

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	kversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/report/progress"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/version"
)

func checkCommand() *cobra.Command {
	var req rules.Request
	var format string
	var all bool
	cmd := &cobra.Command{
		Use:   "check [PACKAGE...]",
		Short: "Find every value that a CRD admits and Go cannot read or write back",
		Long: `Check proves that Go decodes whatever each field admits, or shows a manifest for which
it does not. It also finds values that do not survive an update, CEL rules that fail to
evaluate, patterns that check less than they seem to, and CRDs that do not install.

A PACKAGE is any pattern that go list resolves, dependencies included. The default is the
packages of crdsmith.yaml, or else ./... Check judges the CRDs in --crds; else what generate
emits, where a crdsmith.yaml covers the package; else what controller-gen emits.`,
		Example: `  crdsmith check ./api/...
  crdsmith check ./api/... --crds config/crd/bases -o sarif`,
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if !slices.Contains([]string{"text", "json", "sarif"}, format) {
				return fmt.Errorf("-o: want text, json or sarif, not %q", format)
			}
			if release := req.MinKubernetesVersion; release != "" {
				if v, err := kversion.ParseGeneric(release); err != nil || v.Major() != 1 || v.LessThan(kversion.MustParseGeneric(config.OldestKubernetes)) {
					return fmt.Errorf("--min-kubernetes-version: want a release from %s on, not %q", config.OldestKubernetes, release)
				}
			}
			var err error
			if req.Dir, err = os.Getwd(); err != nil {
				return err
			}
			if os.Getenv("GOGC") == "" {
				// Validation makes much garbage and keeps little.
				defer debug.SetGCPercent(debug.SetGCPercent(300))
			}
			line := progress.Start(cmd.ErrOrStderr())
			req.Patterns, req.Progress = patterns, line.Set
			r, err := rules.Packages(cmd.Context(), req)
			line.Stop()
			if err != nil {
				return err
			}
			if err := writeCheck(cmd.OutOrStdout(), r, format, all); err != nil {
				return err
			}
			if r.Summary().Errors > 0 {
				return errReported
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&req.CRDs, "crds", "", "judge the CRDs in this folder or file")
	cmd.Flags().StringVarP(&format, "output", "o", "text", "text, json or sarif")
	cmd.Flags().StringVar(&req.MinKubernetesVersion, "min-kubernetes-version", "",
		"the oldest release that the CRDs are for (default: as in crdsmith.yaml, or "+config.OldestKubernetes+")")
	cmd.Flags().BoolVar(&all, "all", false, "in text, list every place of each problem")
	return cmd
}

func writeCheck(w io.Writer, r *report.Report, format string, all bool) error {
	switch format {
	case "json":
		return r.WriteJSON(w)
	case "sarif":
		return r.WriteSARIF(w, version.String())
	}
	return r.WriteText(w, all)
}
