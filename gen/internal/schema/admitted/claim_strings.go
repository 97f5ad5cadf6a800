package admitted

import (
	"regexp"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
)

// StringReader reads what a CEL rule demands of a string, as a set of strings of type T. It reads matches,
// startsWith, endsWith, contains, size, type, ==, != and in against constants, under any boolean operators.
type StringReader[T any] struct {
	All, None T
	// Unknown stands for any other part, which may be true or false.
	Unknown T
	And, Or func(a, b T) T
	// Not is given only the values above, and those from the functions below.
	Not      func(T) T
	Matching func(pattern string) T
	OneOf    func(members ...string) T
	// OfLength has automata.Unbounded for no upper limit.
	OfLength func(shortest, longest int) T
}

// asLanguages reads rules as regular languages.
var asLanguages = StringReader[Strings]{
	All: allStrings(), None: noString(), Unknown: unknown(),
	And: Strings.And, Or: Strings.or, Not: Strings.not,
	Matching: func(pattern string) Strings { return exactlyIfBuilt(automata.Regexp(pattern)) },
	OneOf:    func(members ...string) Strings { return exactlyIfBuilt(automata.Literals(members...)) },
	OfLength: func(shortest, longest int) Strings { return Exactly(automata.Length(shortest, longest)) },
}

// StringsOfRule returns the strings self for which a CEL rule is true. A part that StringReader does not
// read makes the result inexact.
func StringsOfRule(rule string) Strings { return asLanguages.Self(rule) }

// strings returns the strings of which the claim is true.
func (c claim) strings() Strings { return asLanguages.read(c) }

// Self returns the strings self for which a rule is true.
func (r StringReader[T]) Self(rule string) T {
	tree, ok := celexpr.Parse(rule)
	if !ok {
		return r.Unknown
	}
	return r.read(claim{tree, isSelf})
}

// Keys returns the keys that a map may have if its rule is to be true.
func (r StringReader[T]) Keys(rule string) T {
	keys := r.All
	for _, c := range claimsOf([]string{rule}, asElement, "") {
		keys = r.And(keys, r.read(c))
	}
	return keys
}

func (r StringReader[T]) read(c claim) T {
	return celexpr.Logic[T]{
		Always: r.All, Never: r.None, And: r.And, Or: r.Or,
		Atom: func(e ast.Expr, outcome bool) T {
			if outcome {
				return r.atom(c, e)
			}
			return r.Not(r.atom(c, e))
		},
	}.When(c.condition, true)
}

func (r StringReader[T]) atom(c claim, e ast.Expr) T {
	if c.isPresence(e) {
		return r.All
	}
	name, args := celexpr.Call(e)
	if len(args) != 2 {
		return r.Unknown
	}
	if mirrored, isComparison := celexpr.Mirrored[name]; isComparison {
		s, ok := r.compared(c, name, args[0], args[1])
		if !ok {
			s, _ = r.compared(c, mirrored, args[1], args[0])
		}
		return s
	}
	if !c.isText(args[0]) {
		return r.Unknown
	}
	if name == operators.In && args[1].Kind() == ast.ListKind {
		return r.literals(args[1].AsList().Elements()...)
	}
	return r.searched(name, args[1])
}

// isText reports whether e is the value, perhaps passed through string().
func (c claim) isText(e ast.Expr) bool {
	name, args := celexpr.Call(e)
	return c.isValue(e) || name == "string" && len(args) == 1 && c.isValue(args[0])
}

// searched returns the strings s for which s.function(argument) is true.
func (r StringReader[T]) searched(function string, argument ast.Expr) T {
	text, ok := argument.AsLiteral().(types.String)
	if !ok {
		return r.Unknown
	}
	switch quoted := regexp.QuoteMeta(string(text)); function {
	case "matches":
		return r.Matching(string(text))
	case "contains":
		return r.Matching(quoted)
	case "startsWith":
		return r.Matching("^" + quoted)
	case "endsWith":
		return r.Matching(quoted + "$")
	}
	return r.Unknown
}

func (r StringReader[T]) literals(elements ...ast.Expr) T {
	var members []string
	for _, e := range elements {
		member, ok := e.AsLiteral().(types.String)
		if !ok {
			return r.Unknown
		}
		members = append(members, string(member))
	}
	return r.OneOf(members...)
}

// compared reads left op right, and reports false unless left is about the value.
func (r StringReader[T]) compared(c claim, op string, left, right ast.Expr) (T, bool) {
	switch {
	case op == operators.NotEquals:
		equal, ok := r.compared(c, operators.Equals, left, right)
		return r.Not(equal), ok
	case op == operators.Equals && c.isText(left):
		return r.literals(right), true
	case op == operators.Equals && c.typeTest(left, right) == "string":
		return r.All, true
	case op == operators.Equals && c.typeTest(left, right) == "int":
		return r.None, true
	}
	function, args := celexpr.Call(left)
	asksSize := function == "size" && len(args) == 1 && c.isText(args[0])
	size, isInt := right.AsLiteral().(types.Int)
	if !asksSize || !isInt || size < 0 || size >= automata.Unbounded {
		return r.Unknown, false
	}
	return r.OfLength(lengths(op, int(size))), true
}

// lengths returns the range of the sizes for which size op n is true.
func lengths(op string, n int) (shortest, longest int) {
	switch op {
	case operators.Less:
		return 0, n - 1
	case operators.LessEquals:
		return 0, n
	case operators.Greater:
		return n + 1, automata.Unbounded
	case operators.GreaterEquals:
		return n, automata.Unbounded
	}
	return n, n
}
