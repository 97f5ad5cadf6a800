package celerror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// conversions maps each function that fails on some text to a test of its argument.
var conversions = map[string]string{
	"int":       `%s.matches("^[+-]?[0-9]{1,18}$")`,
	"uint":      `%s.matches("^[0-9]{1,18}$")`,
	"double":    `%s.matches("^[+-]?[0-9]{1,18}([.][0-9]+)?$")`,
	"duration":  `%s.matches("^([0-9]{1,5}([.][0-9]+)?(h|m|s|ms|us|ns)){1,8}$")`,
	"timestamp": `!format.datetime().validate(%s).hasValue()`,
	"quantity":  "isQuantity(%s)",
	"url":       "isURL(%s)",
	"ip":        "isIP(%s)",
	"cidr":      "isCIDR(%s)",
	"semver":    "isSemver(%s)",
}

// remedy puts a test in front of each step of the rule that can fail, and then drops those tests
// that no failure needs.
//
// In self.min <= self.limits.max, three selections can fail, which gives
//
//	!has(self.min) || !has(self.limits) || !has(self.limits.max) || self.min <= self.limits.max
//
// If limits is required, the rule fails on nothing without the second test, and that one goes.
func (s search) remedy(failures []synth.Judged) report.Remedy {
	site, original := s.version.Site(s.node), s.rule.Rule
	stillFails := func(text string) bool {
		return slices.ContainsFunc(failures, func(f synth.Judged) bool { return s.fails(text, f.Candidate) })
	}
	optional, numeric := s.fieldsRead()
	g := &guarder{numeric: numeric, dropped: map[int]bool{}}
	guarded := g.rewrite(original)
	if guarded == "" || stillFails(guarded) {
		return site.Waive("test for the case in the message before the rule relies on it")
	}

	all := slices.Clone(g.guards)
	for i, guard := range slices.Backward(all) {
		// The search may have missed the case of an optional field, but one test for it is never wrong.
		isOnlyTest := !strings.Contains(original, guard.test) && slices.Index(all, guard) == i
		if isOnlyTest && slices.Contains(optional, guard.field) {
			continue
		}
		g.dropped[i] = true
		if shorter := g.rewrite(original); stillFails(shorter) {
			g.dropped[i] = false
		} else {
			guarded = shorter
		}
	}
	if pos, marked := s.node.Origin(model.Setting{Rule: original}); marked && !site.Owns(pos) {
		return site.Waive("the rule is declared in a dependency, where it should read " + guarded)
	}
	return fix.Advise(site.Rewrite(s.rule, guarded), "check that the guarded cases come out as you mean them to")
}

// fieldsRead returns the names, as CEL spells them, of the optional and the numeric fields that the rule reads.
func (s search) fieldsRead() (optional, numeric []string) {
	for _, use := range celexpr.Uses(s.node, s.rule.Rule) {
		n := use.Node
		name, _ := apiservercel.Escape(n.Name)
		if n != s.node && n.Name != model.Each && !n.Required && n.Schema.Default == nil {
			optional = append(optional, name)
		}
		if n.Schema.Type == "integer" || n.Schema.Type == "number" {
			numeric = append(numeric, name)
		}
	}
	return optional, numeric
}

// guard is a test that keeps one step of a rule from failing.
type guard struct {
	test  string
	field string // set if the test is for its presence
}

// guarder rewrites one rule. Each rewrite meets the same guards in the same order.
type guarder struct {
	numeric []string     // fields that convert without fail
	dropped map[int]bool // the guards to leave out, by their index
	guards  []guard
}

// rewrite returns the rule with its guards, or "" if it does not parse.
func (g *guarder) rewrite(rule string) string {
	shared, ok := celexpr.Parse(rule)
	if !ok {
		return ""
	}
	tree := celexpr.Copy(shared)
	g.guards = nil
	g.condition(tree, true, false)
	return celexpr.Print(tree)
}

