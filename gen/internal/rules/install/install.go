// Package install finds out, offline, whether an apiserver would accept each CRD.
//
// The linked apiserver code validates the CRD. It is that of the newest release, so the CEL rules are
// also compiled as the oldest release that the CRD is for does it, and priced as each release from that
// one on does. A rule is not simply cheaper on a newer server. Where a is a bounded string:
//
//	quantity(self.a) == quantity('1')              has no bound before 1.32
//	self.?a.optMap(x, x.contains('b')).hasValue()  has none from 1.33
//
// The rest is what a server takes without a word, and then does not serve as it was meant: names that
// another CRD has, markers that undo each other, and bounds that it misreads.
package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/token"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Rule is the rule install.
var Rule = &rules.Rule{
	Name:    "install",
	Summary: "The CRD does not install as it was meant to.",
	Examples: "a rule over the cost budget of some release; `first()` in a rule before 1.33; a default outside the " +
		"enum; one short name for two kinds; a `Maximum` that the server cannot hold; `0600` in a marker; a Go " +
		"group that is not the CRD's; a CRD too large for etcd; a marker that is misspelt, cannot be read, or " +
		"undoes another",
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
	// note follows the message, but is no part of the cause that a waiver names.
	note string
	// from is the first release that has the problem, where that is known.
	from release.Release
	// remedy is set where there is a better one than to correct the marker.
	remedy report.Remedy
	// overBudget is set if the problem is the cost of a rule.
	overBudget bool
}

func run(pass *rules.Pass) {
	refusals, panicked := tryToValidate(pass.Resource.CRD)
	isPanicUnexplained := panicked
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
			// The server sees no oldSelf in a rule that it does not compile.
			missesOldSelf := refusal.IsUnusedOldSelf(err.Detail) && celexpr.IsTransition(p.setting.Rule)
			explained := slices.ContainsFunc(inRules, func(q problem) bool {
				sameRule := q.node == p.node && q.setting == p.setting
				// A problem of later releases alone must not hide one that all have.
				sameFault := q.from == v.Release || refusal.IsRuleVerdict(err.Detail) || missesOldSelf
				return sameRule && sameFault || q.overBudget && refusal.IsTotalCost(err.Detail)
			})
			if !explained {
				problems = append(problems, p)
			}
		}
		strays := checkStrayItems(v, panicked)
		isPanicUnexplained = isPanicUnexplained && len(strays) == 0
		for _, p := range slices.Concat(problems, checkBounds(v), strays, checkRegistration(v)) {
			p.report(v)
		}
		checkRoom(v)
		checkSelectable(v)
		checkContradictions(v)
	}
	if v := pass.Versions[0]; isPanicUnexplained {
		p := problem{node: v.Root, message: "the server's validation panics on this CRD, and drops the request"}
		p.remedy.Fix = "look for a field whose markers or inlined fields give it two types"
		p.report(v)
	}
	checkNames(pass)
	checkSize(pass.Versions[0])
}

func (p problem) report(v *rules.Version) {
	site, hasSetting := v.Site(p.node), p.setting != model.Setting{}
	cause := cmp.Or(p.setting.Keyword, p.setting.Rule) + ": " + p.message
	f := report.Finding{Message: p.message + p.note, Cause: cause, Remedy: p.remedy}
	if p.from > v.Release {
		f.AdmittedBefore = p.from.String()
	}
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

const (
	// etcdRequestLimit is the default of etcd's --max-request-bytes.
	etcdRequestLimit = 1536 << 10
	// serverAdditions is about what a server adds to a CRD before it stores it: metadata and a status.
	serverAdditions = 2 << 10
)

// checkSize reports a CRD that does not fit in etcd, or in the annotation in which kubectl apply keeps a copy.
func checkSize(v *rules.Version) {
	data, _ := json.Marshal(v.CRD) // a CRD always encodes
	if len(data)+serverAdditions > etcdRequestLimit {
		const fix = "set crd.maxDependencyDescLen or crd.maxDescLen in crdsmith.yaml, to 0 if need be"
		v.Report(v.Root, report.Finding{
			Cause: "a CRD too large for etcd", Remedy: report.Remedy{Fix: fix},
			Message: fmt.Sprintf("the CRD takes %d KiB, and etcd stores at most %d KiB by default; %s",
				len(data)>>10, etcdRequestLimit>>10, fix),
		})
		return
	}
	if len(data) <= apivalidation.TotalAnnotationSizeLimitB {
		return
	}
	v.Report(v.Root, report.Finding{
		Severity: report.Warning, Cause: "a CRD too large for client-side apply",
		Message: fmt.Sprintf("the CRD takes %d KiB, and client-side kubectl apply fails above 256 KiB; "+
			"use kubectl apply --server-side, or set crd.maxDependencyDescLen or crd.maxDescLen in crdsmith.yaml",
			len(data)>>10),
		Remedy: report.Remedy{
			Fix: "set crd.maxDependencyDescLen or crd.maxDescLen to 0 in crdsmith.yaml, " +
				"or install with kubectl apply --server-side",
		},
	})
}

// checkSelectable warns of selectable fields that the oldest release drops.
func checkSelectable(v *rules.Version) {
	if len(v.Entry.SelectableFields) == 0 || v.Release.Has(release.SelectableFields) {
		return
	}
	since := release.SelectableFields.Since()
	v.Report(v.Root, report.Finding{
		Severity: report.Warning, Pos: model.MarkerPos[crdmarkers.SelectableField](v.Kind, 0),
		Message: fmt.Sprintf("before Kubernetes %s the server drops selectable fields, and cannot list by one", since),
		Remedy:  report.Remedy{Fix: requireRelease(since)},
	})
}

func requireRelease(r release.Release) string {
	return fmt.Sprintf("set minKubernetesVersion to %q in crdsmith.yaml", r)
}
