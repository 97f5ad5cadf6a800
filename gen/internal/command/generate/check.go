package generate

import (
	"context"
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/report/diag"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// runCheck holds the API to its Go types as they will be once files are written. The warnings of
// the install stage pass through it, so that they can be waived. Faults are all findings, waived or not.
func runCheck(
	ctx context.Context, api *emit.Context, files output.Files, warnings []install.Problem, progress func(string),
) (problems diag.List, faults []report.Finding, err error) {
	cfg := api.Config
	if cfg.Check == config.CheckOff {
		for _, p := range warnings {
			problems = append(problems, p.Diagnostic())
		}
		return problems, nil, nil
	}
	r, err := rules.Run(ctx, rules.Input{
		API: api.API, Program: api.Program, Config: cfg, Generated: true, Files: files, Install: warnings, Progress: progress,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("the check did not run: %w", err)
	}
	faults = slices.Concat(r.Findings, r.Waived)
	// Nearly every quantity and time is respelt: that is for `crdsmith check` to list, not for each build.
	findings := slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return f.Rule == report.RoundTrip && f.Severity == report.Warning })
	if cfg.Check == config.CheckWarn {
		for i := range findings {
			findings[i].Severity = report.Warning
		}
	}
	return report.Diagnostics(findings), faults, nil
}
