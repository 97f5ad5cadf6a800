package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/adopt"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/text"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Find the API packages and write crdsmith.yaml",
		Long: `Init writes crdsmith.yaml for the API packages in this folder and below it. It
follows kubebuilder's layout and the options that a Makefile gives controller-gen,
and overwrites nothing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			cfg, warnings, err := adopt.Init(cmd.Context(), dir)
			if err != nil {
				return err
			}
			warnings.Print(cmd.OutOrStdout())
			cmd.PrintErrf("Wrote %s for %s. Look it over, then run `crdsmith generate`.\n",
				config.FileName, text.Line(strings.Join(cfg.Packages, " ")))
			return nil
		},
	}
}
