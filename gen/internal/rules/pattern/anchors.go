package pattern

import (
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/unparsable"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/memo"
)

// checkAnchors reports each pattern of n, and of its CEL rules, whose anchors bind to one branch only.
func checkAnchors(v *rules.Version, n *model.Node) {
	site := v.Site(n)
	for _, s := range append([]apiextv1.JSONSchemaProps{*n.Schema}, n.Schema.AllOf...) {
		if f, anchored := examine(v, n, s.Pattern, true); anchored != "" {
			setting := model.Setting{Keyword: "pattern"}
			f.Remedy = site.Replace(setting, fix.Validation+"Pattern="+fix.Argument(anchored))
			v.ReportSetting(n, setting, f)
		}
	}
	for _, rule := range n.Schema.XValidations {
		for _, use := range celexpr.Uses(n, rule.Rule) {
			for _, pattern := range use.Patterns {
				f, anchored := examine(v, use.Node, pattern, use.Node == n)
				// A rule may use a pattern to refuse, so only a witness shows that it lets something in.
				if f.Object == nil {
					continue
				}
				if strings.Contains(rule.Rule, pattern) {
					f.Remedy = site.Rewrite(rule, strings.ReplaceAll(rule.Rule, pattern, anchored))
				} else {
					f.Remedy = site.Waive("write the pattern as " + anchored) // the rule spells it with escapes
				}
				v.ReportSetting(use.Node, model.Setting{Rule: rule.Rule}, f)
			}
		}
	}
}

// anchorings remembers fix.Anchor, by the pattern.
type anchorings struct{ memo.Map[string, string] }

// examine returns a finding and the pattern as it was meant, or nothing if n admits no string that
// only the written pattern matches. If the pattern is n's own and lets in a value that breaks a
// decoder or a parser, the finding is an error.
func examine(v *rules.Version, n *model.Node, pattern string, own bool) (f report.Finding, anchored string) {
	anchored = rules.Shared[anchorings](v).Get(pattern, func() string { return fix.Anchor(pattern) })
	if anchored == "" || !n.IsString() {
		return f, ""
	}
	unmeant, err := automata.MustRegexp(pattern).Minus(automata.MustRegexp(anchored))
	if err == nil {
		// Other constraints may make up for it.
		unmeant, err = unmeant.Intersect(v.Values(v.Source(n)).Strings.Upper)
	}
	if err != nil || unmeant.Empty() {
		return f, ""
	}

	failures := v.Findings(n, poison.Rule.Name, unparsable.Rule.Name)
	i := slices.IndexFunc(failures, func(failure report.Finding) bool { return unmeant.Contains(failure.Value) })
	if own && i >= 0 {
		f = report.Finding{Severity: report.Error, Value: failures[i].Value, Witness: failures[i].Witness}
	} else {
		f = firstAdmitted(v, n, proof.Draw(unmeant))
	}
	f.Cause = pattern
	f.Message = "in " + pattern + " each anchor binds to one branch only" + soAdmitted(f)
	return f, anchored
}
