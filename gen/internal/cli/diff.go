package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/diff"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/version"
)

type diffFlags struct {
	format                       *format
	minVersion, accept, rollback string
	allPlaces                    bool
}

func diffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Report what a change of CRDs breaks",
		Long: `Diff compares two sets of CRDs: each is a file, a folder or git:REF:PATH. It reports
removed fields and versions, new required fields, changed types, defaults, storage and
conversion, and narrowed bounds, enums, patterns and rules. For a narrowing it gives an
object that OLD admits and NEW refuses. What it cannot decide is a warning.

With --rollback it also reports the objects that NEW admits, and that the old release's
Go types cannot read or write back.`,
		Example: `  crdsmith diff git:origin/main:crds crds --accept breaks.yaml
  crdsmith diff git:v1.4.0:crds crds --rollback git:v1.4.0:api/...

  kubectl get crd widgets.example.com -o yaml > installed.yaml
  crdsmith diff installed.yaml crds`,
		Args: cobra.ExactArgs(2),
		RunE: f.run,
	}
	f.format = addFormatFlag(cmd, "json", "sarif")
	flags := cmd.Flags()
	flags.StringVar(&f.minVersion, "min-kubernetes-version", release.Oldest.String(),
		"the oldest release that may have stored objects under OLD")
	flags.StringVar(&f.accept, "accept", "", "a file that lists the intended breaks, each with a reason")
	flags.StringVar(&f.rollback, "rollback", "", "the old release's API packages: FOLDER/... or git:REF:PATH/...")
	flags.BoolVar(&f.allPlaces, "all", false, "in text, list every place of each change")
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, args []string) error {
	var accepted []config.Acceptance
	if f.accept != "" {
		var err error
		if accepted, err = config.LoadAccepted(f.accept); err != nil {
			return errors.New(err.Error()) // exit code 1 is for breaking changes
		}
	}
	findings, err := f.find(cmd, args[0], args[1])
	if err != nil {
		return err
	}
	result := diff.Accept(findings, accepted)
	switch out := cmd.OutOrStdout(); f.format.name {
	case "json":
		err = result.WriteJSON(out)
	case "sarif":
		err = result.WriteSARIF(out, version.String())
	default:
		err = result.WriteText(out, f.allPlaces)
	}
	return exitWith(err, result.Findings.HasErrors())
}

func (f *diffFlags) find(cmd *cobra.Command, old, next string) (report.List, error) {
	oldest, err := release.Parse(f.minVersion)
	if err != nil {
		return nil, fmt.Errorf("--min-kubernetes-version: %w", err)
	}
	before, oldErr := crdfile.ReadAnywhere(cmd.Context(), old)
	after, newErr := crdfile.ReadAnywhere(cmd.Context(), next)
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, err
	}
	findings, err := diff.Compare(before, after, oldest)
	if err != nil || f.rollback == "" {
		return findings, err
	}
	obstacles, err := withProgress(cmd, func(status func(string)) (report.List, error) {
		rollback := diff.Rollback{Before: before, After: after, Oldest: oldest, Types: f.rollback, Progress: status}
		return rollback.Find(cmd.Context())
	})
	return append(findings, obstacles...), err
}
