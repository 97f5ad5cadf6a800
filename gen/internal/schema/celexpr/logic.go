package celexpr

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// Logic tells when a condition has an outcome, as a value of T. The package comment has an example.
type Logic[T any] struct {
	Always, Never T
	And, Or       func(a, b T) T
	// Atom tells when an expression has the outcome, if it is none of &&, ||, !, ?:, true and false.
	Atom func(e ast.Expr, outcome bool) T
	// Given may be nil. It reports that an expression always has the outcome, whatever its parts are.
	Given func(e ast.Expr, outcome bool) bool
}

// When tells when e comes out as outcome.
func (l Logic[T]) When(e ast.Expr, outcome bool) T {
	if l.Given != nil && l.Given(e, outcome) {
		return l.Always
	}
	if literal, ok := e.AsLiteral().(types.Bool); ok {
		if bool(literal) == outcome {
			return l.Always
		}
		return l.Never
	}
	switch name, args := Call(e); {
	case name == operators.LogicalNot:
		return l.When(args[0], !outcome)
	case name == operators.LogicalAnd && outcome, name == operators.LogicalOr && !outcome:
		return l.And(l.When(args[0], outcome), l.When(args[1], outcome))
	case name == operators.LogicalAnd, name == operators.LogicalOr:
		return l.Or(l.When(args[0], outcome), l.When(args[1], outcome))
	case name == operators.Conditional:
		byThen := l.And(l.When(args[0], true), l.When(args[1], outcome))
		byElse := l.And(l.When(args[0], false), l.When(args[2], outcome))
		return l.Or(byThen, byElse)
	}
	return l.Atom(e, outcome)
}
