package admitted

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
)

// claim is a condition that holds of a value whenever some rule does. From the rule
// self.all(x, x > 0) on a list comes the claim x > 0 about each item, which it calls x.
type claim struct {
	condition ast.Expr
	// isValue tells the expressions that stand for the value.
	isValue func(ast.Expr) bool
}

// relation says how a value stands to the node that holds a rule.
type relation int

const (
	asSelf relation = iota
	asField
	asElement // an item of a list, or a key of a map
	asMapValue
)

func isSelf(e ast.Expr) bool { return celexpr.IsIdent(e, "self") }

// claimsOf returns what rules claim of a value. field is its name, if the relation is asField.
func claimsOf(rules []string, rel relation, field string) (claims []claim) {
	isField := func(e ast.Expr) bool { return field != "" && celexpr.FieldOfSelf(e) == field }
	for _, rule := range rules {
		tree, ok := celexpr.Parse(rule)
		if !ok {
			continue
		}
		switch rel {
		case asSelf:
			claims = append(claims, claim{tree, isSelf})
		case asField:
			claims = append(claims, claim{tree, isField})
		case asElement, asMapValue:
			for _, operand := range celexpr.Operands(tree, operators.LogicalAnd) {
				if c, ok := loopClaim(operand, rel); ok {
					claims = append(claims, c)
				}
			}
		}
	}
	return claims
}

// loopClaim reads self.all(x, condition), where x is an element and self[x] is a map's value.
func loopClaim(e ast.Expr, rel relation) (claim, bool) {
	variable, condition, ok := celexpr.ForAll(e)
	isVariable := func(e ast.Expr) bool { return celexpr.IsIdent(e, variable) }
	if rel == asElement {
		return claim{condition, isVariable}, ok
	}
	isMapValue := func(e ast.Expr) bool {
		name, args := celexpr.Call(e)
		return name == operators.Index && isSelf(args[0]) && isVariable(args[1])
	}
	return claim{condition, isMapValue}, ok
}

// isPresence reports whether e is has(value), which is true wherever there is a value to talk about.
func (c claim) isPresence(e ast.Expr) bool {
	name, args := celexpr.Call(e)
	return name == operators.Has && len(args) == 1 && c.isValue(args[0])
}

// typeTest returns int or string if left is type(value) and right is one of those names, and otherwise "".
func (c claim) typeTest(left, right ast.Expr) string {
	function, args := celexpr.Call(left)
	asksType := function == "type" && len(args) == 1 && c.isValue(args[0])
	if name := right.AsIdent(); asksType && (name == "int" || name == "string") {
		return name
	}
	return ""
}
