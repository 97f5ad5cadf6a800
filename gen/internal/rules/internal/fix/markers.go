package fix

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Hold returns the remedy that holds the node to a syntax, in place of its present pattern.
func (s Site) Hold(syntax known.Syntax) report.Remedy {
	if syntax.Pattern == "" || syntax.Format != "" && (s.Generated || s.needsAt()) {
		return s.Removing(s.Markers("+crdsmith:format="+syntax.Format), "pattern")
	}
	return s.Removing(s.Markers(Pattern(syntax.Pattern)), "pattern")
}

// HoldKeys returns the remedy that holds the keys of the node to a syntax.
func (s Site) HoldKeys(syntax known.Syntax) report.Remedy {
	keys := "+crdsmith:keys:maxLength=64,pattern=" + Argument(syntax.Pattern)
	if syntax.Pattern == "" {
		keys = "+crdsmith:keys:format=" + syntax.Format
	}
	if s.node.Schema.MaxProperties == nil {
		return s.Markers(Validation+"MaxProperties=64", keys)
	}
	return s.Markers(keys)
}

// Shorten returns the remedy that bounds the length of the node's strings.
func (s Site) Shorten(length int) report.Remedy {
	return s.Removing(s.Markers(fmt.Sprintf("%sMaxLength=%d", Validation, length)), "maxLength")
}

// NonEmpty returns the remedy that refuses the empty string.
func (s Site) NonEmpty() report.Remedy {
	return s.Removing(s.Markers(Validation+"MinLength=1"), "minLength")
}

// Pattern returns the marker for a pattern.
func Pattern(pattern string) string { return Validation + "Pattern=" + Argument(pattern) }

// Quote returns the remedy for a number or a boolean that Go reads from a string which matches a pattern.
func (s Site) Quote(pattern string) report.Remedy {
	if s.needsType() {
		// controller-gen lets no field change the schema type of a named type.
		return s.Waive("take the option string out of the tag, or give the field a predeclared type")
	}
	if known.QuotedRest(s.node) {
		return s.Waive("take the option string out of the tag, or give the field Type=string, a Pattern, and rules " +
			"that convert it, as in int(self) % 2 == 0")
	}
	schema := s.node.Schema
	markers := []string{Validation + "Type=string", Validation + `Format=""`, Pattern(pattern)}
	if len(schema.Enum) > 0 {
		var members []string
		for _, member := range schema.Enum {
			members = append(members, known.AsQuoted(member))
		}
		markers = append(markers, Validation+"Enum="+strings.Join(members, ";"))
	}
	if schema.Default != nil {
		markers = append(markers, "+kubebuilder:default="+known.AsQuoted(*schema.Default))
	}
	r := s.Removing(s.Markers(markers...),
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "enum", "default", "pattern")
	return Advise(r, "the tag has the option string, which controller-gen overlooks")
}

var (
	// wantsType matches the markers that controller-gen applies only to a schema whose type it knows.
	wantsType = regexp.MustCompile(`^\+kubebuilder:validation:((Min|Max)(Length|Properties|imum)|Pattern|MultipleOf)=`)
	givesType = regexp.MustCompile(`^\+kubebuilder:validation:(Type=|XIntOrString)`)
)

// withType puts the marker that gives the node's type before markers that need it.
func (s Site) withType(markers []string) []string {
	wanted := slices.ContainsFunc(markers, wantsType.MatchString)
	given := slices.ContainsFunc(markers, givesType.MatchString)
	switch {
	case !wanted || given || !s.needsType():
		return markers
	case s.node.Schema.XIntOrString:
		return append([]string{Validation + "XIntOrString"}, markers...)
	}
	return append([]string{Validation + "Type=" + s.node.Schema.Type}, markers...)
}

// needsType reports whether controller-gen itself applies the markers, to a field of a named type.
// It then does not know the field's JSON type unless it is told.
func (s Site) needsType() bool {
	if s.node.Go == nil || s.needsAt() {
		return false
	}
	_, named := s.node.Go.Base().(*types.Named)
	return named
}

// Enumerate returns the remedy that leaves only some members, given as JSON, in the node's enum.
func (s Site) Enumerate(members []string) report.Remedy {
	return s.Replace(model.Setting{Keyword: "enum"}, Validation+"Enum="+strings.Join(members, ";"))
}

// Bound returns the remedy that keeps the node's integers within r at the low end, the high end or both.
func (s Site) Bound(r known.Range, low, high bool) report.Remedy {
	if s.node.Schema.XIntOrString {
		rule := fmt.Sprintf("type(self) != int || self >= %d && self <= %d", r.Min, r.Max)
		message := fmt.Sprintf("must be from %d to %d", r.Min, r.Max)
		return s.Markers(fmt.Sprintf("%sXValidation:rule=%q,message=%q", Validation, rule, message))
	}
	var markers, keywords []string
	if low {
		markers = append(markers, fmt.Sprintf("%sMinimum=%d", Validation, r.Min))
		keywords = append(keywords, "minimum")
	}
	if high {
		markers = append(markers, fmt.Sprintf("%sMaximum=%d", Validation, r.Max))
		keywords = append(keywords, "maximum")
	}
	return s.Removing(s.Markers(markers...), keywords...)
}

// BoundFloat returns the remedy that keeps the node's numbers within a float32. A bound that does so already stays.
func (s Site) BoundFloat() report.Remedy {
	// The server turns a bound into an int64 to judge a whole number, so it has to fit in one too.
	const largest = 9e18
	var markers, keywords []string
	if low := s.node.Schema.Minimum; low == nil || *low < -largest {
		markers = append(markers, Validation+"Minimum=-9e18")
		keywords = append(keywords, "minimum")
	}
	if high := s.node.Schema.Maximum; high == nil || *high > largest {
		markers = append(markers, Validation+"Maximum=9e18")
		keywords = append(keywords, "maximum")
	}
	return s.Removing(s.Markers(markers...), keywords...)
}

// Retype returns the remedy for a schema that admits another JSON type than Go reads.
func (s Site) Retype(jsonType string) report.Remedy {
	return s.Removing(s.Markers(Validation+"Type="+jsonType), "type")
}

// Rewrite returns the remedy that replaces the text of a CEL rule, and keeps the rest of it.
func (s Site) Rewrite(rule apiextv1.ValidationRule, text string) report.Remedy {
	marker := Validation + "XValidation:rule=" + Argument(text)
	keep := func(name, value string) {
		if value != "" {
			marker += fmt.Sprintf(",%s=%q", name, value)
		}
	}
	keep("message", rule.Message)
	keep("messageExpression", rule.MessageExpression)
	keep("reason", string(ptr.Deref(rule.Reason, "")))
	keep("fieldPath", rule.FieldPath)
	if ptr.Deref(rule.OptionalOldSelf, false) {
		marker += ",optionalOldSelf=true"
	}
	return s.Replace(model.Setting{Rule: rule.Rule}, marker)
}
