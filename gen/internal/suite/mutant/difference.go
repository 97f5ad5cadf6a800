package mutant

import (
	"cmp"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
)

// Strings returns what automata can tell about the strings that c admits, and about those that the node's other
// constraints do. For a rule on a list or a map, the strings are its items or keys.
// It reports false if c is not about strings.
func Strings(c constraint.Constraint) (own, others admitted.Strings, ok bool) {
	if !isAboutStrings(c) {
		return own, others, false
	}
	others = stringsIn(c.Others(), c)
	if c.Node.IsList() {
		others = others.And(admitted.StringsOf(c.Node.Elem.Schema))
	}
	return stringsIn(c.Alone(c.Node.Schema), c), others, true
}

func isAboutStrings(c constraint.Constraint) bool {
	n := c.Node
	switch c.Keyword {
	case constraint.Pattern, constraint.MinLength, constraint.MaxLength, constraint.Format:
		return n.IsString()
	case constraint.Enum:
		return n.Schema.Type == "string"
	case constraint.Rule:
		seen := cmp.Or(n.Elem, n).Schema
		seesStrings := n.IsMap() || seen.Type == "string" && celexpr.SeesString(seen.Format)
		return seesStrings && !celexpr.IsTransition(c.Rule().Rule)
	default:
		return false
	}
}

// stringsIn returns what a variant of the schema of c's node says about the strings that c is about.
func stringsIn(s *constraint.Schema, c constraint.Constraint) admitted.Strings {
	if c.Node.Elem != nil {
		return admitted.ElementsOf(s)
	}
	return admitted.StringsOf(s)
}

// Difference returns the strings, in the sense of Strings, that may get another verdict from the mutant than from
// the original. No such string is missing from it, so if it is empty, the mutant is equivalent.
// It reports false if it cannot tell.
func (m Mutant) Difference() (*automata.Language, bool) {
	before, others, ok := Strings(m.Constraint)
	if !ok {
		return nil, false
	}
	after := stringsIn(m.Alone(m.Schema()), m.Constraint)
	switch {
	case m.Node.Elem != nil && (!before.Exact || !after.Exact):
		return nil, false // the rule is about more than each element on its own
	case !before.Exact && m.changesOnlyWhatSelfMatches():
		// Whatever else the rule does, it can only differ where the two patterns do.
		before = admitted.StringsOf(&constraint.Schema{Pattern: m.Regexp.Of.Pattern})
		after = admitted.StringsOf(&constraint.Schema{Pattern: m.Regexp.Pattern()})
	}
	changed, err := disagreement(before, after)
	if err != nil {
		return nil, false
	}
	changed, err = changed.Intersect(others.Upper)
	return changed, err == nil
}

func (m Mutant) changesOnlyWhatSelfMatches() bool {
	return m.Keyword == constraint.Rule && m.Regexp != nil && onlyMatchesSelf(m.Rule().Rule, m.Regexp.Of.Pattern)
}

// disagreement returns the strings that may be in one set and not in the other.
func disagreement(a, b admitted.Strings) (*automata.Language, error) {
	onlyA, err := a.Upper.Minus(b.Lower)
	if err != nil {
		return nil, err
	}
	onlyB, err := b.Upper.Minus(a.Lower)
	if err != nil {
		return nil, err
	}
	return onlyA.Union(onlyB)
}
