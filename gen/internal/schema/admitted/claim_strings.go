package admitted

import (
	"regexp"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
)

// StringsOfRule returns the strings self for which a CEL rule is true. It reads matches, startsWith,
// endsWith, contains, size, type, ==, != and in against constants, under any boolean operators.
// Any other part may be true or false, which makes the result inexact.
func StringsOfRule(rule string) Strings {
	tree, ok := celexpr.Parse(rule)
	if !ok {
		return unknown()
	}
	return claim{tree, isSelf}.strings()
}

// strings returns the strings of which the claim is true.
func (c claim) strings() Strings {
	return celexpr.Logic[Strings]{
		Always: allStrings(), Never: noString(), And: Strings.And, Or: Strings.or,
		Atom: func(e ast.Expr, outcome bool) Strings {
			if outcome {
				return c.stringsOfAtom(e)
			}
			return c.stringsOfAtom(e).not()
		},
	}.When(c.condition, true)
}

func (c claim) stringsOfAtom(e ast.Expr) Strings {
	if c.isPresence(e) {
		return allStrings()
	}
	name, args := celexpr.Call(e)
	if len(args) != 2 {
		return unknown()
	}
	if mirrored, isComparison := celexpr.Mirrored[name]; isComparison {
		s, ok := c.stringsCompared(name, args[0], args[1])
		if !ok {
			s, _ = c.stringsCompared(mirrored, args[1], args[0])
		}
		return s
	}
	if !c.isText(args[0]) {
		return unknown()
	}
	if name == operators.In && args[1].Kind() == ast.ListKind {
		return literals(args[1].AsList().Elements()...)
	}
	return searched(name, args[1])
}

// isText reports whether e is the value, perhaps passed through string().
func (c claim) isText(e ast.Expr) bool {
	name, args := celexpr.Call(e)
	return c.isValue(e) || name == "string" && len(args) == 1 && c.isValue(args[0])
}

// searched returns the strings s for which s.function(argument) is true.
func searched(function string, argument ast.Expr) Strings {
	text, ok := argument.AsLiteral().(types.String)
	if !ok {
		return unknown()
	}
	switch quoted := regexp.QuoteMeta(string(text)); function {
	case "matches":
		return exactlyIfBuilt(automata.Regexp(string(text)))
	case "contains":
		return exactlyIfBuilt(automata.Regexp(quoted))
	case "startsWith":
		return exactlyIfBuilt(automata.Regexp("^" + quoted))
	case "endsWith":
		return exactlyIfBuilt(automata.Regexp(quoted + "$"))
	}
	return unknown()
}

func literals(elements ...ast.Expr) Strings {
	var members []string
	for _, e := range elements {
		member, ok := e.AsLiteral().(types.String)
		if !ok {
			return unknown()
		}
		members = append(members, string(member))
	}
	return exactlyIfBuilt(automata.Literals(members...))
}

// stringsCompared reads left op right, and reports false unless left is about the value.
func (c claim) stringsCompared(op string, left, right ast.Expr) (Strings, bool) {
	switch {
	case op == operators.NotEquals:
		equal, ok := c.stringsCompared(operators.Equals, left, right)
		return equal.not(), ok
	case op == operators.Equals && c.isText(left):
		return literals(right), true
	case op == operators.Equals && c.typeTest(left, right) == "string":
		return allStrings(), true
	case op == operators.Equals && c.typeTest(left, right) == "int":
		return noString(), true
	}
	function, args := celexpr.Call(left)
	asksSize := function == "size" && len(args) == 1 && c.isText(args[0])
	size, isInt := right.AsLiteral().(types.Int)
	if !asksSize || !isInt || size < 0 || size >= automata.Unbounded {
		return unknown(), false
	}
	return Exactly(lengths(op, int(size))), true
}

// lengths returns the strings s for which size(s) op n is true.
func lengths(op string, n int) *automata.Language {
	switch op {
	case operators.Less:
		return automata.Length(0, n-1)
	case operators.LessEquals:
		return automata.Length(0, n)
	case operators.Greater:
		return automata.Length(n+1, automata.Unbounded)
	case operators.GreaterEquals:
		return automata.Length(n, automata.Unbounded)
	}
	return automata.Length(n, n)
}
