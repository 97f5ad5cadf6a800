package model

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// The texts of an integer guard. Both are true of every value that CEL can read,
// and CEL cannot read a number with a decimal point where an integer belongs.
const (
	// ReadAll makes CEL read the value and everything below it.
	ReadAll = "self == self"
	// ReadIntOrString is for an int-or-string, on which ReadAll is priced as if the value filled the request.
	ReadIntOrString = "self != false"
)

// Guards close the gaps in the apiserver's check of a value's type. They only
// make the node's type mean what it says, so they are kept out of Node.Schema,
// where they would be taken for bounds and rules. Kind.CRD has them.
type Guards struct {
	// NoList refuses a list, which the server admits for any type but a number once there is a format.
	// The CRD spells it minItems: 1, maxItems: 0.
	NoList bool
	// NoString refuses a string, which the server admits in the same places.
	// The CRD spells it minLength: 1, maxLength: 0.
	NoString bool
	// Integers refuses a number such as 30.000000000000004 for any integer at or below the node.
	Integers *apiextv1.ValidationRule
	// NoRoom is set if Integers was left out, because the CRD would not have installed with it.
	NoRoom bool
}

// HoldsInteger reports whether n's own value is an integer or an int-or-string.
func (n *Node) HoldsInteger() bool { return n.Schema.Type == "integer" || n.Schema.XIntOrString }

// AllRules returns the rules of n's schema, and then its integer guard.
func (n *Node) AllRules() apiextv1.ValidationRules {
	if n.Guards.Integers == nil {
		return n.Schema.XValidations
	}
	return append(slices.Clip(n.Schema.XValidations), *n.Guards.Integers)
}

// GuardedSchema returns the schema of n as a CRD has it, with the guards of every node below.
func (n *Node) GuardedSchema() *apiextv1.JSONSchemaProps { return n.Rewrite((*Node).AddGuards) }

// AddGuards puts the guards of n itself into s, a copy of its schema.
func (n *Node) AddGuards(s *apiextv1.JSONSchemaProps) {
	if n.Guards.Integers != nil {
		s.XValidations = append(slices.Clip(s.XValidations), *n.Guards.Integers)
	}
	if n.Guards.NoList {
		s.MinItems, s.MaxItems = new(int64(1)), new(int64(0))
	}
	if n.Guards.NoString {
		s.MinLength, s.MaxLength = new(int64(1)), new(int64(0))
	}
}

// takeGuards removes the guards from s itself, and returns them.
func takeGuards(s *apiextv1.JSONSchemaProps) Guards {
	admitsNone := func(least, most *int64) bool { return least != nil && most != nil && *least == 1 && *most == 0 }
	var guards Guards
	if s.Type != "" && s.Type != "array" && admitsNone(s.MinItems, s.MaxItems) {
		guards.NoList = true
		s.MinItems, s.MaxItems = nil, nil
	}
	if s.Type != "" && s.Type != "string" && admitsNone(s.MinLength, s.MaxLength) {
		guards.NoString = true
		s.MinLength, s.MaxLength = nil, nil
	}
	at := slices.IndexFunc(s.XValidations, func(r apiextv1.ValidationRule) bool {
		return r.Rule == ReadAll || s.XIntOrString && r.Rule == ReadIntOrString
	})
	if at >= 0 {
		guards.Integers = new(s.XValidations[at])
		// Concat returns nil for no rules, as in a schema that never had one.
		s.XValidations = slices.Concat(s.XValidations[:at], s.XValidations[at+1:])
	}
	return guards
}
