package check

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// Baseline returns a waiver for each error that would stop generate today. Each names a cause, so
// that it covers no other fault. Errors in the specs that no waiver can cover come back as a report.List.
func Baseline(ctx context.Context, cfg *config.Config, progress func(string)) (waivers []config.Waiver, err error) {
	progress("loading packages")
	p, err := project.Load(cfg)
	if err != nil {
		return nil, err
	}
	if p.Findings.HasErrors() {
		return nil, p.Findings
	}
	p.Progress = progress
	unwaivable, err := hardeningFaults(ctx, p)
	if err != nil {
		return nil, err
	}
	r, err := p.Check(ctx)
	if err != nil {
		return nil, err
	}
	for _, f := range r.Findings {
		if f.Severity != report.Error || slices.ContainsFunc(unwaivable, atSameMarker(f)) {
			continue
		}
		w := p.Waivers().For(f, "there before the check was switched on, and not yet reviewed")
		if !slices.Contains(waivers, w) {
			waivers = append(waivers, w)
		}
	}
	return waivers, nil
}

// hardeningFaults returns the reasons why a CRD does not install that it would not have without
// hardening. With a waiver for one, generate would replace a CRD that works by one that does not.
func hardeningFaults(ctx context.Context, p *project.Project) (report.List, error) {
	hardened, err := p.Install(ctx)
	if err != nil || !p.Config.Harden || !hardened.HasErrors() {
		return nil, err
	}
	cfg := *p.Config
	cfg.Harden, cfg.Waivers = false, nil
	plain, err := project.Load(&cfg)
	if err != nil {
		return nil, err
	}
	before, err := plain.Install(ctx)
	isOld := func(f report.Finding) bool { return slices.ContainsFunc(before, atSameMarker(f)) }
	return slices.DeleteFunc(hardened, isOld), err
}

// atSameMarker returns a test for findings that differ from f at most in their wording, such as a cost.
func atSameMarker(f report.Finding) func(report.Finding) bool {
	return func(other report.Finding) bool {
		return other.Rule == f.Rule && other.Severity == f.Severity && other.Place == f.Place && other.Pos == f.Pos
	}
}
