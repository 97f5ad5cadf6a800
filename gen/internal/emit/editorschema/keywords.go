package editorschema

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// keywords translates those of in that hold no schema.
func keywords(in *apiextv1.JSONSchemaProps) *schema {
	s := &schema{
		Enum: in.Enum, Minimum: in.Minimum, Maximum: in.Maximum, MultipleOf: in.MultipleOf,
		MinLength: in.MinLength, MaxLength: in.MaxLength, Pattern: forEditors(in.Pattern),
		MinItems: in.MinItems, MaxItems: in.MaxItems,
		Required: in.Required, MinProperties: in.MinProperties, MaxProperties: in.MaxProperties,
	}
	if in.Type != "" {
		s.Type = []string{in.Type}
	}
	if in.ExclusiveMinimum {
		s.Minimum, s.ExclusiveMinimum = nil, in.Minimum
	}
	if in.ExclusiveMaximum {
		s.Maximum, s.ExclusiveMaximum = nil, in.Maximum
	}
	// JSON Schema has formats of the same names, but they admit other strings than the server's.
	if pattern := admitted.FormatPattern(in.Format); pattern != "" {
		s.AllOf = []*schema{{Pattern: forEditors(pattern), ErrorMessage: "must be of format " + in.Format}}
	}
	return s
}

// forEditors returns "" for a pattern that does not parse, which the install rule has reported.
func forEditors(pattern string) string {
	rewritten, _ := automata.ECMAScript(pattern)
	return rewritten
}

// addCombinations adds allOf, anyOf, oneOf and not, which the server does not apply to a null.
func addCombinations(s *schema, in *apiextv1.JSONSchemaProps) {
	combined := combinations(in)
	if in.XIntOrString {
		combined.AnyOf = nil // It only repeats the two types.
	}
	if len(combined.AllOf)+len(combined.AnyOf)+len(combined.OneOf) > 0 || combined.Not != nil {
		s.AllOf = append(s.AllOf, &schema{If: &schema{Not: &schema{Type: []string{"null"}}}, Then: combined})
	}
}

func combinations(in *apiextv1.JSONSchemaProps) *schema {
	s := &schema{AllOf: branches(in.AllOf), AnyOf: branches(in.AnyOf), OneOf: branches(in.OneOf)}
	if in.Not != nil {
		s.Not = branch(*in.Not)
	}
	return s
}

func branches(in []apiextv1.JSONSchemaProps) (all []*schema) {
	for _, part := range in {
		all = append(all, branch(part))
	}
	return all
}

// branch translates a schema inside a combination, which only constrains and declares nothing.
func branch(in apiextv1.JSONSchemaProps) *schema {
	s, combined := keywords(&in), combinations(&in)
	s.AllOf = append(s.AllOf, combined.AllOf...)
	s.AnyOf, s.OneOf, s.Not = combined.AnyOf, combined.OneOf, combined.Not
	s.Properties = map[string]*schema{}
	for name, field := range in.Properties {
		s.Properties[name] = branch(field)
	}
	if in.Items != nil && in.Items.Schema != nil {
		s.Items = branch(*in.Items.Schema)
	}
	return s
}
