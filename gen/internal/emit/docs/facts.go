package docs

import (
	"math"
	"slices"
	"strconv"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// maxInline is the longest pattern or rule that helps a reader. The CRD has the others.
const maxInline = 200

// factsOf returns what the schema and the examples demand of the value of n itself.
func (s *source) factsOf(n *model.Node) (facts []string) {
	schema := *n.Schema
	if schema.XListType != nil && *schema.XListType == "set" {
		facts = append(facts, "No item may repeat.")
	}
	if len(schema.XListMapKeys) > 0 {
		facts = append(facts, "Items are unique by "+codes(schema.XListMapKeys)+".")
	}
	// The type says as much as the bounds that hardening gives an int32.
	if schema.Format == "int32" && ptr.Deref(schema.Minimum, 0) == math.MinInt32 {
		schema.Minimum = nil
	}
	if schema.Format == "int32" && ptr.Deref(schema.Maximum, 0) == math.MaxInt32 {
		schema.Maximum = nil
	}
	// The reference of a type such as Quantity explains its syntax better than the patterns do.
	_, isMarked := n.Origin(model.Setting{Keyword: "pattern"})
	if named := namedType(n); named != nil && !isMarked && s.referenceOf(named) != "" {
		schema.Pattern = ""
		schema.AllOf = slices.Clone(schema.AllOf)
		for i := range schema.AllOf {
			schema.AllOf[i].Pattern = ""
		}
	}
	return slices.Concat(facts, bounds(&schema), rules(n), examples(n))
}

// enumLabel starts the fact that lists the members of an enum.
const enumLabel = "One of"

func listsMembers(fact string) bool { return strings.HasPrefix(fact, enumLabel) }

func bounds(s *apiextv1.JSONSchemaProps) []string {
	var facts []string
	add := func(label string, limits ...string) {
		if joined := strings.Trim(strings.Join(limits, ", "), ", "); joined != "" {
			facts = append(facts, label+": "+joined)
		}
	}
	lower, upper := "Minimum", "Maximum"
	if s.ExclusiveMinimum {
		lower = "Above"
	}
	if s.ExclusiveMaximum {
		upper = "Below"
	}
	add(lower, limit("", s.Minimum))
	add(upper, limit("", s.Maximum))
	add("Multiple of", limit("", s.MultipleOf))
	add("Length", limit("at least ", s.MinLength), limit("at most ", s.MaxLength))
	add("Items", limit("at least ", s.MinItems), limit("at most ", s.MaxItems))
	add("Entries", limit("at least ", s.MinProperties), limit("at most ", s.MaxProperties))
	var members []string
	for _, e := range s.Enum {
		members = append(members, string(e.Raw))
	}
	add(enumLabel, codes(members))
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
