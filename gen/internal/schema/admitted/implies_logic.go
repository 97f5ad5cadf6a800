package admitted

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// followsByLogic reads the rule c as a formula, and reports whether it is true of all that old admits.
// It knows that the old rules hold, that required fields are there, and that fields and enum members
// which the old schema lacks are not.
//
// So !has(self.a) || self.a < self.b follows from the old rule self.a < self.b, which is one of its
// alternatives. It also follows if a is a new field, which no old object has.
func followsByLogic(old *model.Node, c constraint.Constraint) bool {
	tree, ok := celexpr.Parse(c.Rule().Rule)
	if !ok {
		return false
	}
	facts := oldFacts{old: old, next: c.Node}
	for _, oldRule := range old.Schema.XValidations {
		oldTree, ok := celexpr.Parse(oldRule.Rule)
		if !ok || !runsWhenever(oldRule, c.Rule()) {
			continue
		}
		facts.holding = append(facts.holding, celexpr.Operands(oldTree, operators.LogicalAnd)...)
	}
	return celexpr.Logic[bool]{
		Always: true,
		And:    func(a, b bool) bool { return a && b },
		Or:     func(a, b bool) bool { return a || b },
		Given:  facts.byOldRule,
		Atom:   facts.byOldFields,
	}.When(tree, true)
}

// runsWhenever reports whether the server runs rule, with the same oldSelf, on each write that it runs other on.
func runsWhenever(rule, other apiextv1.ValidationRule) bool {
	if !celexpr.IsTransition(rule.Rule) {
		return true
	}
	sameOldSelf := ptr.Deref(rule.OptionalOldSelf, false) == ptr.Deref(other.OptionalOldSelf, false)
	return celexpr.IsTransition(other.Rule) && sameOldSelf
}

// oldFacts is what is true of every value that the old node admits. Its methods report whether an
// expression surely has an outcome.
type oldFacts struct {
	old, next *model.Node
	// holding are the old rules, taken apart at each &&.
	holding []ast.Expr
}

func (f oldFacts) byOldRule(e ast.Expr, outcome bool) bool {
	return outcome && slices.ContainsFunc(f.holding, func(old ast.Expr) bool { return celexpr.Widens(e, old) })
}

func (f oldFacts) byOldFields(e ast.Expr, outcome bool) bool {
	name, args := celexpr.Call(e)
	if len(args) == 0 || celexpr.FieldOfSelf(args[0]) == "" {
		return false
	}
	field := celexpr.FieldOfSelf(args[0])
	was, is := f.old.Child(field), f.next.Child(field)
	alwaysSet := was != nil && was.Required && !was.Schema.Nullable
	switch {
	case name == operators.Has && outcome:
		return alwaysSet && is != nil
	case name == operators.Has:
		isNew := was == nil && !f.old.IsMap() && !f.old.KeepsUnknown()
		return isNew && is != nil && is.Schema.Default == nil
	case name == operators.Equals && !outcome, name == operators.NotEquals && outcome:
		text, isText := args[1].AsLiteral().(types.String)
		return isText && alwaysSet && !StringsAt(was).Upper.Contains(string(text))
	}
	return false
}
