package mutant

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/text"
)

var factory = ast.NewExprFactory()

// swapped has the operator that a mutant puts in place of each comparison.
var swapped = map[string]string{
	operators.Less: operators.LessEquals, operators.LessEquals: operators.Less,
	operators.Greater: operators.GreaterEquals, operators.GreaterEquals: operators.Greater,
	operators.Equals: operators.NotEquals, operators.NotEquals: operators.Equals,
}

func ofRule(c constraint.Constraint) []Mutant {
	rule := c.Rule().Rule
	tree, ok := celexpr.Parse(rule)
	if !ok {
		return nil
	}
	all := []Mutant{ruleMutant(c, "negate", func() string { return "!(" + celexpr.Print(tree) + ")" })}
	for e := range celexpr.All(tree) {
		for _, r := range replacementsIn(e) {
			isOld := func(e ast.Expr) bool { return e.ID() == r.old.ID() }
			changed := func() string { return celexpr.Replace(tree, isOld, r.with) }
			all = append(all, ruleMutant(c, r.description, changed))
		}
	}
	for _, pattern := range celexpr.Patterns(rule) {
		for _, changed := range RegexpOf(pattern).Mutants {
			changedRule := func() string { return WithPattern(rule, pattern, changed.Pattern()) }
			m := ruleMutant(c, changed.Description, changedRule)
			m.Regexp = changed
			all = append(all, m)
		}
	}
	return all
}

// ruleMutant prints the changed rule only on demand: a long pattern has hundreds of mutants.
func ruleMutant(c constraint.Constraint, description string, changed func() string) Mutant {
	return newMutant(c, c.String()+": "+description, func(s *constraint.Schema) {
		rule := c.RuleIn(s)
		// The message stays, or a case would notice the change by the rule's text alone.
		rule.Message = refusal.RuleMessage(c.Rule())
		rule.Rule = changed()
	})
}

// replacement puts one expression in place of another.
type replacement struct {
	description string
	old, with   ast.Expr
}

// replacementsIn returns the changes to e itself, and leaves out those to the calls within it.
func replacementsIn(e ast.Expr) (all []replacement) {
	switch operator, args := celexpr.Call(e); {
	case operator == operators.LogicalAnd || operator == operators.LogicalOr:
		for i, operand := range args {
			// In a && b && c, the operand a && b is not dropped as a whole: a and b get their turns.
			if inner, _ := celexpr.Call(operand); inner != operator {
				all = append(all, replacement{"drop " + quote(operand), e, args[1-i]})
			}
		}
	case operator == operators.In && args[1].Kind() == ast.ListKind && args[1].AsList().Size() > 1:
		members := args[1].AsList().Elements()
		for i, member := range members {
			shorter := factory.NewList(0, without(members, i), nil)
			all = append(all, replacement{"drop " + quote(member) + " from its list", args[1], shorter})
		}
	case swapped[operator] != "":
		for _, with := range otherComparisons(operator, args) {
			all = append(all, replacement{quote(e) + " becomes " + quote(with), e, with})
		}
	}
	return all
}

// otherComparisons moves a comparison by one each way. For self < 5 it returns self <= 5 and self < 4.
func otherComparisons(operator string, args []ast.Expr) []ast.Expr {
	others := []ast.Expr{factory.NewCall(0, swapped[operator], args...)}
	for i, arg := range args {
		constant, ok := arg.AsLiteral().(types.Int)
		if !ok {
			continue
		}
		withConstantLast := operator
		if i == 0 {
			withConstantLast = celexpr.Mirrored[operator]
		}
		step := types.Int(1)
		if withConstantLast == operators.Less || withConstantLast == operators.GreaterEquals {
			step = -1
		}
		moved := slices.Clone(args)
		moved[i] = factory.NewLiteral(0, constant+step)
		others = append(others, factory.NewCall(0, operator, moved...))
	}
	return others
}

// WithPattern returns a rule with another pattern in place of one that it passes to matches.
func WithPattern(rule, pattern, with string) string {
	tree, _ := celexpr.Parse(rule)
	isPattern := func(e ast.Expr) bool { return isString(e, pattern) }
	return celexpr.Replace(tree, isPattern, factory.NewLiteral(0, types.String(with)))
}

// onlyMatchesSelf reports whether a rule uses the pattern for nothing but to match self.
func onlyMatchesSelf(rule, pattern string) bool {
	tree, _ := celexpr.Parse(rule)
	uses, usesOnSelf := 0, 0
	for e := range celexpr.All(tree) {
		if isString(e, pattern) {
			uses++
		}
		function, args := celexpr.Call(e)
		if function == "matches" && celexpr.IsIdent(args[0], "self") && isString(args[len(args)-1], pattern) {
			usesOnSelf++
		}
	}
	return uses == usesOnSelf
}

func isString(e ast.Expr, s string) bool { return e.AsLiteral() == types.String(s) }

func quote(e ast.Expr) string { return "`" + text.Clip(celexpr.Print(e), 60) + "`" }
