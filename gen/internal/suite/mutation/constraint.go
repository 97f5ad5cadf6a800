package mutation

import (
	"go/token"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Schema is the schema of one node.
type Schema = apiextv1.JSONSchemaProps

// Keyword is the kind of a constraint: its name in a schema, but for Rule.
type Keyword string

// The constraints that get cases and mutants.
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
	Rule          Keyword = "rule"
)

// keyword says how to find one keyword in a schema, and how to copy it to another.
type keyword struct {
	name Keyword
	// applies leaves out what a schema can say to no effect, such as minLength: 0.
	applies func(s *Schema) bool
	copy    func(to, from *Schema)
}

func positive(bound *int64) bool { return bound != nil && *bound > 0 }

var keywords = []keyword{
	{Default, func(s *Schema) bool { return s.Default != nil }, func(to, from *Schema) { to.Default = from.Default }},
	{Nullable, func(s *Schema) bool { return s.Nullable }, func(to, from *Schema) { to.Nullable = from.Nullable }},
	{Enum, func(s *Schema) bool { return len(s.Enum) > 0 }, func(to, from *Schema) { to.Enum = from.Enum }},
	{Format, checksFormat, func(to, from *Schema) { to.Format = from.Format }},
	{Minimum, func(s *Schema) bool { return s.Minimum != nil }, func(to, from *Schema) {
		to.Minimum, to.ExclusiveMinimum = from.Minimum, from.ExclusiveMinimum
	}},
	{Maximum, func(s *Schema) bool { return s.Maximum != nil }, func(to, from *Schema) {
		to.Maximum, to.ExclusiveMaximum = from.Maximum, from.ExclusiveMaximum
	}},
	{MultipleOf, func(s *Schema) bool { return s.MultipleOf != nil }, func(to, from *Schema) { to.MultipleOf = from.MultipleOf }},
	{MinLength, func(s *Schema) bool { return positive(s.MinLength) }, func(to, from *Schema) { to.MinLength = from.MinLength }},
	{MaxLength, func(s *Schema) bool { return s.MaxLength != nil }, func(to, from *Schema) { to.MaxLength = from.MaxLength }},
	{MinItems, func(s *Schema) bool { return positive(s.MinItems) }, func(to, from *Schema) { to.MinItems = from.MinItems }},
	{MaxItems, func(s *Schema) bool { return s.MaxItems != nil }, func(to, from *Schema) { to.MaxItems = from.MaxItems }},
	{MinProperties, func(s *Schema) bool { return positive(s.MinProperties) }, func(to, from *Schema) { to.MinProperties = from.MinProperties }},
	{MaxProperties, func(s *Schema) bool { return s.MaxProperties != nil }, func(to, from *Schema) { to.MaxProperties = from.MaxProperties }},
	{ListType, func(s *Schema) bool { return s.XListType != nil && *s.XListType != "atomic" }, func(to, from *Schema) {
		to.XListType, to.XListMapKeys = from.XListType, from.XListMapKeys
	}},
	{Pattern, func(s *Schema) bool { return s.Pattern != "" }, func(to, from *Schema) { to.Pattern = from.Pattern }},
}

// checksFormat reports whether every supported apiserver checks the format. Those of
// numbers are checked only from Kubernetes 1.36, so a case for one would not hold on all.
func checksFormat(s *Schema) bool {
	if s.Format == "" || s.Format == "password" || s.Type != "string" {
		return false
	}
	known := &spec.Schema{SchemaProps: spec.SchemaProps{Format: s.Format}}
	return len(validation.GetUnrecognizedFormats(known, version.MustParseGeneric(release.Oldest.String()))) == 0
}

// Constraint is one thing that the schema of a node demands.
type Constraint struct {
	Node    *model.Node
	Keyword Keyword
	// index is that of a rule, or one more than that of the allOf entry with the keyword.
	index int
}

// Constraints lists the constraints of n. The root's apiVersion, kind and metadata are the server's own affair.
func Constraints(n *model.Node) (all []Constraint) {
	if len(n.Path) == 1 && slices.Contains([]string{"apiVersion", "kind", "metadata"}, n.Name) {
		return nil
	}
	if n.Parent != nil && n.Path[0] != "metadata" {
		if n.Schema.Type != "" || n.Schema.XIntOrString {
			all = append(all, Constraint{Node: n, Keyword: Type})
		}
		if n.Required {
			all = append(all, Constraint{Node: n, Keyword: Required})
		}
	}
	for _, k := range keywords {
		for part := range 1 + len(n.Schema.AllOf) {
			if c := (Constraint{n, k.name, part}); k.applies(c.Holder()) {
				all = append(all, c)
			}
		}
	}
	for i := range n.Schema.XValidations {
		all = append(all, Constraint{n, Rule, i})
	}
	return all
}

// Holder returns the schema that has the keyword: the node's, or an entry of its allOf.
func (c Constraint) Holder() *Schema { return c.in(c.Node.Schema) }

func (c Constraint) in(s *Schema) *Schema {
	if c.Keyword == Rule || c.index == 0 {
		return s
	}
	return &s.AllOf[c.index-1]
}

// Rule returns the rule of a constraint that is one.
func (c Constraint) Rule() apiextv1.ValidationRule { return c.Node.Schema.XValidations[c.index] }

// Pos returns the marker behind the constraint, or else the field.
func (c Constraint) Pos() token.Position {
	switch {
	case c.Keyword == Rule:
		return c.Node.PosOf(c.Rule().Rule)
	case c.index > 0:
		return c.Node.PosOf("allOf")
	}
	return c.Node.PosOf(string(c.Keyword))
}

// Size returns the bound of a constraint on a length or a count, or nil for any other.
func (c Constraint) Size() *int64 {
	if bound := c.size(c.Node.Schema); bound != nil {
		return *bound
	}
	return nil
}

func (c Constraint) size(s *Schema) **int64 {
	h := c.in(s)
	return map[Keyword]**int64{
		MinLength: &h.MinLength, MaxLength: &h.MaxLength, MinItems: &h.MinItems, MaxItems: &h.MaxItems,
		MinProperties: &h.MinProperties, MaxProperties: &h.MaxProperties,
	}[c.Keyword]
}

// Lower reports whether the constraint is a bound from below.
func (c Constraint) Lower() bool {
	return slices.Contains([]Keyword{Minimum, MinLength, MinItems, MinProperties}, c.Keyword)
}

// Others returns the node's schema without the constraint.
func (c Constraint) Others() *Schema {
	s := editable(c.Node.Schema)
	c.drop(s)
	return s
}

// drop leaves a rule's place to one that always holds, so that indexes keep their meaning.
func (c Constraint) drop(s *Schema) {
	if c.Keyword == Rule {
		s.XValidations[c.index] = apiextv1.ValidationRule{Rule: "true"}
	}
	c.copy(c.in(s), &Schema{})
}

// Alone returns a schema with nothing but the constraint, as s has it.
func (c Constraint) Alone(s *Schema) *Schema {
	only := &Schema{}
	if c.Keyword == Rule {
		only.XValidations = s.XValidations[c.index : c.index+1]
	}
	c.copy(only, c.in(s))
	return only
}

func (c Constraint) copy(to, from *Schema) {
	if i := slices.IndexFunc(keywords, func(k keyword) bool { return k.name == c.Keyword }); i >= 0 {
		keywords[i].copy(to, from)
	}
}

// editable copies as much of s as a mutant may change.
func editable(s *Schema) *Schema {
	out := *s
	out.AllOf, out.XValidations = slices.Clone(s.AllOf), slices.Clone(s.XValidations)
	return &out
}
