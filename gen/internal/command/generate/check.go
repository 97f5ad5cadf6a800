package generate

import (
	"context"
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// runCheck holds the API to its Go types as they will be once files are written. The tolerated
// problems of the install stage pass through it, to be waived. Faults are all findings, waived or not.
func runCheck(
	ctx context.Context, api *emit.Context, files output.Files, tolerated []install.Problem, progress func(string),
) (problems report.List, faults []report.Finding, err error) {
	cfg := api.Config
	if cfg.Check == config.CheckOff {
		for _, p := range tolerated {
			p.Warning = true
			problems = append(problems, p.Diagnostic())
		}
		return problems, nil, nil
	}
	r, err := rules.Run(ctx, rules.Input{
		API: api.API, Program: api.Program, Config: cfg, Generated: true, Files: files,
		Markers: api.Program.Misspelt(), Install: tolerated, Progress: progress,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("the check did not run: %w", err)
	}
	faults = slices.Concat(r.Findings, r.Waived)
	findings := slices.DeleteFunc(r.Findings, func(f report.Finding) bool {
		// Nearly every quantity and time is respelt: that is for `crdsmith check` to list, not for each build.
		respelt := f.Rule == report.RoundTrip && f.Severity == report.Warning
		// These are reported already. The check sees them so as to know that their waivers are in use.
		misspelt := f.Rule == report.Install && f.Kind == ""
		return respelt || misspelt
	})
	if cfg.Check == config.CheckWarn {
		findings = findings.AsWarnings()
	}
	return findings.Described(), faults, nil
}
