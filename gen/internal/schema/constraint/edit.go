package constraint

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// In this file, s is the schema of the constraint's node, or an Editable copy of it.

// Editable copies as much of s as Drop, SetSize and SetBound change, or an edit through In or RuleIn.
func Editable(s *Schema) *Schema {
	out := *s
	out.AllOf = slices.Clone(s.AllOf)
	out.XValidations = slices.Clone(s.XValidations)
	return &out
}

// In returns the part of s that has the keyword: s itself, or an entry of its allOf.
func (c Constraint) In(s *Schema) *Schema {
	if c.InAllOf() {
		return &s.AllOf[c.entry-1]
	}
	return s
}

// RuleIn returns the rule in s, for a constraint that is one.
func (c Constraint) RuleIn(s *Schema) *apiextv1.ValidationRule { return &s.XValidations[c.rule] }

// Alone returns a schema with nothing but the constraint, as s has it. For Type and Required it is empty.
func (c Constraint) Alone(s *Schema) *Schema {
	only := &Schema{}
	c.Keyword.copy(only, c.In(s))
	switch c.Keyword {
	case Rule:
		return &Schema{XValidations: apiextv1.ValidationRules{*c.RuleIn(s)}}
	case AllOf:
		return &Schema{AllOf: []Schema{*only}}
	default:
		return only
	}
}

// Others returns the node's schema without the constraint.
func (c Constraint) Others() *Schema {
	s := Editable(c.Node.Schema)
	c.Drop(s)
	return s
}

// Drop takes the constraint out of s. A rule gives way to one that always holds, so that the others keep their places.
func (c Constraint) Drop(s *Schema) {
	if c.Keyword == Rule {
		*c.RuleIn(s) = apiextv1.ValidationRule{Rule: "true"}
	}
	c.Keyword.copy(c.In(s), &Schema{})
}

// SetSize changes a bound on a length or a count in s.
func (c Constraint) SetSize(s *Schema, size int64) {
	c.Keyword.copy(c.In(s), &Schema{
		MinLength: &size, MinItems: &size, MinProperties: &size,
		MaxLength: &size, MaxItems: &size, MaxProperties: &size,
	})
}

// SetBound changes a minimum or a maximum in s.
func (c Constraint) SetBound(s *Schema, limit float64, exclusive bool) {
	c.Keyword.copy(c.In(s), &Schema{
		Minimum: &limit, ExclusiveMinimum: exclusive,
		Maximum: &limit, ExclusiveMaximum: exclusive,
	})
}
