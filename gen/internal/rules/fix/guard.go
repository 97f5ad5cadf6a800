package fix

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// conversions maps each function that fails on some text to a test of its argument.
var conversions = map[string]string{
	"int":       `%s.matches("^[+-]?[0-9]{1,18}$")`,
	"uint":      `%s.matches("^[0-9]{1,18}$")`,
	"double":    `%s.matches("^[+-]?[0-9]{1,18}([.][0-9]+)?$")`,
	"duration":  `%s.matches("^([0-9]{1,5}([.][0-9]+)?(h|m|s|ms|us|ns)){1,8}$")`,
	"timestamp": `!format.datetime().validate(%s).hasValue()`,
	"quantity":  "isQuantity(%s)", "url": "isURL(%s)", "ip": "isIP(%s)", "cidr": "isCIDR(%s)", "semver": "isSemver(%s)",
}

// Converts reports whether a CEL function fails on text that it cannot convert.
func Converts(function string) bool { return conversions[function] != "" }

// Guard returns the remedy for a rule that fails to evaluate: the rule, with a test in front of
// each step that can fail. fails reports whether a text still fails on a value that broke the rule.
func (s Site) Guard(rule apiextv1.ValidationRule, fails func(text string) bool) report.Remedy {
	var optional, numeric []string
	for _, use := range celexpr.Uses(s.node, rule.Rule) {
		name, _ := apiservercel.Escape(use.Node.Name)
		if n := use.Node; n != s.node && n.Name != model.Each && !n.Required && n.Schema.Default == nil {
			optional = append(optional, name)
		}
		if t := use.Node.Schema.Type; t == "integer" || t == "number" {
			numeric = append(numeric, name)
		}
	}
	g := &guarder{numeric: numeric, dropped: map[int]bool{}}
	text := g.rewrite(rule.Rule)
	if text == "" || fails(text) {
		return s.Waive(report.CELError, "test for the case in the message before the rule relies on it")
	}
	all := slices.Clone(g.guards)
	for i, guard := range slices.Backward(all) {
		// The search may have missed the case of an optional field, but its guard is never wrong.
		if slices.Contains(optional, guard.field) && !strings.Contains(rule.Rule, guard.test) && slices.Index(all, guard) == i {
			continue
		}
		g.dropped[i] = true
		if shorter := g.rewrite(rule.Rule); fails(shorter) {
			g.dropped[i] = false
		} else {
			text = shorter
		}
	}
	if pos, ok := s.node.Origins[rule.Rule]; ok && !s.Owns(pos) {
		return s.Waive(report.CELError, "the rule is declared in a dependency, where it should read "+text)
	}
	return advise(s.Rewrite(rule, text), "check that the guarded cases come out as you mean them to")
}

// guard is a test that keeps one step of a rule from failing.
type guard struct {
	test  string
	field string // set if the test is for its presence
}

// guarder rewrites one rule. Each rewrite meets the same guards in the same order.
type guarder struct {
	numeric []string // fields that convert without fail
	dropped map[int]bool
	guards  []guard
	info    *ast.SourceInfo
}

func (g *guarder) rewrite(rule string) string {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return ""
	}
	tree, errs := p.Parse(common.NewTextSource(rule))
	if len(errs.GetErrors()) > 0 {
		return ""
	}
	g.guards, g.info = nil, tree.SourceInfo()
	g.condition(tree.Expr(), true, false)
	return g.print(tree.Expr())
}

func (g *guarder) print(e ast.Expr) string {
	text, _ := parser.Unparse(e, g.info, parser.WrapOnColumn(math.MaxInt32)) // what parsed can be printed
	return text
}

// condition guards e in place. Where lenient, the rule demands e outright, so it is taken to be
// about fields that are set. Elsewhere a missing field makes e false.
func (g *guarder) condition(e ast.Expr, lenient, nested bool) {
	switch name, args := celexpr.Call(e); name {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional:
		for _, arg := range args {
			g.condition(arg, lenient && name == operators.LogicalAnd, true)
		}
		return
	case operators.Has:
		lenient = false
	}
	needed := g.steps(e, lenient)
	text := g.print(e)
	guarded := false
	for _, i := range slices.Backward(needed) {
		switch guard := g.guards[i]; {
		case g.dropped[i]:
			continue
		case guard.field != "" && lenient:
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
func (g *guarder) steps(e ast.Expr, lenient bool) (needed []int) {
	add := func(field, format string, operands ...ast.Expr) {
		texts := make([]any, len(operands))
		for i, operand := range operands {
			texts[i] = g.print(operand)
		}
		// A step after an optional selection yields no value instead of failing.
		if test := fmt.Sprintf(format, texts...); field == "" || !strings.Contains(test, ".?") {
			needed, g.guards = append(needed, len(g.guards)), append(g.guards, guard{test, field})
		}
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
	case len(args) >= 3 && args[1].Kind() == ast.IdentKind && e.Kind() == ast.CallKind && e.AsCall().IsMemberFunction():
		// Tests inside a loop need its variable, and so have to stay there.
		if slices.Contains([]string{operators.All, operators.Exists, operators.ExistsOne, operators.Filter}, name) {
			g.condition(args[len(args)-1], lenient && name == operators.All, false)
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
	case name == operators.Index && g.isPosition(args[1]):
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

func (g *guarder) isPosition(e ast.Expr) bool {
	_, literal := e.AsLiteral().(types.Int)
	return literal || e.Kind() == ast.SelectKind && slices.Contains(g.numeric, e.AsSelect().FieldName())
}

func (g *guarder) isText(e ast.Expr) bool { return e.Kind() != ast.LiteralKind && !g.isPosition(e) }
