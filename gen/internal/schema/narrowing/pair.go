package narrowing

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Pair is one place in both schemas.
type Pair struct{ Old, Next *model.Node }

// Below returns the places one step down that both schemas describe. Where one has a map and the other has
// fields, the map's values stand for each field.
func (p Pair) Below() (pairs []Pair) {
	for _, was := range p.Old.Fields {
		if is := p.Next.Child(was.Name); is != nil {
			pairs = append(pairs, Pair{was, is})
		} else if p.Next.IsMap() {
			pairs = append(pairs, Pair{was, p.Next.Elem})
		}
	}
	if p.Old.Elem != nil && p.Next.Elem != nil {
		pairs = append(pairs, Pair{p.Old.Elem, p.Next.Elem})
	}
	if p.Old.IsMap() {
		for _, is := range p.Next.Fields {
			pairs = append(pairs, Pair{p.Old.Elem, is})
		}
	}
	return pairs
}

// Gained returns the new fields that have a default. The server adds them to each stored object.
func (p Pair) Gained() (fields []*model.Node) {
	for _, is := range p.Next.Fields {
		if is.Schema.Default != nil && p.Old.Child(is.Name) == nil {
			fields = append(fields, is)
		}
	}
	return fields
}

// somewhere reports whether a condition holds of p or of any place below it.
func (p Pair) somewhere(holds func(Pair) bool) bool {
	return holds(p) || slices.ContainsFunc(p.Below(), func(below Pair) bool { return below.somewhere(holds) })
}

// Reinterprets reports whether c, which belongs to p.Next, may meet a stored value in another form than the old
// schema did. Then even an unchanged constraint can refuse it, and the old schema's constraints prove nothing.
//
// A rule sees a string of format byte as bytes, so size(self) grows when the format goes. And a new default adds a
// field, which maxProperties counts and oneOf may look for.
func (p Pair) Reinterprets(c constraint.Constraint) bool {
	switch {
	case c.Keyword == constraint.Rule:
		return p.somewhere(func(at Pair) bool {
			return celView(at.Old) != celView(at.Next) && mayRead(c, at.Next)
		})
	case c.Keyword == constraint.MaxProperties:
		return len(p.Gained()) > 0
	case c.Keyword == constraint.Enum || c.Combines():
		return p.somewhere(func(at Pair) bool {
			return slices.ContainsFunc(at.Gained(), func(field *model.Node) bool { return mayNotice(c, field) })
		})
	}
	return false
}

// celView names what rules take a value of n for, beyond its JSON type.
func celView(n *model.Node) string {
	switch {
	case n.IsMap():
		return "map"
	case n.Schema.Type == "string" && !celexpr.SeesString(n.Schema.Format):
		return n.Schema.Format
	}
	return ""
}

// mayRead reports whether the rule c may read n, which is its own node or lies below that.
func mayRead(c constraint.Constraint, n *model.Node) bool {
	rule := c.Rule().Rule
	field := n
	for field != c.Node && field.Name == model.Each {
		field = field.Parent
	}
	// CEL escapes these characters in a name, so only what comes before one is looked for.
	word := field.Name[:strings.IndexAny(field.Name+"-", "-./_")]
	if field == c.Node || strings.Contains(rule, word) {
		return true
	}
	comparesWhole := func(use *celexpr.Use) bool { return !use.Node.IsLeaf() && !use.Keys && len(use.Peers) > 0 }
	return celexpr.IsTransition(rule) || slices.ContainsFunc(celexpr.Uses(c.Node, rule), comparesWhole)
}

// mayNotice reports whether an enum or a combination of schemas may tell whether an object has a field.
func mayNotice(c constraint.Constraint, field *model.Node) bool {
	said := c.Argument()
	signs := []string{strconv.Quote(field.Name), `"enum"`, `"minProperties"`, `"maxProperties"`}
	return c.Keyword == constraint.Enum ||
		slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(said, sign) })
}
