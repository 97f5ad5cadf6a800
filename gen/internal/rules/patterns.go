package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// checkPatterns looks for constraints of n that check less than they seem to. witnessed are the
// findings about decoding n: a pattern that lets one of their values in is an error, not a suspicion.
func (k *kindRun) checkPatterns(n *model.Node, witnessed []finding) {
	if n.Elem != nil {
		k.checkMisplaced(n)
		return
	}
	site := k.project.At(n)
	for _, s := range append([]apiextv1.JSONSchemaProps{*n.Schema}, n.Schema.AllOf...) {
		k.checkAnchors(n, s.Pattern, "pattern", witnessed, site.Repattern)
	}
	for _, rule := range n.Schema.XValidations {
		for _, use := range celexpr.Uses(n, rule.Rule) {
			for _, pattern := range use.Patterns {
				k.checkAnchors(use.Node, pattern, rule.Rule, witnessed, func(anchored string) report.Remedy {
					if !strings.Contains(rule.Rule, pattern) {
						return site.Waive(report.Pattern, "write the pattern as "+anchored)
					}
					return site.Rewrite(rule, strings.ReplaceAll(rule.Rule, pattern, anchored))
				})
			}
		}
	}
}

var anchors = regexp.MustCompile(`^(\(\?[a-zA-Z]+\))?(\^?)((?s:\\.|[^\\])*?)(\$?)$`)

// anchor returns pattern with its outer anchors around all of its branches, if that is another language.
func anchor(pattern string) (string, bool) {
	if !strings.Contains(pattern, "|") {
		return "", false
	}
	parts := anchors.FindStringSubmatch(pattern)
	if parts == nil {
		return "", false
	}
	anchored := parts[1] + parts[2] + "(" + parts[3] + ")" + parts[4]
	is, errIs := automata.Regexp(pattern)
	meant, errMeant := automata.Regexp(anchored)
	if errIs != nil || errMeant != nil {
		return "", false
	}
	same, err := is.Equal(meant)
	return anchored, err == nil && !same
}

func (k *kindRun) checkAnchors(n *model.Node, pattern, origin string, witnessed []finding, remedy func(string) report.Remedy) {
	anchored, suspect := k.anchored(pattern)
	if !suspect || !synth.IsString(n) {
		return
	}
	stored := k.admittedBy(k.values(n))
	junk, err := automata.MustRegexp(pattern).Minus(automata.MustRegexp(anchored))
	if err == nil {
		junk, err = junk.Intersect(stored.Strings.Upper)
	}
	// Other constraints may make up for it, and a rule may use the pattern to refuse.
	if err != nil || junk.Empty() {
		return
	}
	f := report.Finding{
		Rule: report.Pattern, Severity: report.Warning, Pos: k.project.At(n).Origin(origin), Cause: pattern, Remedy: remedy(anchored),
		Message: "in " + pattern + " each anchor binds to one branch only",
	}
	if i := slices.IndexFunc(witnessed, func(w finding) bool { return w.node == n && w.Object != nil && junk.Contains(w.Value) }); i >= 0 {
		f.Severity, f.Value, f.Witness = report.Error, witnessed[i].Value, witnessed[i].Witness
	} else if !k.exemplify(&f, n, proof.Draw(junk)) && origin != "pattern" {
		return
	}
	if f.Object != nil {
		f.Message += ", so " + quote(f.Value) + " is admitted"
	}
	k.locate(&f, k.kind, n, origin)
	k.report(n, f)
}

func (c *checker) anchored(pattern string) (string, bool) {
	anchored := c.anchors.get(pattern, func() string {
		if anchored, differs := anchor(pattern); differs {
			return anchored
		}
		return ""
	})
	return anchored, anchored != ""
}

// exemplify gives f the first of a few values that is admitted at n.
func (k *kindRun) exemplify(f *report.Finding, n *model.Node, values []known.Value) bool {
	for _, value := range values[:min(len(values), maxFailures)] {
		if a, ok := k.admit(n, value, false); ok {
			f.Value, f.Witness = spell(value), a.witness()
			return true
		}
	}
	return false
}

// checkMisplaced reports constraints for strings and numbers that stand on a list or a map.
func (k *kindRun) checkMisplaced(n *model.Node) {
	constraints := fix.Misplaced(n.Schema)
	if len(constraints) == 0 {
		return
	}
	var keywords []string
	for _, c := range constraints {
		keywords = append(keywords, c.Keyword)
	}
	site, where := k.project.At(n), "the map in place of its values"
	if n.IsList() {
		where = "the array in place of its items"
	}
	f := report.Finding{
		Rule: report.Pattern, Severity: report.Warning, Pos: site.Origin(keywords[0]), Remedy: site.MoveDown(constraints),
		Message: "the server ignores " + strings.Join(keywords, " and ") + " on " + where,
	}
	if f.Cause = f.Message; slices.Contains(keywords, "enum") {
		f.Message = "enum on " + where + " refuses every value"
	} else if k.exemplify(&f, n.Elem, violations(n)) {
		f.Message += fmt.Sprintf(", so %s is admitted", quote(f.Value))
	}
	k.locate(&f, k.kind, n, keywords[0])
	k.report(n, f)
}

// violations returns values for the elements of n that break the constraints on n itself.
func violations(n *model.Node) (values []known.Value) {
	s := n.Schema
	meant := admitted.StringsOf(&apiextv1.JSONSchemaProps{Pattern: s.Pattern, MinLength: s.MinLength, MaxLength: s.MaxLength})
	if junk, err := admitted.StringsOf(n.Elem.Schema).Upper.Minus(meant.Upper); err == nil {
		if junk.Contains("not valid!") {
			values = append(values, "not valid!")
		}
		values = append(values, proof.Draw(junk)...)
	}
	if s.Minimum != nil {
		values = append(values, synth.Number(*s.Minimum-1))
	}
	if s.Maximum != nil {
		values = append(values, synth.Number(*s.Maximum+1))
	}
	return values
}
