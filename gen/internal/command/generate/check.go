package generate

import (
	"context"
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// runCheck holds the API to its Go types as they will be once p.Files are written. It reports the
// tolerated findings of the install stage too. Faults are all findings, waived or not.
func runCheck(ctx context.Context, p *project.Project, tolerated report.List) (problems, faults report.List, err error) {
	cfg := p.Config
	if cfg.Check == config.CheckOff {
		return tolerated.AsWarnings(), nil, nil
	}
	r, err := p.Check(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("the check did not run: %w", err)
	}
	faults = slices.Concat(r.Findings, r.Waived)
	findings := slices.DeleteFunc(r.Findings, func(f report.Finding) bool {
		// Nearly every quantity and time is respelt: that is for `crdsmith check` to list, not for each build.
		respelt := f.Rule == roundtrip.Rule.Name && f.Severity == report.Warning
		// These are reported already. The check sees them so as to know that their waivers are in use.
		ofMarker := f.Rule == install.Rule.Name && f.Kind == ""
		return respelt || ofMarker
	})
	if cfg.Check == config.CheckWarn {
		findings = findings.AsWarnings()
	}
	return findings.Described(), faults, nil
}
