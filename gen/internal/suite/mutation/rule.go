package mutation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Message returns what the apiserver says when a rule is broken, message expressions aside.
func Message(r apiextv1.ValidationRule) string {
	return cmp.Or(strings.TrimSpace(r.Message), "failed rule: "+strings.TrimSpace(r.Rule))
}

var (
	factory = ast.NewExprFactory()
	swapped = map[string]string{
		operators.Less: operators.LessEquals, operators.LessEquals: operators.Less,
		operators.Greater: operators.GreaterEquals, operators.GreaterEquals: operators.Greater,
		operators.Equals: operators.NotEquals, operators.NotEquals: operators.Equals,
	}
)

func (c Constraint) ruleMutants() (all []Mutant) {
	rule, prefix := c.Rule(), c.String()+": "
	tree, ok := automata.ParseRule(rule.Rule)
	if !ok {
		return nil
	}
	add := func(description string, mutated func() string) {
		all = append(all, Mutant{Constraint: c, Description: prefix + description, edit: func(s *Schema) {
			// The message stays, or a case would notice the change by the rule's text alone.
			s.XValidations[c.index].Rule, s.XValidations[c.index].Message = mutated(), Message(rule)
		}})
	}
	replace := func(description string, old, with ast.Expr) {
		add(description, func() string {
			return rewrite(tree, func(e ast.Expr) bool { return e.ID() == old.ID() }, with)
		})
	}
	add("negate", func() string { return "!(" + unparse(tree) + ")" })
	ast.PreOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		switch name, args := automata.Call(e); {
		case name == operators.LogicalAnd || name == operators.LogicalOr:
			for i, operand := range args {
				if inner, _ := automata.Call(operand); inner != name {
					replace("drop "+quote(operand), e, args[1-i])
				}
			}
		case name == operators.In && args[1].Kind() == ast.ListKind && args[1].AsList().Size() > 1:
			members := args[1].AsList().Elements()
			for i, member := range members {
				replace("drop "+quote(member)+" from its list", args[1], factory.NewList(0, slices.Delete(slices.Clone(members), i, i+1), nil))
			}
		case swapped[name] != "":
			for _, with := range append([]ast.Expr{factory.NewCall(0, swapped[name], args...)}, movedBounds(name, args)...) {
				replace(quote(e)+" becomes "+quote(with), e, with)
			}
		}
	}))
	for _, pattern := range Patterns(rule.Rule) {
		for _, m := range RegexpOf(pattern).Mutants {
			add(m.Description, func() string { return WithPattern(rule.Rule, pattern, m.Pattern()) })
			all[len(all)-1].Regexp = m
		}
	}
	return all
}

// movedBounds moves a comparison's constant by one, the other way than swapping the operator does.
func movedBounds(op string, args []ast.Expr) (moved []ast.Expr) {
	for i, arg := range args {
		bound, ok := arg.AsLiteral().(types.Int)
		if !ok {
			continue
		}
		facing := op
		if i == 0 {
			facing = automata.Mirrored[op]
		}
		delta := types.Int(1)
		if facing == operators.Less || facing == operators.GreaterEquals {
			delta = -1
		}
		next := slices.Clone(args)
		next[i] = factory.NewLiteral(0, bound+delta)
		moved = append(moved, factory.NewCall(0, op, next...))
	}
	return moved
}

// Patterns returns the regular expressions that a rule passes to matches.
func Patterns(rule string) (patterns []string) {
	if tree, ok := automata.ParseRule(rule); ok {
		ast.PreOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
			if name, args := automata.Call(e); name == "matches" {
				if pattern, ok := args[len(args)-1].AsLiteral().(types.String); ok && !slices.Contains(patterns, string(pattern)) {
					patterns = append(patterns, string(pattern))
				}
			}
		}))
	}
	return patterns
}

// matchesSelf reports whether a rule uses the pattern for nothing but to match self.
func matchesSelf(rule, pattern string) bool {
	tree, _ := automata.ParseRule(rule)
	otherUses := 0
	ast.PreOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		if name, args := automata.Call(e); name == "matches" && args[0].AsIdent() == "self" && args[len(args)-1].AsLiteral() == types.String(pattern) {
			otherUses--
		} else if e.AsLiteral() == types.String(pattern) {
			otherUses++
		}
	}))
	return otherUses == 0
}

// WithPattern returns a rule with one of its Patterns replaced.
func WithPattern(rule, pattern, with string) string {
	tree, _ := automata.ParseRule(rule)
	return rewrite(tree, func(e ast.Expr) bool { return e.AsLiteral() == types.String(pattern) }, factory.NewLiteral(0, types.String(with)))
}

func rewrite(tree ast.Expr, is func(ast.Expr) bool, with ast.Expr) string {
	tree = factory.CopyExpr(tree)
	ast.PostOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		if is(e) {
			e.SetKindCase(factory.CopyExpr(with))
		}
	}))
	return unparse(tree)
}

func unparse(e ast.Expr) string {
	source, err := parser.Unparse(e, ast.NewSourceInfo(nil), parser.WrapOnOperators())
	if err != nil {
		panic(fmt.Sprintf("writing a parsed CEL expression: %v", err))
	}
	return source
}

func quote(e ast.Expr) string { return "`" + text.Clip(unparse(e), 60) + "`" }
