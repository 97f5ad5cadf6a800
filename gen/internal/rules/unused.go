package rules

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// UnusedWaiver is the one rule with no Run: the checker reports it once all others have run. It
// cannot be waived itself.
var UnusedWaiver = &Rule{
	Name:     "waiver",
	Summary:  "A waiver matches no finding.",
	Examples: "a waiver whose fault is mended, or that names an unknown rule",
}

// waive splits the findings by whether a waiver covers them, and adds one for each waiver that covers none.
func (c *Checker) waive(list []*Rule) (open, waived report.List) {
	seen := map[token.Position]bool{} // of waivers: a marker on a type is met at each of its uses
	masked := map[string]bool{}       // of kinds
	for _, f := range c.findings() {
		for _, w := range c.in.Waivers.covering(f) {
			seen[w.Pos] = true
			f.Reason = w.Reason
		}
		if f.Reason == "" {
			open = append(open, f.Finding)
		} else {
			waived = append(waived, f.Finding)
		}
		if f.by != nil && f.by.Masks && f.Severity == report.Error {
			masked[f.Kind] = true
		}
	}
	for _, w := range c.waiversInScope() {
		if !seen[w.Pos] && !masked[w.Kind] {
			seen[w.Pos] = true
			open = append(open, unused(w, list))
		}
	}
	return open, waived
}

// waiversInScope returns the waivers for which this run has seen all that they could match.
func (c *Checker) waiversInScope() (waivers []config.Waiver) {
	for _, w := range c.in.Waivers.List {
		isAllOfIt := func(k *model.Kind) bool {
			isKind := k.Name == w.Kind && (w.Group == "" || w.Group == k.Group)
			return isKind && (k.Version == w.Version || w.Version == "" && len(k.Resource.Versions) == 1)
		}
		if !c.in.Partial || slices.ContainsFunc(c.in.Kinds, isAllOfIt) {
			waivers = append(waivers, w)
		}
	}
	for _, v := range c.versions {
		for n := range v.Root.All() {
			for w, m := range model.Markers[marker.Waive](n) {
				if v.Served && c.in.Owns(m.Pos) {
					waivers = append(waivers, config.Waiver{
						Rule: w.Rule, Group: v.Group, Kind: v.Name, Version: v.Version, Path: n.Path.String(),
						Pos: m.Pos,
					})
				}
			}
		}
	}
	return waivers
}

func unused(w config.Waiver, list []*Rule) report.Finding {
	f := report.Finding{
		Rule: UnusedWaiver.Name, Severity: report.Warning, Pos: w.Pos, Cause: report.Position(w.Pos),
		Place:   report.Place{Group: w.Group, Kind: w.Kind, Version: w.Version, Path: w.Path},
		Message: fmt.Sprintf("the waiver for %s no longer matches any finding", w.Rule),
		Remedy:  report.Remedy{Fix: "delete the waiver"},
	}
	var waivable []string
	for _, rule := range list {
		if rule != UnusedWaiver {
			waivable = append(waivable, rule.Name)
		}
	}
	if !slices.Contains(waivable, w.Rule) {
		f.Message = fmt.Sprintf("the waiver names the unknown rule %q%s", w.Rule, text.DidYouMean(w.Rule, waivable))
		f.Fix = "name one of " + strings.Join(waivable, ", ")
	}
	return f
}
