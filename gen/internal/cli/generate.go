package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/process/heap"
	"github.com/crdsmith/crdsmith/internal/text"
)

// maxLines is how much generate prints, unless its errors take more.
const maxLines = 30

func generateCommand() *cobra.Command {
	var opts generate.Options
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write CRDs, deepcopy code, clients, the validation suite and reference pages",
		Long: `Generate reads crdsmith.yaml, validates the specs as an apiserver would, and then
writes every output. After an error, nothing on disk has changed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer heap.Pace()()
			cfg, err := config.Find(".")
			if err != nil {
				return err
			}
			done, err := withProgress(cmd, func(status func(string)) (*generate.Report, error) {
				opts.Progress = status
				return generate.Run(cmd.Context(), cfg, opts)
			})
			if findings, ok := errors.AsType[report.List](err); ok {
				printFindings(cmd, findings, maxLines, opts.All)
				return errReported
			}
			if err != nil {
				return err
			}
			printFindings(cmd, done.Warnings, maxLines-len(done.Progress), opts.All)
			for _, line := range done.Progress {
				cmd.PrintErrln(text.Line(line))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&opts.Verify, "verify", false,
		"write nothing; report missing, stale and leftover files and exit 1")
	cmd.Flags().BoolVar(&opts.NoCache, "no-cache", false,
		"do all the work even if nothing has changed since the last run")
	cmd.Flags().BoolVar(&opts.All, "all", false, "print every warning, and name every stale or removed file")
	return cmd
}

// printFindings keeps to some lines, unless all is set.
func printFindings(cmd *cobra.Command, findings report.List, lines int, all bool) {
	if _, omitted := findings.Brief(lines); all || omitted == 0 {
		findings.Print(cmd.OutOrStdout())
		return
	}
	brief, omitted := findings.Brief(lines - 1)
	brief.Print(cmd.OutOrStdout())
	cmd.PrintErrf("%s not shown; add --all to see them\n", text.Count(omitted, "finding"))
}
