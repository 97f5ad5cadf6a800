package diff

import (
	"math"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// implied reports whether every value that the old node admits surely meets c. had is the old node's constraints.
func implied(p pair, had []constraint, c constraint) bool {
	rule := c.rule()
	if rule != nil && ruleImplied(p, *rule) {
		return true
	}
	if rule != nil && isTransition(*rule) {
		return false
	}
	switch c.keyword {
	case "pattern", "minLength", "maxLength":
		return !synth.IsString(p.old) && typeName(p.old) != "any" || within(oldStrings(p.old), newStrings(p, c))
	case "minimum", "maximum", "multipleOf":
		return numberImplied(p.old, had, c.only)
	case "minItems", "maxItems", "minProperties", "maxProperties":
		least, most := synth.SizeRange(p.old)
		if !p.old.IsList() && !p.old.IsMap() && !keepsUnknown(p.old) {
			least, most = max(least, len(p.old.Schema.Required)), min(most, len(p.old.Fields))
		}
		o := c.only
		return int64(least) >= max(ptr.Deref(o.MinItems, 0), ptr.Deref(o.MinProperties, 0)) &&
			(o.MaxItems == nil && o.MaxProperties == nil || int64(most) <= max(ptr.Deref(o.MaxItems, 0), ptr.Deref(o.MaxProperties, 0)))
	case "format":
		if !synth.IsString(p.old) {
			return c.only.Format != "int32" || numberImplied(p.old, had, schema{Minimum: new(float64(math.MinInt32)), Maximum: new(float64(math.MaxInt32))})
		}
	}
	switch {
	case p.old.Schema.Type == "string":
		return within(oldStrings(p.old), newStrings(p, c))
	case rule != nil && (p.old.IsMap() || p.old.IsList() && p.old.Elem != nil && p.old.Elem.Schema.Type == "string"):
		return within(oldElements(p.old), newElements(p, c))
	default:
		return false
	}
}

func within(old, next automata.Strings) bool {
	subset, err := old.Upper.SubsetOf(next.Lower)
	return err == nil && subset
}

var objectNames = automata.OfSchema(&schema{Pattern: `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`, MaxLength: new(int64(253))})

// oldStrings is what is known of the strings at n, from its own schema and from around it.
func oldStrings(n *model.Node) automata.Strings {
	own := automata.OfSchema(n.Schema)
	switch {
	case n.Path.String() == "metadata.name":
		return own.And(objectNames)
	case n.Parent != nil && n.Parent.IsList():
		return own.And(automata.OfElements(n.Parent.Schema))
	default:
		return own
	}
}

func newStrings(p pair, c constraint) automata.Strings {
	if c.rule() != nil {
		c.only.Format = p.next.Schema.Format // it decides whether a rule sees a string
	}
	return automata.OfSchema(&c.only)
}

// oldElements is what is known of the items of a list of strings, or of the keys of a map.
func oldElements(n *model.Node) automata.Strings {
	if n.IsList() {
		return oldStrings(n.Elem)
	}
	return automata.OfElements(n.Schema)
}

func newElements(p pair, c constraint) automata.Strings {
	c.only.Items = p.next.Schema.Items
	return automata.OfElements(&c.only)
}

// interval is the numbers between two bounds.
type interval struct {
	low, high         float64
	lowOpen, highOpen bool
}

// numbersOf returns the interval that constraints leave, narrowed to whole numbers where n has only those.
func numbersOf(n *model.Node, constraints []constraint) interval {
	r := interval{low: math.Inf(-1), high: math.Inf(1)}
	for _, c := range constraints {
		s := c.only
		if s.Format == "int32" {
			s.Minimum, s.Maximum = new(float64(math.MinInt32)), new(float64(math.MaxInt32))
		}
		if s.Minimum != nil && (*s.Minimum > r.low || *s.Minimum == r.low && s.ExclusiveMinimum) {
			r.low, r.lowOpen = *s.Minimum, s.ExclusiveMinimum
		}
		if s.Maximum != nil && (*s.Maximum < r.high || *s.Maximum == r.high && s.ExclusiveMaximum) {
			r.high, r.highOpen = *s.Maximum, s.ExclusiveMaximum
		}
	}
	if n.Schema.Type != "integer" && !n.Schema.XIntOrString {
		return r
	}
	whole := interval{low: math.Ceil(r.low), high: math.Floor(r.high)}
	if r.lowOpen && whole.low == r.low {
		whole.low++
	}
	if r.highOpen && whole.high == r.high {
		whole.high--
	}
	return whole
}

func numberImplied(n *model.Node, had []constraint, only schema) bool {
	if only.MultipleOf != nil {
		step := ptr.Deref(n.Schema.MultipleOf, 0)
		if step == 0 && n.Schema.Type == "integer" {
			step = 1
		}
		return step != 0 && math.Mod(step, *only.MultipleOf) == 0
	}
	old, next := numbersOf(n, had), numbersOf(n, []constraint{{only: only}})
	return (old.low > next.low || old.low == next.low && (old.lowOpen || !next.lowOpen)) &&
		(old.high < next.high || old.high == next.high && (old.highOpen || !next.highOpen))
}

func isTransition(rule apiextv1.ValidationRule) bool {
	compiled, err := celexpr.Compile(rule.Rule)
	return err != nil || compiled.Transition
}

// ruleImplied reads a rule as a formula. It knows that the old rules hold, that
// required fields are there, and that fields and enum members which the old schema lacks are not.
func ruleImplied(p pair, rule apiextv1.ValidationRule) bool {
	facts := knowledge{pair: p}
	for _, old := range p.old.Schema.XValidations {
		// An old rule on updates says nothing about a create.
		if isTransition(old) && (!isTransition(rule) || ptr.Deref(old.OptionalOldSelf, false) != ptr.Deref(rule.OptionalOldSelf, false)) {
			continue
		}
		if e, ok := automata.ParseRule(old.Rule); ok {
			for _, conjunct := range operands(e, operators.LogicalAnd) {
				facts.clauses = append(facts.clauses, spellings(operands(conjunct, operators.LogicalOr)))
			}
		}
	}
	e, ok := automata.ParseRule(rule.Rule)
	return ok && facts.is(e, true)
}

type knowledge struct {
	pair
	// clauses each list alternatives of which one holds.
	clauses [][]string
}

// is reports whether e surely has the value want.
func (k knowledge) is(e ast.Expr, want bool) bool {
	if want {
		alternatives := spellings(operands(e, operators.LogicalOr))
		if slices.ContainsFunc(k.clauses, func(clause []string) bool {
			return !slices.ContainsFunc(clause, func(s string) bool { return s == "" || !slices.Contains(alternatives, s) })
		}) {
			return true
		}
	}
	switch name, args := automata.Call(e); {
	case name == operators.LogicalNot:
		return k.is(args[0], !want)
	case name == operators.LogicalAnd && want, name == operators.LogicalOr && !want:
		return k.is(args[0], want) && k.is(args[1], want)
	case name == operators.LogicalAnd, name == operators.LogicalOr:
		return k.is(args[0], want) || k.is(args[1], want)
	case name == operators.Conditional:
		return k.is(args[0], true) && k.is(args[1], want) || k.is(args[0], false) && k.is(args[2], want)
	case name == operators.Has && len(args) == 1 && ownField(args[0]) != "":
		was, is := k.old.Child(ownField(args[0])), k.next.Child(ownField(args[0]))
		if want {
			return was != nil && is != nil && was.Required && !was.Schema.Nullable
		}
		return was == nil && is != nil && is.Schema.Default == nil && !k.old.IsMap() && !keepsUnknown(k.old)
	case name == operators.Equals && !want, name == operators.NotEquals && want:
		was := k.old.Child(ownField(args[0]))
		text, ok := args[1].AsLiteral().(types.String)
		return ok && was != nil && was.Required && !was.Schema.Nullable && !oldStrings(was).Upper.Contains(string(text))
	default:
		return e.AsLiteral() == types.Bool(want)
	}
}

// ownField returns f if e is self.f, and otherwise "".
func ownField(e ast.Expr) string {
	if e.Kind() != ast.SelectKind || e.AsSelect().Operand().AsIdent() != "self" {
		return ""
	}
	return e.AsSelect().FieldName()
}

// operands flattens a chain of one operator.
func operands(e ast.Expr, operator string) []ast.Expr {
	if name, args := automata.Call(e); name == operator {
		return append(operands(args[0], operator), operands(args[1], operator)...)
	}
	return []ast.Expr{e}
}

// spellings writes expressions in one style of spacing and quoting, or as "" where that fails.
func spellings(exprs []ast.Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i], _ = parser.Unparse(e, ast.NewSourceInfo(nil))
	}
	return texts
}
