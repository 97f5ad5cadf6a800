package admitted

import (
	"math"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
)

// numberClaim is a claim about a number.
type numberClaim struct {
	claim
	// isInt reports that rules see the number as an int, and not as a double.
	isInt bool
}

// numbers returns an interval with every number of which the claim may be true.
func (c numberClaim) numbers() constraint.Interval {
	return celexpr.Logic[constraint.Interval]{
		Always: constraint.AnyNumber, Never: constraint.NoNumber,
		And: constraint.Interval.Meet, Or: constraint.Interval.Join,
		Atom: c.atom,
	}.When(c.condition, true)
}

func (c numberClaim) atom(e ast.Expr, outcome bool) constraint.Interval {
	switch name, args := celexpr.Call(e); {
	case c.isPresence(e):
		return anyNumberIf(outcome)
	case name == operators.In && outcome && c.isValue(args[0]) && args[1].Kind() == ast.ListKind:
		hull := constraint.NoNumber
		for _, member := range args[1].AsList().Elements() {
			hull = hull.Join(c.compared(operators.Equals, args[0], member))
		}
		return hull
	case celexpr.Negated[name] != "":
		if !outcome {
			name = celexpr.Negated[name]
		}
		return c.compared(name, args[0], args[1]).Meet(c.compared(celexpr.Mirrored[name], args[1], args[0]))
	}
	return constraint.AnyNumber
}

func anyNumberIf(condition bool) constraint.Interval {
	if condition {
		return constraint.AnyNumber
	}
	return constraint.NoNumber
}

// compared returns the numbers for which left op right may hold. It learns something only if left is about the value.
func (c numberClaim) compared(op string, left, right ast.Expr) constraint.Interval {
	if name := c.typeTest(left, right); name != "" {
		hasType := name == "int" && c.isInt
		return anyNumberIf(hasType == (op == operators.Equals))
	}
	if !c.isValue(left) {
		return constraint.AnyNumber
	}
	var x float64
	switch literal := right.AsLiteral().(type) {
	case types.Int:
		x = float64(literal)
	case types.Double:
		x = float64(literal)
	case types.String:
		return anyNumberIf(op != operators.Equals)
	default:
		return constraint.AnyNumber
	}
	low, high := x, x
	strictly := op == operators.Less || op == operators.Greater
	if math.Abs(x) > constraint.MaxExact {
		// The literal may have been rounded, by less than the step to the next float64.
		low, high, strictly = math.Nextafter(x, math.Inf(-1)), math.Nextafter(x, math.Inf(1)), false
	}
	switch op {
	case operators.Equals:
		return constraint.Interval{Min: low, Max: high}
	case operators.Less, operators.LessEquals:
		return constraint.Below(high, strictly)
	case operators.Greater, operators.GreaterEquals:
		return constraint.Above(low, strictly)
	}
	return constraint.AnyNumber
}
