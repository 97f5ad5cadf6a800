package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/adopt"
	"github.com/crdsmith/crdsmith/gen/internal/command/check"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/text"
)

var errNoBaseline = errors.New("the check could not run, so " + config.FileName + " was written with no waivers; " +
	"mend the above, and `crdsmith init --print-waivers` then prints them")

func initCommand() *cobra.Command {
	var onlyWaivers bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Find the API packages and write crdsmith.yaml",
		Long: `Init writes crdsmith.yaml for the API packages in this folder and below it. It
carries over what the project's Makefiles, scripts and go:generate lines give
controller-gen and code-generator, and warns of each setting that it cannot. It
runs none of them, and overwrites nothing. It records each error that check finds
today as a waiver, so that generate passes until there is a new one.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if onlyWaivers {
				return printWaivers(cmd)
			}
			return runInit(cmd)
		},
	}
	cmd.Flags().BoolVar(&onlyWaivers, "print-waivers", false,
		"write nothing; print waivers for today's errors, to add to an existing crdsmith.yaml")
	return cmd
}

func runInit(cmd *cobra.Command) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	proposal, err := adopt.Propose(cmd.Context(), dir)
	if err != nil {
		return err
	}
	proposal.KeepEdits()
	cfg := proposal.Config
	// The file is written even if the check cannot run, since the remedy may be one of its keys.
	// With no waivers, it lets nothing pass.
	var checkErr error
	cfg.Waivers, checkErr = baseline(cmd, cfg)
	if err := adopt.Write(cmd.Context(), cfg); err != nil {
		return err
	}
	proposal.Warnings.Print(cmd.OutOrStdout())
	for _, pos := range proposal.Replaced {
		cmd.PrintErrf("%s: `crdsmith generate` takes the place of this call\n", text.Line(report.Position(pos)))
	}
	if checkErr != nil {
		cmd.PrintErrln(text.Block(checkErr.Error()))
		return errNoBaseline
	}
	next := "Look it over, then run `crdsmith generate`."
	if len(cfg.Waivers) > 0 {
		next = "It waives " + text.Count(len(cfg.Waivers), "error") + " that the API has today. " + next
	}
	cmd.PrintErrf("Wrote %s for %s. %s\n", config.FileName, text.Line(strings.Join(cfg.Packages, " ")), next)
	return nil
}

func printWaivers(cmd *cobra.Command) error {
	cfg, err := config.Find(".")
	if err != nil {
		return err
	}
	waivers, err := baseline(cmd, cfg)
	if err != nil {
		return err
	}
	formatted, err := adopt.FormatWaivers(waivers)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(formatted)
	return err
}

func baseline(cmd *cobra.Command, cfg *config.Config) ([]config.Waiver, error) {
	return withProgress(cmd, func(status func(string)) ([]config.Waiver, error) {
		return check.Baseline(cmd.Context(), cfg, status)
	})
}
