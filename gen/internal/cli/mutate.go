package cli

import (
	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/mutate"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/suite/score"
	"github.com/crdsmith/crdsmith/internal/process/heap"
)

func mutateCommand() *cobra.Command {
	var options score.Options
	var format *format
	var all bool
	cmd := &cobra.Command{
		Use:   "mutate",
		Short: "Show that the validation suite notices each small change to a schema",
		Long: `Mutate changes one constraint at a time, and runs the suite's cases, as they are on disk,
against each change on an offline apiserver. It lists the changes that no case notices at
their markers, and exits 1 if there are any. It needs no control plane and writes nothing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer heap.Pace()()
			cfg, err := config.Find(".")
			if err != nil {
				return err
			}
			report, err := withProgress(cmd, func(status func(string)) (*mutate.Report, error) {
				options.Progress = status
				return mutate.Run(cmd.Context(), cfg, options)
			})
			if err != nil {
				return err
			}
			if format.name == "json" {
				err = report.WriteJSON(cmd.OutOrStdout())
			} else {
				err = report.WriteText(cmd.OutOrStdout(), all)
			}
			return exitWith(err, len(report.Survivors) > 0)
		},
	}
	format = addFormatFlag(cmd, "json")
	cmd.Flags().BoolVar(&options.ExamplesOnly, "examples-only", false,
		"run the authors' examples alone, without the derived cases")
	cmd.Flags().StringVar(&options.Kind, "kind", "", "mutate only this kind")
	cmd.Flags().StringVar(&options.Path, "path", "", "mutate only at and below this field, such as spec.ports[*]")
	cmd.Flags().BoolVar(&all, "all", false, "in text, also list the equivalent mutants, each with its reason")
	return cmd
}
