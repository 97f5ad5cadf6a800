package mutation

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// Strings returns what automata can tell about the strings that the constraint
// admits, and those that the node's other constraints do. For a rule on a list
// or a map the strings are its items or keys. It reports false if c is about no strings.
func (c Constraint) Strings() (own, others automata.Strings, ok bool) {
	read, ok := c.reader()
	if !ok {
		return own, others, false
	}
	others = read(c.Others())
	if n := c.Node; n.IsList() {
		others = others.And(automata.OfSchema(n.Elem.Schema))
	}
	return read(c.Alone(c.Node.Schema)), others, true
}

func (c Constraint) reader() (func(*Schema) automata.Strings, bool) {
	s := c.Node.Schema
	if c.Keyword != Rule {
		onStrings := slices.Contains([]Keyword{Pattern, MinLength, MaxLength, Format}, c.Keyword)
		return automata.OfSchema, s.Type == "string" && c.Keyword == Enum || onStrings && (s.Type == "string" || s.XIntOrString)
	}
	plain := func(s *Schema) bool {
		// To CEL, a string in one of these formats is no string.
		return s.Type == "string" && !slices.Contains([]string{"byte", "date", "date-time", "duration"}, s.Format)
	}
	if strings.Contains(c.Rule().Rule, "oldSelf") {
		return nil, false
	}
	if c.Node.Elem != nil {
		return automata.OfElements, c.Node.IsMap() || plain(c.Node.Elem.Schema)
	}
	return automata.OfSchema, plain(s)
}

// Difference returns the strings, in the sense of Strings, that may get another
// verdict from the mutant than from the original. No string is missing from it,
// so if it is empty, the mutant is equivalent. It reports false if it cannot tell.
func (m Mutant) Difference() (*automata.Language, bool) {
	before, others, ok := m.Strings()
	if !ok {
		return nil, false
	}
	read, _ := m.reader()
	after := read(m.Alone(m.Schema()))
	if !before.Exact && m.Regexp != nil && m.Keyword == Rule && m.Node.Elem == nil && matchesSelf(m.Rule().Rule, m.Regexp.Of.Pattern) {
		// Whatever else the rule does, it can only differ where the two patterns do.
		before, after = read(&Schema{Pattern: m.Regexp.Of.Pattern}), read(&Schema{Pattern: m.Regexp.Pattern()})
	}
	if m.Node.Elem != nil && (!before.Exact || !after.Exact) {
		return nil, false // the rule is about more than each element on its own
	}
	lost, err := before.Upper.Minus(after.Lower)
	if err != nil {
		return nil, false
	}
	gained, err := after.Upper.Minus(before.Lower)
	if err != nil {
		return nil, false
	}
	changed, err := lost.Union(gained)
	if err != nil {
		return nil, false
	}
	changed, err = changed.Intersect(others.Upper)
	return changed, err == nil
}
