package cli

import (
	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/config"
	"github.com/crdsmith/crdsmith/gen/internal/generate"
	"github.com/crdsmith/crdsmith/gen/internal/output"
)

func generateCommand() *cobra.Command {
	var verify bool
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write CRDs, deepcopy code, clients, the validation suite and reference pages",
		Long: `Generate reads crdsmith.yaml, validates the specs as an apiserver would, and then
writes every output. After an error, nothing on disk has changed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Find(".")
			if err != nil {
				return err
			}
			files, warnings, err := generate.Render(cfg)
			if err != nil {
				return err
			}
			warnings.Print(cmd.OutOrStdout())
			plan, err := output.Compare(cfg.Dir, files)
			if err != nil {
				return err
			}
			if verify {
				return plan.Drift().Err()
			}
			if err := plan.Apply(); err != nil {
				return err
			}
			cmd.PrintErrln("generated files:", plan)
			return nil
		},
	}
	cmd.Flags().BoolVar(&verify, "verify", false, "write nothing; report missing, stale and leftover files and exit 1")
	return cmd
}
