// Package install finds out, offline, whether an apiserver would accept each CRD.
//
// The linked apiserver code validates the CRD. It is that of the newest release, so the CEL rules are
// also compiled and priced as the oldest release that the CRD is for does it.
package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/token"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
)

// Rule is the rule install.
var Rule = &rules.Rule{
	Name:    "install",
	Summary: "The CRD does not install as it was meant to.",
	Examples: "a rule over the cost budget; a field named `namespace` in a rule before 1.32; a default outside the " +
		"enum; a marker that is misspelt or cannot be read",
	// A CRD that does not install may admit nothing.
	Masks: true,
	Run:   run,
}

// OfMarkers returns the findings of loading and building an API as findings of this rule.
func OfMarkers(findings report.List) (converted report.List) {
	for _, f := range findings.Sorted() {
		f.Rule, f.Cause = Rule.Name, f.Message
		if f.Fix == "" {
			f.Fix = "correct or delete what is at " + report.Position(f.Pos)
		}
		converted = append(converted, f)
	}
	return converted
}

// problem is one reason why a CRD would not install.
type problem struct {
	node *model.Node
	// setting is the keyword or the CEL rule at fault, if one is.
	setting model.Setting
	// pos is the marker at fault, where that is not the setting's.
	pos     token.Position
	message string
	// remedy is set where there is a better one than to correct the marker.
	remedy report.Remedy
	// overBudget is set if the problem is the cost of a rule.
	overBudget bool
}

func run(pass *rules.Pass) {
	refusals := validate(pass.Resource.CRD)
	for _, v := range pass.Versions {
		inRules := checkCEL(v)
		problems := inRules
		for _, err := range refusals {
			kind, n, rest := pass.Resource.Locate(err.Field)
			if kind != v.Kind {
				continue
			}
			// checkCEL explains a broken or costly rule better than the server does.
			p := explain(v, n, rest, err)
			explained := slices.ContainsFunc(inRules, func(q problem) bool {
				return q.node == p.node && q.setting == p.setting || q.overBudget && refusal.IsTotalCost(err.Detail)
			})
			if !explained {
				problems = append(problems, p)
			}
		}
		for _, p := range problems {
			p.report(v)
		}
		checkRoom(v)
		if v.Kind == pass.Resource.Versions[0] {
			checkSize(v)
		}
	}
}

func (p problem) report(v *rules.Version) {
	site, hasSetting := v.Site(p.node), p.setting != model.Setting{}
	cause := cmp.Or(p.setting.Keyword, p.setting.Rule) + ": " + p.message
	f := report.Finding{Message: p.message, Cause: cause, Remedy: p.remedy}
	switch {
	case v.File() != "" && f.At.Filename == "":
		f.Fix = "correct the CRD in " + report.ShortName(v.File())
	case f.Fix != "": // the problem has a remedy of its own
	case hasSetting:
		f.Fix = "correct or delete the marker at " + report.Position(site.Origin(p.setting))
	default:
		f.Fix = "correct what the message names, in the markers of the declaration at " + report.Position(site.Pos())
	}
	if p.pos.IsValid() && site.Owns(p.pos) {
		f.Pos = p.pos
	}
	if hasSetting {
		v.ReportSetting(p.node, p.setting, f)
	} else {
		v.Report(p.node, f)
	}
}

// checkSize warns of a CRD that does not fit the annotation in which kubectl apply keeps a copy.
func checkSize(v *rules.Version) {
	data, _ := json.Marshal(v.CRD) // a CRD always encodes
	if len(data) <= apivalidation.TotalAnnotationSizeLimitB {
		return
	}
	v.Report(v.Root, report.Finding{
		Severity: report.Warning, Cause: "a CRD too large for client-side apply",
		Message: fmt.Sprintf("the CRD takes %d KiB, and client-side kubectl apply fails above 256 KiB; "+
			"use kubectl apply --server-side, or set crd.maxDescLen in crdsmith.yaml", len(data)>>10),
		Remedy: report.Remedy{
			Fix: "set crd.maxDescLen to 0 in crdsmith.yaml, or install with kubectl apply --server-side",
		},
	})
}
