package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/mutate"
	"github.com/crdsmith/crdsmith/gen/internal/report/progress"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

func mutateCommand() *cobra.Command {
	var options mutate.Options
	var format string
	var all bool
	cmd := &cobra.Command{
		Use:   "mutate",
		Short: "Show that the validation suite notices each small change to a schema",
		Long: `Mutate changes one constraint at a time, and runs the suite's cases, as they are on disk,
against each change on an offline apiserver. It lists the changes that no case notices at
their markers, and exits 1 if there are any. It needs no control plane and writes nothing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if format != "text" && format != "json" {
				return fmt.Errorf("-o: want text or json, not %q", format)
			}
			cfg, err := config.Find(".")
			if err != nil {
				return err
			}
			subjects, err := mutate.Load(cfg)
			if err != nil {
				return err
			}
			line := progress.Start(cmd.ErrOrStderr())
			options.Progress = line.Set
			report, err := mutate.Run(cmd.Context(), subjects, options)
			line.Stop()
			if err != nil {
				return err
			}
			if format == "json" {
				err = report.WriteJSON(cmd.OutOrStdout())
			} else {
				err = report.WriteText(cmd.OutOrStdout(), all)
			}
			if err == nil && len(report.Survivors) > 0 {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&format, "output", "o", "text", "text or json")
	cmd.Flags().BoolVar(&options.ExamplesOnly, "examples-only", false, "run the authors' examples alone, without the derived cases")
	cmd.Flags().BoolVar(&all, "all", false, "in text, also list the equivalent mutants, each with its reason")
	return cmd
}