// condition guards e in place. If the rule demands e outright, e is taken to be about fields that are
// set, and a missing one makes it true. Elsewhere a missing field makes it false. A nested condition
// is an operand, and needs brackets.
func (g *guarder) condition(e ast.Expr, demanded, nested bool) {
	switch name, args := celexpr.Call(e); name {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional:
		for _, arg := range args {
			g.condition(arg, demanded && name == operators.LogicalAnd, true)
		}
		return
	case operators.Has:
		demanded = false
	}
	needed := g.steps(e, demanded)
	text := celexpr.Print(e)
	guarded := false
	for _, i := range slices.Backward(needed) {
		switch guard := g.guards[i]; {
		case g.dropped[i]:
			continue
		case guard.field != "" && demanded:
			text = "!" + guard.test + " || " + text
		case strings.HasPrefix(text, "!has("):
			text = guard.test + " && (" + text + ")"
		default:
			text = guard.test + " && " + text
		}
		guarded = true
	}
	if guarded && nested {
		text = "(" + text + ")"
	}
	if guarded {
		// The printer writes an identifier as it is, which splices the text in.
		e.SetKindCase(ast.NewExprFactory().NewIdent(e.ID(), text))
	}
}

// steps returns the guards for the steps of e that can fail, in the order in which they run.
func (g *guarder) steps(e ast.Expr, demanded bool) (needed []int) {
	add := func(field, format string, operands ...ast.Expr) {
		texts := make([]any, len(operands))
		for i, operand := range operands {
			texts[i] = celexpr.Print(operand)
		}
		test := fmt.Sprintf(format, texts...)
		// A step after an optional selection yields no value instead of failing.
		if field != "" && strings.Contains(test, ".?") {
			return
		}
		needed = append(needed, len(g.guards))
		g.guards = append(g.guards, guard{test, field})
	}
	if e.Kind() == ast.SelectKind {
		needed = g.steps(e.AsSelect().Operand(), false)
		add(e.AsSelect().FieldName(), "has(%s)", e)
		return needed
	}
	name, args := celexpr.Call(e)
	if e.Kind() == ast.ListKind {
		args = e.AsList().Elements()
	}
	switch {
	case name == operators.Has && args[0].Kind() == ast.SelectKind:
		return g.steps(args[0].AsSelect().Operand(), false)
	case isLoop(e):
		// Tests inside a loop need its variable, and so have to stay there.
		if slices.Contains([]string{operators.All, operators.Exists, operators.ExistsOne, operators.Filter}, name) {
			g.condition(args[len(args)-1], demanded && name == operators.All, false)
		}
		return g.steps(args[0], false)
	case name == operators.LogicalAnd || name == operators.LogicalOr || name == operators.LogicalNot:
		g.condition(e, false, true)
		return nil
	case name == operators.Conditional:
		g.condition(args[0], false, true)
		args = args[1:]
	}
	for _, arg := range args {
		needed = append(needed, g.steps(arg, false)...)
	}
	switch {
	case name == operators.Index && g.isNumber(args[1]):
		add("", "size(%s) > %s", args[0], args[1])
	case name == operators.Index:
		add("", "%s in %s", args[1], args[0])
	case name == operators.Divide || name == operators.Modulo:
		add("", "%s != 0", args[1])
	case conversions[name] != "" && len(args) == 1 && g.isText(args[0]):
		add("", conversions[name], args[0])
	}
	return needed
}

// isLoop reports whether e has the form list.macro(variable, ...).
func isLoop(e ast.Expr) bool {
	_, args := celexpr.Call(e)
	return len(args) >= 3 && e.AsCall().IsMemberFunction() && args[1].Kind() == ast.IdentKind
}

func (g *guarder) isNumber(e ast.Expr) bool {
	_, literal := e.AsLiteral().(types.Int)
	return literal || e.Kind() == ast.SelectKind && slices.Contains(g.numeric, e.AsSelect().FieldName())
}

func (g *guarder) isText(e ast.Expr) bool { return e.Kind() != ast.LiteralKind && !g.isNumber(e) }
