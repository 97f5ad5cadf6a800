package pattern

import (
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// scalarKeywords can only be meant for the elements of a list or a map.
var scalarKeywords = []constraint.Keyword{
	constraint.Pattern, constraint.MinLength, constraint.MaxLength,
	constraint.Minimum, constraint.Maximum, constraint.MultipleOf, constraint.Enum,
}

// checkMisplaced reports constraints for strings and numbers that stand on a list or a map.
func checkMisplaced(v *rules.Version, n *model.Node) {
	keywords, markers := misplaced(n)
	if len(keywords) == 0 {
		return
	}
	where := "the map in place of its values"
	if n.IsList() {
		where = "the array in place of its items"
	}
	cause := "the server ignores " + strings.Join(keywords, " and ") + " on " + where
	f := report.Finding{Severity: report.Warning, Message: "enum on " + where + " refuses every value"}
	if !slices.Contains(keywords, "enum") {
		f = firstAdmitted(v, n.Elem, violations(n))
		f.Message = cause + soAdmitted(f)
	}
	f.Cause = cause
	f.Remedy = v.Site(n).Removing(v.Site(n.Elem).Markers(markers...), keywords...)
	v.ReportSetting(n, model.Setting{Keyword: keywords[0]}, f)
}

// misplaced returns the scalar keywords that n has, and the marker that sets each.
func misplaced(n *model.Node) (keywords, markers []string) {
	constraints := slices.DeleteFunc(constraint.Of(n), constraint.Constraint.InAllOf)
	for _, keyword := range scalarKeywords {
		i := slices.IndexFunc(constraints, func(c constraint.Constraint) bool { return c.Keyword == keyword })
		if i < 0 {
			continue
		}
		if argument := markerArgument(constraints[i]); argument != "" {
			name := string(keyword)
			keywords = append(keywords, name)
			markers = append(markers, fix.Validation+strings.ToUpper(name[:1])+name[1:]+"="+argument)
		}
	}
	return keywords, markers
}

// markerArgument spells the value of c as a marker does. It is empty for an enum of lists or maps.
func markerArgument(c constraint.Constraint) string {
	switch c.Keyword {
	case constraint.Pattern:
		return fix.Argument(c.Argument())
	case constraint.Enum:
		var scalars []string
		for _, member := range c.Holder().Enum {
			switch model.Decode(member).(type) {
			case string, int64, float64, bool:
				scalars = append(scalars, string(member.Raw))
			}
		}
		return strings.Join(scalars, ";")
	}
	return c.Argument()
}

// violations returns values for the elements of n that break the constraints on n itself.
func violations(n *model.Node) (values []known.Value) {
	s := n.Schema
	meant := admitted.StringsOf(&apiextv1.JSONSchemaProps{
		Pattern: s.Pattern, MinLength: s.MinLength, MaxLength: s.MaxLength,
	})
	if unmeant, err := admitted.StringsOf(n.Elem.Schema).Upper.Minus(meant.Upper); err == nil {
		const readable = "not valid!"
		if unmeant.Contains(readable) {
			values = append(values, readable)
		}
		values = append(values, proof.Draw(unmeant)...)
	}
	if s.Minimum != nil {
		values = append(values, synth.Number(*s.Minimum-1))
	}
	if s.Maximum != nil {
		values = append(values, synth.Number(*s.Maximum+1))
	}
	return values
}
