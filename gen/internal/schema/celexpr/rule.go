package celexpr

import (
	"cmp"
	"strconv"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/crdsmith/crdsmith/internal/memo"
)

// Verdict is what a rule says about a value.
type Verdict byte

// The verdicts.
const (
	Holds  Verdict = 't'
	Broken Verdict = 'f'
	// Fails means that the rule could not be evaluated.
	Fails Verdict = 'e'
)

// Rule is a compiled rule. It is safe for concurrent use.
type Rule struct {
	// Transition reports whether the rule reads oldSelf.
	Transition bool

	// traced keeps the value of each expression, at several times the cost.
	plain, traced programs
	// bareBelow is the size of input from which the metered programs run.
	bareBelow int
	// watched are the expressions whose values make up a trace.
	watched []ast.Expr
}

// programs are planned on first use.
type programs struct{ bare, metered func() (program, error) }

func programsOf(tree *cel.Ast, traces bool) programs {
	return programs{
		bare:    sync.OnceValues(func() (program, error) { return planBare(tree, traces) }),
		metered: sync.OnceValues(func() (program, error) { return planMetered(tree, traces) }),
	}
}

var compiled memo.Fallible[string, *Rule]

// Compile parses and plans a rule.
func Compile(text string) (*Rule, error) {
	return compiled.Get(text, func() (*Rule, error) { return compile(text) })
}

func compile(text string) (*Rule, error) {
	// The tree from Parse will not do: a program needs its macros expanded.
	tree, issues := env().Parse(text)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	r := &Rule{
		Transition: IsTransition(text), bareBelow: bareBelow(tree.NativeRep().Expr()),
		plain: programsOf(tree, false), traced: programsOf(tree, true),
	}
	if _, err := r.choose(r.plain, 0); err != nil {
		return nil, err
	}
	for e := range All(tree.NativeRep().Expr()) {
		if kind := e.Kind(); kind == ast.CallKind || kind == ast.SelectKind || kind == ast.ComprehensionKind {
			r.watched = append(r.watched, e)
		}
	}
	return r, nil
}

func (r *Rule) choose(p programs, size int) (program, error) {
	if size < r.bareBelow {
		return p.bare()
	}
	return p.metered()
}

func (r *Rule) run(p programs, in Input) (Verdict, interpreter.EvalState) {
	chosen, err := r.choose(p, in.Size)
	if err != nil {
		return Fails, nil
	}
	out, state := chosen(&in)
	switch {
	case types.IsError(out):
		return Fails, state
	case out == types.True:
		return Holds, state
	}
	return Broken, state
}

// Eval runs the rule.
func (r *Rule) Eval(in Input) Verdict {
	verdict, _ := r.run(r.plain, in)
	return verdict
}

// Trace runs the rule, and returns a text that is the same for values that take
// the same way through it: each condition and comparison comes out alike.
func (r *Rule) Trace(in Input) (Verdict, string) {
	verdict, state := r.run(r.traced, in)
	marks := []byte{byte(verdict)}
	if state != nil {
		for _, e := range r.watched {
			marks = append(marks, mark(state.Value, e)...)
		}
	}
	return verdict, string(marks)
}

// mark sums up the value of one expression for a trace.
func mark(valueOf func(id int64) (ref.Val, bool), e ast.Expr) string {
	value, _ := valueOf(e.ID())
	switch v := value.(type) {
	case nil:
		return "-"
	case *types.Err:
		return "e"
	case *types.Optional:
		return strconv.FormatBool(v.HasValue())
	case types.Bool:
		return strconv.FormatBool(bool(v)) + margin(valueOf, e, bool(v))
	case traits.Lister:
		size, _ := v.Size().(types.Int)
		return strconv.Itoa(int(min(size, 2)))
	}
	return "."
}

// margin tells apart the ways in which a condition can have one outcome:
// below, at or above a bound, or by which member of a list.
func margin(valueOf func(id int64) (ref.Val, bool), e ast.Expr, outcome bool) string {
	name, args := Call(e)
	if len(args) != 2 {
		return ""
	}
	left, _ := valueOf(args[0].ID())
	right, _ := valueOf(args[1].ID())
	if text, ok := left.(types.String); ok {
		if name == operators.In && outcome && args[1].Kind() == ast.ListKind {
			return string(text)
		}
		return ""
	}
	if _, ok := Mirrored[name]; !ok || right == nil {
		return ""
	}
	a, leftIsInt := left.(types.Int)
	b, rightIsInt := right.(types.Int)
	if leftIsInt && rightIsInt {
		// Integers next to the bound are marked -1 and 1, and those further off -2 and 2.
		if a == b-1 || a == b+1 {
			return strconv.Itoa(int(a - b))
		}
		return strconv.Itoa(2 * cmp.Compare(a, b))
	}
	if ordered, ok := left.(traits.Comparer); ok {
		if order, ok := ordered.Compare(right).(types.Int); ok {
			return strconv.Itoa(int(order))
		}
	}
	return ""
}
