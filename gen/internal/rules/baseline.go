package rules

import (
	"context"
	"go/token"
	"path/filepath"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/suiterun/sourceline"
)

// Baseline returns a waiver for each error that would stop generate today. Each names a cause, so
// that it covers no other fault. Errors in the specs that no waiver can cover come back as a report.List.
func Baseline(ctx context.Context, cfg *config.Config, progress func(string)) ([]config.Waiver, error) {
	in, err := generated(cfg, nil)
	if err != nil {
		return nil, err
	}
	misspelt := in.Program.Misspelt()
	unwaivable := slices.DeleteFunc(slices.Clone(in.Markers), func(d report.Finding) bool {
		return slices.ContainsFunc(misspelt, func(m report.Finding) bool { return m.Pos == d.Pos })
	})
	if unwaivable.HasErrors() {
		return nil, unwaivable
	}
	in.Install, err = withoutHardeningFaults(cfg, in.Install)
	if err != nil {
		return nil, err
	}
	in.Progress = progress
	r, err := runWithDeepCopy(ctx, in)
	if err != nil {
		return nil, err
	}

	var waivers []config.Waiver
	for _, f := range r.Findings {
		if f.Severity != report.Error {
			continue
		}
		w := config.Waiver{
			Rule: f.Rule, Kind: f.Kind, Version: f.Version, Path: f.Path, Cause: f.Cause,
			Reason: "there before the check was switched on, and not yet reviewed",
		}
		if f.Kind == "" {
			w.Source = sourceOf(cfg, f.Pos)
		}
		if !slices.Contains(waivers, w) {
			waivers = append(waivers, w)
		}
	}
	return waivers, nil
}

// withoutHardeningFaults drops the problems of CRDs that would install if they were not hardened.
// With a waiver for one, generate would replace a CRD that works by one that does not.
func withoutHardeningFaults(cfg *config.Config, problems []install.Problem) ([]install.Problem, error) {
	isError := func(p install.Problem) bool { return !p.Warning }
	if !cfg.Harden || !slices.ContainsFunc(problems, isError) {
		return problems, nil
	}
	unhardened := *cfg
	unhardened.Harden = false
	before, err := generated(&unhardened, nil)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(problems, func(p install.Problem) bool {
		return !slices.ContainsFunc(before.Install, func(old install.Problem) bool {
			return isError(old) && old.Keyword == p.Keyword && placeOf(old.Kind, old.Node) == placeOf(p.Kind, p.Node)
		})
	}), nil
}

// sourceOf names the declaration below a marker, as in api/v1/types.go#Spec.Replicas. Unlike a line
// number, that outlasts edits elsewhere in the file.
func sourceOf(cfg *config.Config, marker token.Position) string {
	name, err := filepath.Rel(cfg.Dir, marker.Filename)
	if err != nil || !filepath.IsLocal(name) {
		name = filepath.Base(marker.Filename) // A dependency lies elsewhere on each machine.
	}
	name = filepath.ToSlash(name)
	file, err := sourceline.Read(marker.Filename)
	if err != nil {
		return name
	}
	if declaration, _ := file.Of(marker.Line); declaration != "" {
		return name + "#" + declaration
	}
	return name
}

// WaivesMarker reports whether a waiver of cfg covers a misspelt marker.
func WaivesMarker(cfg *config.Config, d report.Finding) bool {
	return len(waiversFor(cfg, markerFinding(d))) > 0
}

// WaivesInstall reports whether a waiver covers a reason why a CRD does not install.
func WaivesInstall(cfg *config.Config, p install.Problem) bool {
	return len(waiversFor(cfg, installFinding(p))) > 0
}
