package proof

import (
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// relation says how a value stands to the node that holds a rule.
type relation int

const (
	asSelf relation = iota
	asField
	asElement // an item of a list, or a key of a map
	asMapValue
)

// claim is a condition that holds of a value whenever a rule does.
type claim struct {
	expr    ast.Expr
	subject func(ast.Expr) bool
}

// createRules returns the rules of schema that mention a word and run on every write.
func createRules(schema *apiextv1.JSONSchemaProps, word string) (rules []string) {
	for _, r := range schema.XValidations {
		if strings.Contains(r.Rule, word) && !automata.ReadsOldSelf(r.Rule) {
			rules = append(rules, r.Rule)
		}
	}
	return rules
}

func named(name string) func(ast.Expr) bool {
	return func(e ast.Expr) bool { return e.Kind() == ast.IdentKind && e.AsIdent() == name }
}

var isSelf = named("self")

func claims(rule string, from relation, field string) []claim {
	e, ok := automata.ParseRule(rule)
	switch {
	case !ok:
		return nil
	case from == asSelf:
		return []claim{{e, isSelf}}
	case from == asField:
		return []claim{{e, func(e ast.Expr) bool {
			return e.Kind() == ast.SelectKind && e.AsSelect().FieldName() == field && isSelf(e.AsSelect().Operand())
		}}}
	}
	return loopClaims(e, from)
}

func loopClaims(e ast.Expr, from relation) []claim {
	name, args := automata.Call(e)
	if name == operators.LogicalAnd {
		return append(loopClaims(args[0], from), loopClaims(args[1], from)...)
	}
	if name != operators.All || len(args) != 3 || !isSelf(args[0]) {
		return nil
	}
	variable := named(args[1].AsIdent())
	if from == asElement {
		return []claim{{args[2], variable}}
	}
	return []claim{{args[2], func(e ast.Expr) bool {
		name, args := automata.Call(e)
		return name == operators.Index && isSelf(args[0]) && variable(args[1])
	}}}
}

var negated = map[string]string{
	operators.Equals: operators.NotEquals, operators.NotEquals: operators.Equals,
	operators.Less: operators.GreaterEquals, operators.GreaterEquals: operators.Less,
	operators.Greater: operators.LessEquals, operators.LessEquals: operators.Greater,
}

// numbers returns an interval with every number for which the claim may come out as truth.
func (c claim) numbers(truth bool) Interval {
	part := func(e ast.Expr, truth bool) Interval { return claim{e, c.subject}.numbers(truth) }
	if literal, ok := c.expr.AsLiteral().(types.Bool); ok {
		return allIf(bool(literal) == truth)
	}
	switch name, args := automata.Call(c.expr); {
	case name == operators.LogicalNot:
		return part(args[0], !truth)
	case name == operators.LogicalAnd && truth, name == operators.LogicalOr && !truth:
		return part(args[0], truth).meet(part(args[1], truth))
	case name == operators.LogicalAnd, name == operators.LogicalOr:
		return part(args[0], truth).join(part(args[1], truth))
	case name == operators.Conditional:
		return part(args[0], true).meet(part(args[1], truth)).join(part(args[0], false).meet(part(args[2], truth)))
	case name == operators.Has && len(args) == 1 && c.subject(args[0]):
		return allIf(truth)
	case name == operators.In && truth && c.subject(args[0]) && args[1].Kind() == ast.ListKind:
		hull := noNumber
		for _, member := range args[1].AsList().Elements() {
			hull = hull.join(c.compared(operators.Equals, args[0], member))
		}
		return hull
	case negated[name] != "":
		if !truth {
			name = negated[name]
		}
		return c.compared(name, args[0], args[1]).meet(c.compared(automata.Mirrored[name], args[1], args[0]))
	}
	return anyNumber
}

func allIf(condition bool) Interval {
	if condition {
		return anyNumber
	}
	return noNumber
}

// compared returns the numbers for which left op right may hold, where left is about the subject.
func (c claim) compared(op string, left, right ast.Expr) Interval {
	if function, args := automata.Call(left); function == "type" && len(args) == 1 && c.subject(args[0]) {
		// Only an int-or-string is asked for its type, and its numbers are ints.
		if named("int")(right) || named("string")(right) {
			return allIf(named("int")(right) == (op == operators.Equals))
		}
	}
	if !c.subject(left) {
		return anyNumber
	}
	var x float64
	switch literal := right.AsLiteral().(type) {
	case types.Int:
		x = float64(literal)
	case types.Double:
		x = float64(literal)
	case types.String:
		return allIf(op != operators.Equals)
	default:
		return anyNumber
	}
	switch op {
	case operators.Equals:
		return Interval{x, x}
	case operators.Less, operators.LessEquals:
		return below(x, op == operators.Less)
	case operators.Greater, operators.GreaterEquals:
		return above(x, op == operators.Greater)
	}
	return anyNumber
}
