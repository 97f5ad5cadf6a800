package rules

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// waive splits the findings by whether a waiver covers them, and adds one for each waiver that covers none.
func (c *checker) waive(found []finding) (open, waived []report.Finding) {
	used := map[token.Position]bool{}
	for _, f := range found {
		for _, w := range waiversFor(c.Config, f) {
			used[w.Pos], f.Reason = true, w.Reason
		}
		if f.Reason == "" {
			open = append(open, f.Finding)
		} else {
			waived = append(waived, f.Finding)
		}
	}
	for _, w := range c.ownWaivers() {
		// A CRD that does not install may admit nothing, and then hides the faults that were waived.
		broken := slices.ContainsFunc(c.Install, func(p install.Problem) bool { return p.Kind.Name == w.Kind && !p.Warning })
		if !used[w.Pos] && !broken {
			used[w.Pos] = true // a marker on a type is met at each of its uses
			open = append(open, unused(w))
		}
	}
	return open, waived
}

// waiversFor returns the waivers that cover f. One for a list or a map covers its elements too,
// unless it names a cause, and so one finding.
func waiversFor(cfg *config.Config, f finding) (matching []config.Waiver) {
	var candidates []config.Waiver
	for _, w := range cfg.Waivers {
		sameKind := w.Kind == f.Kind && (w.Version == "" || w.Version == f.Version)
		if w.Rule == f.Rule && sameKind && (w.Cause == "" || w.Cause == f.Cause) {
			candidates = append(candidates, w)
		}
	}
	if f.node == nil && len(candidates) > 0 {
		source := sourceOf(cfg, f.Pos)
		return slices.DeleteFunc(candidates, func(w config.Waiver) bool { return w.Source != source })
	}
	for n := f.node; n != nil; n = n.Parent {
		for w, m := range model.Markers[marker.Waive](n) {
			if w.Rule == f.Rule {
				matching = append(matching, config.Waiver{Reason: w.Reason, Pos: m.Pos})
			}
		}
		for _, w := range candidates {
			if covers(w.Path, n.Path) && (w.Cause == "" || n == f.node) {
				matching = append(matching, w)
			}
		}
		if n.Name != model.Each {
			break
		}
	}
	return matching
}

// covers reports whether a waiver's path is path, or ends in ** and is above it.
func covers(pattern string, path model.Path) bool {
	prefix, subtree := strings.CutSuffix(pattern, "**")
	want := model.ParsePath(prefix)
	return slices.Equal(want, path) || subtree && len(want) <= len(path) && slices.Equal(want, path[:len(want)])
}

// ownWaivers returns the waivers that this run can tell to be of no use.
func (c *checker) ownWaivers() (waivers []config.Waiver) {
	for _, w := range c.Config.Waivers {
		if !c.Partial || slices.ContainsFunc(c.API.Kinds, func(k *model.Kind) bool {
			return k.Name == w.Kind && (k.Version == w.Version || w.Version == "" && len(k.CRD.Spec.Versions) == 1)
		}) {
			waivers = append(waivers, w)
		}
	}
	for _, kind := range c.API.Kinds {
		for n := range kind.Root.All() {
			for w, m := range model.Markers[marker.Waive](n) {
				if kind.Served && c.owns(m.Pos) {
					waivers = append(waivers, config.Waiver{Rule: w.Rule, Kind: kind.Name, Version: kind.Version, Path: n.Path.String(), Pos: m.Pos})
				}
			}
		}
	}
	return waivers
}

func unused(w config.Waiver) report.Finding {
	f := report.Finding{
		Rule: report.Waiver, Severity: report.Warning, Pos: w.Pos, Cause: report.Position(w.Pos),
		Place:   report.Place{Kind: w.Kind, Version: w.Version, Path: w.Path},
		Message: fmt.Sprintf("the waiver for %s no longer matches any finding", w.Rule),
		Remedy:  report.Remedy{Fix: "delete the waiver"},
	}
	if !slices.Contains(report.Waivable, w.Rule) {
		names := report.Waivable
		f.Message = fmt.Sprintf("the waiver names the unknown rule %q%s", w.Rule, text.DidYouMean(w.Rule, names))
		f.Fix = "name one of " + strings.Join(names, ", ")
	}
	return f
}
