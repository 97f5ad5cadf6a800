package install

import (
	"maps"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
)

// Before release.TrackedSizes, cel-go knows the size of a value only from its path in the schema, or
// from the call that made it. The linked cel-go knows more, and has no switch for that. So it is given
// a copy of the rule in which it recognises none of what it has learnt since:
//
//	dyn(self.a)               @dyn(self.a)             a call like any other, of unknown size
//	['a', 'b'][0]             @forget(['a', 'b'])[0]   a free call that hides the sizes of the items
//	self.?a.optMap(x, f(x))   the same, but x is not bound, so that it counts as self
//
// The copy is only ever priced.

// forget is the function that costs nothing, and whose result has no size.
const forget = "@forget"

// untracked returns that copy.
func (x *expression) untracked() *cel.Ast {
	if x.older != nil {
		return x.older
	}
	// The conversions are the one way to copy a cel.Ast, and fail only on one that is not checked.
	message, _ := cel.AstToCheckedExpr(x.tree)
	x.older = cel.CheckedExprToAst(message)
	tree := x.older.NativeRep()
	// Kubernetes tells its own types by their addresses.
	maps.Copy(tree.TypeMap(), x.tree.NativeRep().TypeMap())
	nextID := ast.MaxID(tree)
	factory := ast.NewExprFactory()
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		call, loop := e.AsCall(), e.AsComprehension()
		switch {
		case e.Kind() == ast.ComprehensionKind && loop.LoopCondition().AsLiteral() == types.False:
			e.SetKindCase(factory.NewComprehension(e.ID(), loop.IterRange(), loop.IterVar(), parser.AccumulatorName,
				loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()))
		case call.FunctionName() == overloads.TypeConvertDyn:
			e.SetKindCase(factory.NewCall(e.ID(), "@dyn", call.Args()...))
		case call.FunctionName() == operators.Index && !isPath(call.Args()[0]):
			nextID++
			hidden := factory.NewCall(nextID, forget, call.Args()[0])
			tree.SetReference(nextID, ast.NewFunctionReference(forget))
			e.SetKindCase(factory.NewCall(e.ID(), operators.Index, hidden, call.Args()[1]))
		}
	}))
	return x.older
}

// isPath reports whether e is a variable, a field or an element.
func isPath(e ast.Expr) bool {
	return e.Kind() == ast.IdentKind || e.Kind() == ast.SelectKind || e.AsCall().FunctionName() == operators.Index
}

// isSizedByTracking reports whether the linked cel-go may find a size for a value that has none by its
// path: an optional scalar, or the variable of a loop over a literal.
func isSizedByTracking(value checker.AstNode) bool {
	switch value.Type().Kind() {
	case types.BoolKind, types.IntKind, types.UintKind, types.DoubleKind, types.DurationKind, types.TimestampKind:
		return false
	}
	isVariable := value.Expr() != nil && value.Expr().Kind() == ast.IdentKind
	return isVariable || value.Type().TypeName() == types.OptionalType.TypeName()
}
