package cli

import (
	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/text"
)

func generateCommand() *cobra.Command {
	var opts generate.Options
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write CRDs, deepcopy code, clients, the validation suite and reference pages",
		Long: `Generate reads crdsmith.yaml, validates the specs as an apiserver would, and then
writes every output. After an error, nothing on disk has changed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Most of the heap is syntax that lives to the end, so collecting often buys little.
			defer collectLessOften()()
			cfg, err := config.Find(".")
			if err != nil {
				return err
			}
			report, err := withProgress(cmd, func(status func(string)) (*generate.Report, error) {
				opts.Progress = status
				return generate.Run(cmd.Context(), cfg, opts)
			})
			if err != nil {
				return err
			}
			report.Warnings.Print(cmd.OutOrStdout())
			for _, line := range report.Progress {
				cmd.PrintErrln(text.Line(line))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&opts.Verify, "verify", false,
		"write nothing; report missing, stale and leftover files and exit 1")
	cmd.Flags().BoolVar(&opts.NoCache, "no-cache", false,
		"do all the work even if nothing has changed since the last run")
	return cmd
}
