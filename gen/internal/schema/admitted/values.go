package admitted

import (
	"math"
	"regexp"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Values has at least every value that the apiserver admits at a node, but for its strays: see Source.Strays.
// Values are raw JSON, as in package admit.
type Values struct {
	Strings Strings
	// Integers has the numbers that the server decodes as int64, and Floats the others.
	Integers, Floats               constraint.Interval
	Booleans, Lists, Objects, Null bool
	// ButForPattern has the strings that all constraints but the pattern admit. It is nil if there
	// are no others. Those are often the same on many fields, and enough for a proof.
	ButForPattern *automata.Language

	// The fields from here on help to choose candidates, and take no part in a proof.

	Default any
	Enum    []any
	// Step is a whole number that every integer is a multiple of.
	Step float64
	// AsWritten has the branches of the author's own pattern among its shortest members.
	AsWritten *automata.Language
	// Spelt has matches of the patterns in the schema and its rules, where Strings is too large for an automaton.
	Spelt []any

	// patterns are those that every string must match, where Strings is too large to say so.
	patterns []*regexp.Regexp
}

// Values reads the schema and the rules.
func (s Source) Values() Values {
	schema := &s.schema
	mayBe := func(name string) bool { return schema.Type == name || schema.Type == "" && !schema.XIntOrString }
	v := Values{
		Strings:  s.strings(),
		Booleans: mayBe("boolean"), Lists: mayBe("array"), Objects: mayBe("object"), Null: schema.Nullable,
		Step: 1,
	}
	v.Integers, v.Floats = s.Numbers()
	if m := schema.MultipleOf; m != nil && *m >= 1 && *m == math.Trunc(*m) {
		v.Step = *m
	}
	if schema.Default != nil {
		v.Default = model.Decode(*schema.Default)
	}
	for _, member := range schema.Enum {
		v.Enum = append(v.Enum, model.Decode(member))
	}
	v.AsWritten = v.Strings.Upper
	if schema.Pattern != "" {
		v.readPattern(*schema)
	}
	if v.Strings.TooLarge {
		v.spell(schema)
	}
	return v
}

// readPattern keeps the pattern and the other constraints apart.
func (v *Values) readPattern(schema apiextv1.JSONSchemaProps) {
	own, err := automata.Regexp(schema.Pattern)
	if err != nil {
		return
	}
	v.AsWritten = own
	if len(schema.AllOf)+len(schema.XValidations) > 0 {
		schema.Pattern = ""
		v.ButForPattern = StringsOf(&schema).Upper
	}
}

// spell falls back on the patterns' syntax, for want of an automaton.
func (v *Values) spell(schema *apiextv1.JSONSchemaProps) {
	var patterns []string
	for _, s := range append([]apiextv1.JSONSchemaProps{*schema}, schema.AllOf...) {
		re, err := regexp.Compile(s.Pattern)
		if err == nil && s.Pattern != "" {
			v.patterns = append(v.patterns, re)
			patterns = append(patterns, s.Pattern)
		}
	}
	for _, rule := range schema.XValidations {
		patterns = append(patterns, celexpr.Patterns(rule.Rule)...)
	}
	for _, pattern := range patterns {
		for _, match := range automata.Spell(pattern, 200) {
			v.Spelt = append(v.Spelt, match)
		}
	}
}

// MayAdmit reports whether value is not known to be refused.
func (v Values) MayAdmit(value any) bool {
	switch value := value.(type) {
	case nil:
		return v.Null
	case string:
		misses := func(re *regexp.Regexp) bool { return !re.MatchString(value) }
		return v.Strings.Upper.Contains(value) && !slices.ContainsFunc(v.patterns, misses)
	case int64:
		return v.Integers.Has(float64(value))
	case float64:
		return v.Floats.Has(value)
	case bool:
		return v.Booleans
	case []any:
		return v.Lists
	}
	return v.Objects
}

// Surely reports whether value is a string that the node's own schema is known to admit.
func (v Values) Surely(value any) bool {
	text, ok := value.(string)
	return ok && v.Strings.Lower.Contains(text)
}

// OnlyStrings returns the values of a node that admits these strings and nothing else.
func OnlyStrings(s Strings) Values {
	return Values{Strings: s, Integers: constraint.NoNumber, Floats: constraint.NoNumber, Step: 1, AsWritten: s.Upper}
}
