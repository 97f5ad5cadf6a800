package automata

import (
	"encoding/json"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Strings is what is known about the strings that a schema or a rule admits.
type Strings struct {
	// Upper has every admitted string, and Lower only admitted ones.
	Upper, Lower *Language
	// Exact reports that the two are the same.
	Exact bool
	// TooLarge reports that a constraint was left out because it needs more than MaxStates.
	TooLarge bool
}

// Exactly returns the knowledge that l is just what is admitted.
func Exactly(l *Language) Strings { return Strings{Upper: l, Lower: l, Exact: true} }

func unknown() Strings { return Strings{Upper: All(), Lower: None()} }

func known(l *Language, err error) Strings {
	if err != nil {
		return Strings{Upper: All(), Lower: None(), TooLarge: errors.Is(err, ErrTooLarge)}
	}
	return Exactly(l)
}

func constant(truth bool) Strings {
	if truth {
		return Exactly(All())
	}
	return Exactly(None())
}

// And returns what is known about the strings that both s and other admit.
func (s Strings) And(other Strings) Strings { return s.merge(other, opAnd, s.Upper, None()) }

func (s Strings) or(other Strings) Strings { return s.merge(other, opOr, All(), s.Lower) }

func (s Strings) not() Strings {
	out := Strings{Upper: s.Lower.Complement(), Exact: s.Exact, TooLarge: s.TooLarge}
	if out.Lower = out.Upper; !s.Exact {
		out.Lower = s.Upper.Complement()
	}
	return out
}

// merge applies op to both bounds. One that grows too large gives way to the looser one supplied.
func (s Strings) merge(other Strings, op operator, looseUpper, looseLower *Language) Strings {
	out := Strings{Exact: s.Exact && other.Exact, TooLarge: s.TooLarge || other.TooLarge}
	bound := func(a, b, loose *Language) *Language {
		l, err := a.combine(b, op)
		if err != nil {
			out.Exact, out.TooLarge = false, true
			return loose
		}
		return l
	}
	out.Upper = bound(s.Upper, other.Upper, looseUpper)
	if out.Lower = out.Upper; !out.Exact {
		out.Lower = bound(s.Lower, other.Lower, looseLower)
		// What was not understood may not matter, as in a branch that no string takes.
		out.Exact, _ = out.Upper.SubsetOf(out.Lower)
	}
	return out
}

// OfSchema returns the strings that schema admits when an object is created. It reads type,
// pattern, enum, the lengths, format, allOf, anyOf, oneOf, not, and the rules that OfRule reads.
func OfSchema(schema *apiextensionsv1.JSONSchemaProps) Strings {
	if schema.Type != "" && schema.Type != "string" {
		return constant(false)
	}
	s := ofKeywords(schema)
	for i := range schema.AllOf {
		s = s.And(OfSchema(&schema.AllOf[i]))
	}
	if len(schema.AnyOf) > 0 {
		some := constant(false)
		for i := range schema.AnyOf {
			some = some.or(OfSchema(&schema.AnyOf[i]))
		}
		s = s.And(some)
	}
	if len(schema.OneOf) > 0 {
		none, one := constant(true), constant(false)
		for i := range schema.OneOf {
			branch := OfSchema(&schema.OneOf[i])
			none, one = none.And(branch.not()), one.And(branch.not()).or(none.And(branch))
		}
		s = s.And(one)
	}
	if schema.Not != nil {
		s = s.And(OfSchema(schema.Not).not())
	}
	for _, rule := range schema.XValidations {
		s = s.And(ofValidation(rule, func(text string) Strings {
			if !IsCELString(schema.Format) {
				return unknown()
			}
			return OfRule(text)
		}))
	}
	return s
}

// OfElements returns what the rules of a list say about each string item, or those of a map about
// each key, by way of self.all(x, ...). It leaves out the item's own schema.
func OfElements(schema *apiextensionsv1.JSONSchemaProps) Strings {
	if schema.Items != nil && schema.Items.Schema != nil && !IsCELString(schema.Items.Schema.Format) {
		return unknown()
	}
	s := constant(true)
	for _, rule := range schema.XValidations {
		s = s.And(ofValidation(rule, ofEach))
	}
	return s
}

func ofValidation(rule apiextensionsv1.ValidationRule, read func(string) Strings) Strings {
	runsOnCreate := rule.OptionalOldSelf != nil && *rule.OptionalOldSelf
	if !runsOnCreate && ReadsOldSelf(rule.Rule) {
		return constant(true)
	}
	return read(rule.Rule)
}

func ofKeywords(schema *apiextensionsv1.JSONSchemaProps) Strings {
	shortest, longest := 0, Unbounded
	if schema.MinLength != nil {
		shortest = int(*schema.MinLength)
	}
	if schema.MaxLength != nil {
		longest = int(*schema.MaxLength)
	}
	s := Exactly(Length(shortest, longest))
	if len(schema.Enum) > 0 {
		var members []string
		for _, value := range schema.Enum {
			var member *string
			if json.Unmarshal(value.Raw, &member) == nil && member != nil {
				members = append(members, *member)
			}
		}
		s = s.And(known(Literals(members...)))
	}
	if schema.Pattern != "" {
		s = s.And(known(Regexp(schema.Pattern)))
	}
	return s.And(OfFormat(schema.Format))
}
