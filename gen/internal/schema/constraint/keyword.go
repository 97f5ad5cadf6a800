package constraint

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Schema is the schema of one node.
type Schema = apiextv1.JSONSchemaProps

// Keyword is the kind of a constraint: its name in a schema, but for Rule.
type Keyword string

// The keywords.
const (
	Type          Keyword = "type"
	Required      Keyword = "required"
	Default       Keyword = "default"
	Nullable      Keyword = "nullable"
	Enum          Keyword = "enum"
	Format        Keyword = "format"
	Minimum       Keyword = "minimum"
	Maximum       Keyword = "maximum"
	MultipleOf    Keyword = "multipleOf"
	MinLength     Keyword = "minLength"
	MaxLength     Keyword = "maxLength"
	MinItems      Keyword = "minItems"
	MaxItems      Keyword = "maxItems"
	MinProperties Keyword = "minProperties"
	MaxProperties Keyword = "maxProperties"
	ListType      Keyword = "x-kubernetes-list-type"
	Pattern       Keyword = "pattern"
	OneOf         Keyword = "oneOf"
	Not           Keyword = "not"
	AnyOf         Keyword = "anyOf"
	// AllOf is what an entry of allOf says beyond the keywords above: about fields, about items,
	// or in an allOf of its own.
	AllOf Keyword = "allOf"
	Rule  Keyword = "rule"
)

// field says where a schema holds a keyword.
type field struct {
	keyword Keyword
	// copy sets the keyword, with those that qualify it, in one schema as another has it.
	copy func(to, from *Schema)
}

// fields has each keyword that can stand in an entry of allOf as well as in a node's own schema.
var fields = []field{
	{Default, func(to, from *Schema) { to.Default = from.Default }},
	{Nullable, func(to, from *Schema) { to.Nullable = from.Nullable }},
	{Enum, func(to, from *Schema) { to.Enum = nilIfEmpty(from.Enum) }},
	{Format, func(to, from *Schema) { to.Format = from.Format }},
	{Minimum, func(to, from *Schema) {
		to.Minimum = from.Minimum
		to.ExclusiveMinimum = from.ExclusiveMinimum && from.Minimum != nil
	}},
	{Maximum, func(to, from *Schema) {
		to.Maximum = from.Maximum
		to.ExclusiveMaximum = from.ExclusiveMaximum && from.Maximum != nil
	}},
	{MultipleOf, func(to, from *Schema) { to.MultipleOf = from.MultipleOf }},
	{MinLength, func(to, from *Schema) { to.MinLength = from.MinLength }},
	{MaxLength, func(to, from *Schema) { to.MaxLength = from.MaxLength }},
	{MinItems, func(to, from *Schema) { to.MinItems = from.MinItems }},
	{MaxItems, func(to, from *Schema) { to.MaxItems = from.MaxItems }},
	{MinProperties, func(to, from *Schema) { to.MinProperties = from.MinProperties }},
	{MaxProperties, func(to, from *Schema) { to.MaxProperties = from.MaxProperties }},
	{ListType, func(to, from *Schema) {
		to.XListType = from.XListType
		to.XListMapKeys = from.XListMapKeys
	}},
	{Pattern, func(to, from *Schema) { to.Pattern = from.Pattern }},
	{OneOf, func(to, from *Schema) { to.OneOf = nilIfEmpty(from.OneOf) }},
	{Not, func(to, from *Schema) { to.Not = from.Not }},
	{AnyOf, func(to, from *Schema) { to.AnyOf = nilIfEmpty(from.AnyOf) }},
	{AllOf, func(to, from *Schema) {
		to.Required = nilIfEmpty(from.Required)
		to.Properties = from.Properties
		to.Items = from.Items
		to.AllOf = nilIfEmpty(from.AllOf)
	}},
}

func nilIfEmpty[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// copy does nothing for Type, Required and Rule, which are not among the fields.
func (k Keyword) copy(to, from *Schema) {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.keyword == k }); i >= 0 {
		fields[i].copy(to, from)
	}
}
