package automata

import (
	"regexp"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
)

var parsed sync.Map // rule to ast.Expr

// ParseRule returns the syntax tree of a CEL rule, with macros such as all and has left as calls.
// It reports false for a rule that does not parse.
func ParseRule(rule string) (ast.Expr, bool) {
	if e, ok := parsed.Load(rule); ok {
		return e.(ast.Expr), true
	}
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return nil, false
	}
	tree, errs := p.Parse(common.NewTextSource(rule))
	if len(errs.GetErrors()) > 0 {
		return nil, false
	}
	parsed.Store(rule, tree.Expr())
	return tree.Expr(), true
}

// ReadsOldSelf reports whether a rule is a transition rule.
func ReadsOldSelf(rule string) bool {
	if !strings.Contains(rule, "oldSelf") {
		return false
	}
	found := false
	if e, ok := ParseRule(rule); ok {
		ast.PreOrderVisit(e, ast.NewExprVisitor(func(e ast.Expr) { found = found || isIdent(e, "oldSelf") }))
	}
	return found
}

// OfRule returns the strings self for which a CEL rule is true. It reads matches, startsWith,
// endsWith, contains, size, type, ==, != and in against constants, under any boolean operators.
// Any other part may be true or false, which makes the result inexact.
func OfRule(rule string) Strings {
	e, ok := ParseRule(rule)
	if !ok {
		return unknown()
	}
	return OfExpr(e, func(e ast.Expr) bool { return isIdent(e, "self") })
}

// ofEach returns what a rule on a list or a map asks of each item or key.
func ofEach(rule string) Strings {
	e, ok := ParseRule(rule)
	if !ok {
		return unknown()
	}
	var each func(ast.Expr) Strings
	each = func(e ast.Expr) Strings {
		switch name, args := Call(e); {
		case name == operators.LogicalAnd:
			return each(args[0]).And(each(args[1]))
		case name == operators.All && len(args) == 3 && isIdent(args[0], "self"):
			return OfExpr(args[2], func(e ast.Expr) bool { return isIdent(e, args[1].AsIdent()) })
		}
		return unknown()
	}
	return each(e)
}

// OfExpr is OfRule for part of a rule, where isSubject tells the expressions that stand for the string.
func OfExpr(e ast.Expr, isSubject func(ast.Expr) bool) Strings { return subject(isSubject).truth(e) }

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

func isIdent(e ast.Expr, name string) bool { return e.Kind() == ast.IdentKind && e.AsIdent() == name }

type subject func(ast.Expr) bool

func (is subject) truth(e ast.Expr) Strings {
	if truth, ok := e.AsLiteral().(types.Bool); ok {
		return constant(bool(truth))
	}
	name, args := Call(e)
	switch name {
	case operators.LogicalAnd:
		return is.truth(args[0]).And(is.truth(args[1]))
	case operators.LogicalOr:
		return is.truth(args[0]).or(is.truth(args[1]))
	case operators.LogicalNot:
		return is.truth(args[0]).not()
	case operators.Conditional:
		condition := is.truth(args[0])
		return condition.And(is.truth(args[1])).or(condition.not().And(is.truth(args[2])))
	}
	if name == operators.Has && len(args) == 1 && is(args[0]) {
		return constant(true)
	}
	if len(args) != 2 {
		return unknown()
	}
	if mirrored, ok := Mirrored[name]; ok {
		if s, ok := is.comparison(name, args[0], args[1]); ok {
			return s
		}
		s, _ := is.comparison(mirrored, args[1], args[0])
		return s
	}
	if !is.text(args[0]) {
		return unknown()
	}
	if name == operators.In && args[1].Kind() == ast.ListKind {
		return oneOf(args[1].AsList().Elements()...)
	}
	return search(name, args[1])
}

// text reports whether e is the subject, perhaps passed through string().
func (is subject) text(e ast.Expr) bool {
	name, args := Call(e)
	return is(e) || name == "string" && len(args) == 1 && is(args[0])
}

func search(function string, argument ast.Expr) Strings {
	text, ok := argument.AsLiteral().(types.String)
	if !ok {
		return unknown()
	}
	quoted := regexp.QuoteMeta(string(text))
	pattern, ok := map[string]string{
		"matches": string(text), "contains": quoted, "startsWith": "^" + quoted, "endsWith": quoted + "$",
	}[function]
	if !ok {
		return unknown()
	}
	return known(Regexp(pattern))
}

func oneOf(elements ...ast.Expr) Strings {
	var members []string
	for _, e := range elements {
		member, ok := e.AsLiteral().(types.String)
		if !ok {
			return unknown()
		}
		members = append(members, string(member))
	}
	return known(Literals(members...))
}

// comparison reads left op right, and reports false unless left is about the subject.
func (is subject) comparison(op string, left, right ast.Expr) (Strings, bool) {
	if op == operators.NotEquals {
		s, ok := is.comparison(operators.Equals, left, right)
		return s.not(), ok
	}
	if op == operators.Equals && is.text(left) {
		return oneOf(right), true
	}
	function, args := Call(left)
	if len(args) != 1 || !is.text(args[0]) {
		return unknown(), false
	}
	if function == "type" && op == operators.Equals && (isIdent(right, "string") || isIdent(right, "int")) {
		return constant(isIdent(right, "string")), true
	}
	size, ok := right.AsLiteral().(types.Int)
	if function != "size" || !ok || size < 0 || size >= Unbounded {
		return unknown(), false
	}
	n := int(size)
	bounds := map[string][2]int{
		operators.Equals: {n, n}, operators.Less: {0, n - 1}, operators.LessEquals: {0, n},
		operators.Greater: {n + 1, Unbounded}, operators.GreaterEquals: {n, Unbounded},
	}[op]
	return Exactly(Length(bounds[0], bounds[1])), true
}
