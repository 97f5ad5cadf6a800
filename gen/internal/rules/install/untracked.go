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
//	self.a.all(x, f(x))       @sizedAs(the same, a)    a free call whose result has the size of the list
//
// The copy is only ever priced.

// Functions that cost nothing.
const (
	// forget has a result without a size.
	forget = "@forget"
	// sizedAs has a result of the size of its second argument.
	sizedAs = "@sizedAs"
)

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
		case e.Kind() == ast.ComprehensionKind && loop.AccuInit().Kind() == ast.LiteralKind:
			nextID++
			moved := factory.NewUnspecifiedExpr(nextID)
			moved.SetKindCase(e)
			tree.SetReference(e.ID(), ast.NewFunctionReference(sizedAs))
			e.SetKindCase(factory.NewCall(e.ID(), sizedAs, moved, standIn(factory, loop.IterRange())))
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

// standIn returns an expression that has the size of a list or a map, and costs nothing.
func standIn(factory ast.ExprFactory, collection ast.Expr) ast.Expr {
	ofSize := func(size int) ast.Expr { return factory.NewLiteral(collection.ID(), make(types.Bytes, size)) }
	switch collection.Kind() {
	case ast.ListKind:
		return ofSize(collection.AsList().Size())
	case ast.MapKind:
		return ofSize(collection.AsMap().Size())
	}
	// cel-go keeps the size and the path of all but a literal under the expression's ID.
	return factory.NewUnspecifiedExpr(collection.ID())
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
