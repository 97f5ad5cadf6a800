package celexpr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// IsTransition reports whether a rule reads oldSelf.
func IsTransition(rule string) bool {
	return mentions(rule, "oldSelf", func(e ast.Expr) bool { return IsIdent(e, "oldSelf") })
}

// Calls reports whether a rule calls any of the functions.
func Calls(rule string, functions ...string) bool {
	return slices.ContainsFunc(functions, func(function string) bool {
		return mentions(rule, function, func(e ast.Expr) bool {
			name, _ := Call(e)
			return name == function
		})
	})
}

// mentions reports whether a rule has a wanted expression, which cannot be written without word.
// Most rules lack the word, and those are not parsed.
func mentions(rule, word string, wanted func(ast.Expr) bool) bool {
	if !strings.Contains(rule, word) {
		return false
	}
	tree, ok := Parse(rule)
	if !ok {
		return false
	}
	for e := range All(tree) {
		if wanted(e) {
			return true
		}
	}
	return false
}

// quantityFunctions parse a quantity, and so never return from one with a huge exponent.
var quantityFunctions = []string{"quantity", "isQuantity"}

// ParsesQuantities reports whether a rule of n, or one above it, parses any text as a quantity.
func ParsesQuantities(n *model.Node) bool {
	for ; n != nil; n = n.Parent {
		for _, rule := range n.Schema.XValidations {
			if Calls(rule.Rule, quantityFunctions...) {
				return true
			}
		}
	}
	return false
}

// IsQuantity reports whether the rule parses the subject as a quantity.
func (u *Use) IsQuantity() bool {
	return slices.ContainsFunc(u.Functions, func(f string) bool { return slices.Contains(quantityFunctions, f) })
}

// Patterns returns the regular expressions that a rule passes to matches, each once.
func Patterns(rule string) (patterns []string) {
	tree, ok := Parse(rule)
	if !ok {
		return nil
	}
	for e := range All(tree) {
		if pattern, ok := matchedPattern(e); ok && !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// matchedPattern returns p if e is text.matches(p) or matches(text, p), with a constant p.
func matchedPattern(e ast.Expr) (string, bool) {
	name, args := Call(e)
	if name != "matches" || len(args) != 2 {
		return "", false
	}
	pattern, ok := args[1].AsLiteral().(types.String)
	return string(pattern), ok
}

// Unchanged returns what a rule makes immutable, as paths from the node that holds the rule: the
// empty path for self == oldSelf, and group for self.group == oldSelf.group. It looks at each
// operand of &&, and passes over a comparison that binds only under some condition.
func Unchanged(rule string) (paths []model.Path) {
	tree, ok := Parse(rule)
	if !ok {
		return nil
	}
	for _, operand := range Operands(tree, operators.LogicalAnd) {
		name, args := Call(operand)
		if name != operators.Equals {
			continue
		}
		left, leftPath := selection(args[0])
		right, rightPath := selection(args[1])
		newAndOld := left == "self" && right == "oldSelf" || left == "oldSelf" && right == "self"
		if newAndOld && slices.Equal(leftPath, rightPath) {
			paths = append(paths, leftPath)
		}
	}
	return paths
}

// selection splits variable.a.b into the variable and the path a.b. The variable is "" if e starts otherwise.
func selection(e ast.Expr) (variable string, path model.Path) {
	if e.Kind() != ast.SelectKind {
		return e.AsIdent(), nil
	}
	variable, path = selection(e.AsSelect().Operand())
	return variable, path.Child(fieldName(e.AsSelect().FieldName()))
}

// fieldName returns the JSON name behind a name in a rule, such as max-age for max__dash__age.
func fieldName(inRule string) string {
	if name, ok := apiservercel.Unescape(inRule); ok {
		return name
	}
	return inRule
}

// SeesString reports whether rules see a string of this format as a string. They get the
// other formats as bytes, a timestamp or a duration.
func SeesString(format string) bool {
	return !slices.Contains([]string{"byte", "date", "date-time", "duration"}, format)
}
