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

// checkInstall returns the reasons why a CRD would not install: those that end the run, and those that do not.
func checkInstall(ctx context.Context, p *project.Project) (blocking, tolerated report.List, err error) {
	findings, err := p.Install(ctx)
	if err != nil {
		return nil, nil, err
	}
	// In controller-gen's place, the CRDs may be patched before they are installed.
	mayBePatched := !p.Config.Harden && p.Config.Check != config.CheckError
	for _, f := range findings {
		if f.Severity == report.Warning || mayBePatched {
			tolerated = append(tolerated, f)
		} else {
			blocking = append(blocking, f)
		}
	}
	return blocking, tolerated, nil
}

// misspelt returns the undefined +kubebuilder: markers, which are errors only under check: error.
func misspelt(p *project.Project) report.List {
	if p.Config.Check == config.CheckError {
		return p.Misspelt()
	}
	return p.Misspelt().AsWarnings()
}

// check holds the API to its Go types as they will be once p.Files are written. It returns what
// generate prints, with what checkInstall tolerated, and then every finding, waived or not.
func check(ctx context.Context, p *project.Project, tolerated report.List) (toPrint, every report.List, err error) {
	cfg := p.Config
	if cfg.Check == config.CheckOff {
		return tolerated.AsWarnings(), nil, nil
	}
	r, err := p.Check(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("the check did not run: %w", err)
	}
	every = slices.Concat(r.Findings, r.Waived)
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
	return findings.Described(), every, nil
}
