package admitted

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// StringsOf returns the strings that a schema admits when an object is created. It reads type,
// pattern, enum, the lengths, format, allOf, anyOf, oneOf, not, and the rules that StringsOfRule reads.
func StringsOf(schema *apiextv1.JSONSchemaProps) Strings {
	if schema.Type != "" && schema.Type != "string" {
		return noString()
	}
	s := stringsOfKeywords(schema)
	for i := range schema.AllOf {
		s = s.And(StringsOf(&schema.AllOf[i]))
	}
	if len(schema.AnyOf) > 0 {
		some := noString()
		for i := range schema.AnyOf {
			some = some.or(StringsOf(&schema.AnyOf[i]))
		}
		s = s.And(some)
	}
	if len(schema.OneOf) > 0 {
		s = s.And(exactlyOne(schema.OneOf))
	}
	if schema.Not != nil {
		s = s.And(StringsOf(schema.Not).not())
	}
	for _, rule := range rulesOnCreate(schema) {
		if celexpr.SeesString(schema.Format) {
			s = s.And(StringsOfRule(rule))
		} else {
			s = s.And(unknown())
		}
	}
	return s
}

func stringsOfKeywords(schema *apiextv1.JSONSchemaProps) Strings {
	shortest := int(ptr.Deref(schema.MinLength, 0))
	longest := int(ptr.Deref(schema.MaxLength, automata.Unbounded))
	s := Exactly(automata.Length(shortest, longest))
	if len(schema.Enum) > 0 {
		var members []string
		for _, member := range schema.Enum {
			if text, ok := model.Decode(member).(string); ok {
				members = append(members, text)
			}
		}
		s = s.And(exactlyIfBuilt(automata.Literals(members...)))
	}
	if schema.Pattern != "" {
		s = s.And(exactlyIfBuilt(automata.Regexp(schema.Pattern)))
	}
	return s.And(stringsOfFormat(schema.Format))
}

func exactlyOne(branches []apiextv1.JSONSchemaProps) Strings {
	// These are the strings that none, and just one, of the branches so far admit.
	none, one := allStrings(), noString()
	for i := range branches {
		branch := StringsOf(&branches[i])
		one = one.And(branch.not()).or(none.And(branch))
		none = none.And(branch.not())
	}
	return one
}

// rulesOnCreate leaves out the rules that the server runs only on an update.
func rulesOnCreate(schema *apiextv1.JSONSchemaProps) (rules []string) {
	for _, rule := range schema.XValidations {
		if ptr.Deref(rule.OptionalOldSelf, false) || !celexpr.IsTransition(rule.Rule) {
			rules = append(rules, rule.Rule)
		}
	}
	return rules
}

// ElementsOf returns what the rules of a list say about each string item, or those of a map about
// each key, by way of self.all(x, ...). It leaves out the item's own schema.
func ElementsOf(schema *apiextv1.JSONSchemaProps) Strings {
	if schema.Items != nil && schema.Items.Schema != nil && !celexpr.SeesString(schema.Items.Schema.Format) {
		return unknown()
	}
	s := allStrings()
	for _, rule := range rulesOnCreate(schema) {
		s = s.And(elementsOfRule(rule))
	}
	return s
}

func elementsOfRule(rule string) Strings {
	tree, ok := celexpr.Parse(rule)
	if !ok {
		return unknown()
	}
	s := allStrings()
	for _, operand := range celexpr.Operands(tree, operators.LogicalAnd) {
		if c, ok := loopClaim(operand, asElement); ok {
			s = s.And(c.strings())
		} else {
			s = s.And(unknown())
		}
	}
	return s
}

// StringsAt is StringsOf for a node, with what a list around it and the server itself ask of it.
func StringsAt(n *model.Node) Strings {
	own := StringsOf(n.Schema)
	switch {
	case slices.Equal(n.Path, model.Path{"metadata", "name"}):
		return own.And(StringsOf(celexpr.ObjectName()))
	case n.Parent != nil && n.Parent.IsList():
		return own.And(ElementsOf(n.Parent.Schema))
	}
	return own
}

// ElementsAt returns what is known of the items of a list of strings, or of the keys of a map.
func ElementsAt(n *model.Node) Strings {
	if n.IsList() {
		return StringsAt(n.Elem)
	}
	return ElementsOf(n.Schema)
}
