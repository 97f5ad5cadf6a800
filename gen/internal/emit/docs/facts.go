package docs

import (
	"cmp"
	"strconv"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// maxInline is the longest pattern or rule that helps a reader. The CRD has the others.
const maxInline = 200

// description puts a field's deprecation first, where a reader cannot miss it.
func description(n *model.Node) string {
	for note := range model.Markers[marker.Deprecation](n) {
		rest := prose(marker.WithoutDeprecation(n.Comment()))
		return strings.TrimSpace(strings.TrimSpace("**Deprecated:** "+prose(string(note))) + "\n\n" + rest)
	}
	return prose(n.Comment())
}

func fieldFacts(n *model.Node) []string {
	s := n.Schema
	summary := "Type: " + typeOf(n)
	if n.Required {
		summary += ", required"
	}
	facts := []string{summary}
	if s.Default != nil {
		facts = append(facts, "Default: "+code(string(s.Default.Raw)))
	}
	if s.XListType != nil && *s.XListType == "set" {
		facts = append(facts, "No item may repeat.")
	}
	if len(s.XListMapKeys) > 0 {
		facts = append(facts, "Items are unique by "+codes(s.XListMapKeys)+".")
	}
	return append(facts, bounds(s)...)
}

func typeOf(n *model.Node) string {
	switch s := n.Schema; {
	case s.XIntOrString:
		return "integer or string"
	case n.IsList() && n.Elem != nil:
		return "list of " + typeOf(n.Elem)
	case n.IsMap():
		return "map of " + typeOf(n.Elem)
	case s.Format != "":
		return s.Type + " (" + plain(s.Format) + ")"
	default:
		return cmp.Or(s.Type, "any JSON")
	}
}

func bounds(s *apiextv1.JSONSchemaProps) []string {
	var facts []string
	add := func(label string, limits ...string) {
		if joined := strings.Trim(strings.Join(limits, ", "), ", "); joined != "" {
			facts = append(facts, label+": "+joined)
		}
	}
	lower, upper := "at least ", "at most "
	if s.ExclusiveMinimum {
		lower = "above "
	}
	if s.ExclusiveMaximum {
		upper = "below "
	}
	add("Value", limit(lower, s.Minimum), limit(upper, s.Maximum))
	add("Multiple of", limit("", s.MultipleOf))
	add("Length", limit("at least ", s.MinLength), limit("at most ", s.MaxLength))
	add("Items", limit("at least ", s.MinItems), limit("at most ", s.MaxItems))
	add("Entries", limit("at least ", s.MinProperties), limit("at most ", s.MaxProperties))
	var members []string
	for _, e := range s.Enum {
		members = append(members, string(e.Raw))
	}
	add("One of", codes(members))
	if len(s.Pattern) > maxInline {
		add("Pattern", "a long one, which the CRD has")
	} else if s.Pattern != "" {
		add("Pattern", code(s.Pattern))
	}
	for i := range s.AllOf {
		facts = append(facts, bounds(&s.AllOf[i])...)
	}
	return facts
}

func limit[T int64 | float64](words string, bound *T) string {
	if bound == nil {
		return ""
	}
	return words + strconv.FormatFloat(float64(*bound), 'f', -1, 64)
}

func rules(n *model.Node) []string {
	var facts []string
	for _, r := range n.Schema.XValidations {
		fact := "Rule"
		if r.FieldPath != "" {
			fact += " for " + code(strings.TrimPrefix(r.FieldPath, "."))
		}
		fact += ": " + plain(r.Message)
		rule := strings.Join(strings.Fields(r.Rule), " ")
		if r.Message == "" {
			fact += code(rule)
		} else if len(rule) <= maxInline {
			fact += " (" + code(rule) + ")"
		}
		facts = append(facts, fact)
	}
	return facts
}

func examples(n *model.Node) []string {
	var facts []string
	for e := range model.Markers[marker.Admit](n) {
		facts = append(facts, "Admitted: "+example(e.Old, e.Value))
	}
	for e := range model.Markers[marker.Refuse](n) {
		facts = append(facts, "Refused: "+example(e.Old, e.Value)+", with "+code(e.Message))
	}
	return facts
}

func example(old *string, value string) string {
	if old != nil {
		return "a change from " + code(*old) + " to " + code(value)
	}
	return code(value)
}
