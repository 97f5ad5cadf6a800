package celexpr

import (
	"iter"
	"slices"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"

	"github.com/crdsmith/crdsmith/internal/memo"
)

var parsed memo.Map[string, ast.Expr]

// Parse returns the syntax tree of a rule, with macros such as all and has left as calls. It
// reports false for a rule that does not parse. All callers share the tree, so edit only a Copy.
func Parse(rule string) (ast.Expr, bool) {
	tree := parsed.Get(rule, func() ast.Expr { return parse(rule) })
	return tree, tree != nil
}

func parse(rule string) ast.Expr {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return nil
	}
	tree, errs := p.Parse(common.NewTextSource(rule))
	if len(errs.GetErrors()) > 0 {
		return nil
	}
	return tree.Expr()
}

// Copy returns a tree like e that the caller may edit.
func Copy(e ast.Expr) ast.Expr { return ast.NewExprFactory().CopyExpr(e) }

// Print writes e on one line, in one style of spacing and quoting. It returns "" where it cannot.
func Print(e ast.Expr) string {
	text, err := parser.Unparse(e, ast.NewSourceInfo(nil), parser.WrapOnOperators())
	if err != nil {
		return ""
	}
	return text
}

// Replace prints tree with another expression in place of each one for which isOld is true.
func Replace(tree ast.Expr, isOld func(ast.Expr) bool, with ast.Expr) string {
	tree = Copy(tree)
	ast.PostOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		if isOld(e) {
			e.SetKindCase(Copy(with))
		}
	}))
	return Print(tree)
}

// All yields tree and every expression within it, the outer ones first.
func All(tree ast.Expr) iter.Seq[ast.Expr] {
	return func(yield func(ast.Expr) bool) {
		wanted := true
		ast.PreOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
			if wanted {
				wanted = yield(e)
			}
		}))
	}
}

// Call returns the function that e calls and its arguments, the receiver first.
// The name is empty when e is no call.
func Call(e ast.Expr) (name string, args []ast.Expr) {
	if e.Kind() != ast.CallKind {
		return "", nil
	}
	call := e.AsCall()
	if call.IsMemberFunction() {
		args = append(args, call.Target())
	}
	return call.FunctionName(), append(args, call.Args()...)
}

// Mirrored maps each comparison to the one that holds with its operands swapped.
var Mirrored = map[string]string{
	operators.Equals: operators.Equals, operators.NotEquals: operators.NotEquals,
	operators.Less: operators.Greater, operators.LessEquals: operators.GreaterEquals,
	operators.Greater: operators.Less, operators.GreaterEquals: operators.LessEquals,
}

// Negated maps each comparison to the one that holds where it does not.
var Negated = map[string]string{
	operators.Equals: operators.NotEquals, operators.NotEquals: operators.Equals,
	operators.Less: operators.GreaterEquals, operators.GreaterEquals: operators.Less,
	operators.Greater: operators.LessEquals, operators.LessEquals: operators.Greater,
}

// IsIdent reports whether e is the variable or the type with this name.
func IsIdent(e ast.Expr, name string) bool { return e.Kind() == ast.IdentKind && e.AsIdent() == name }

// FieldOfSelf returns f if e is self.f, and otherwise "".
func FieldOfSelf(e ast.Expr) string {
	if e.Kind() != ast.SelectKind || !IsIdent(e.AsSelect().Operand(), "self") {
		return ""
	}
	return fieldName(e.AsSelect().FieldName())
}

// Operands flattens a chain of && or of ||: it returns a, b and c for a && b && c.
func Operands(e ast.Expr, operator string) []ast.Expr {
	name, args := Call(e)
	if name != operator {
		return []ast.Expr{e}
	}
	return append(Operands(args[0], operator), Operands(args[1], operator)...)
}

// Widens reports whether wide has each alternative of narrow, as a || b || c has those of c || a.
func Widens(wide, narrow ast.Expr) bool {
	var offered []string
	for _, alternative := range Operands(wide, operators.LogicalOr) {
		offered = append(offered, Print(alternative))
	}
	for _, alternative := range Operands(narrow, operators.LogicalOr) {
		if text := Print(alternative); text == "" || !slices.Contains(offered, text) {
			return false
		}
	}
	return true
}

// ForAll takes self.all(variable, body) apart. It reports false for anything else.
func ForAll(e ast.Expr) (variable string, body ast.Expr, ok bool) {
	name, args := Call(e)
	if name != operators.All || len(args) != 3 || !IsIdent(args[0], "self") {
		return "", nil, false
	}
	return args[1].AsIdent(), args[2], true
}
