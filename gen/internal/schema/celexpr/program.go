package celexpr

import (
	"math"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"
)

// The server's programs count their cost as they run, and stop at a limit. Counting takes longer than the rule itself,
// and its environment offers no way to switch it off. So a rule also gets a bare program with the same functions, for
// the inputs that are too small to keep it busy.

// Input is what a rule reads.
type Input struct {
	// OldSelf is nil on a create.
	Self, OldSelf ref.Val
	// Size is about the number of values in the two, with a text counting for its length.
	Size int
}

// ResolveName implements interpreter.Activation.
func (in *Input) ResolveName(name string) (any, bool) {
	switch {
	case name == "self":
		return in.Self, true
	case name == "oldSelf" && in.OldSelf != nil:
		return in.OldSelf, true
	}
	return nil, false
}

// Parent implements interpreter.Activation.
func (*Input) Parent() interpreter.Activation { return nil }

// A program returns the value of a rule. If it was planned to trace, it also returns those of the rule's expressions.
type program func(*Input) (ref.Val, interpreter.EvalState)

var env = sync.OnceValue(func() *cel.Env {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv()
})

// planMetered returns the program that the server would run.
func planMetered(tree *cel.Ast, traces bool) (program, error) {
	var options []cel.ProgramOption
	if traces {
		options = append(options, cel.EvalOptions(cel.OptTrackState))
	}
	planned, err := env().Program(tree, options...)
	if err != nil {
		return nil, err
	}
	return func(in *Input) (ref.Val, interpreter.EvalState) {
		out, details, err := planned.Eval(in)
		if err != nil {
			out = types.WrapErr(err)
		}
		if !traces || details == nil {
			return out, nil
		}
		return out, details.State()
	}, nil
}

var barePlanner = sync.OnceValues(func() (interpreter.Interpreter, error) {
	e, functions := env(), interpreter.NewDispatcher()
	for _, function := range e.Functions() {
		bindings, err := function.Bindings()
		if err != nil {
			return nil, err
		}
		if err := functions.Add(bindings...); err != nil {
			return nil, err
		}
	}
	adapter, provider := e.CELTypeAdapter(), e.CELTypeProvider()
	attributes := interpreter.NewAttributeFactory(e.Container, adapter, provider)
	return interpreter.NewInterpreter(functions, e.Container, provider, adapter, attributes), nil
})

// planBare returns a program that does not count its cost.
func planBare(tree *cel.Ast, traces bool) (program, error) {
	planner, err := barePlanner()
	if err != nil {
		return nil, err
	}
	options := []interpreter.PlannerOption{interpreter.Optimize(), interpreter.CompileRegexConstants(
		library.FindRegexOptimization, library.FindAllRegexOptimization, interpreter.MatchesRegexOptimization)}
	if traces {
		options = append(options, interpreter.EvalStateObserver())
	}
	planned, err := planner.NewInterpretable(tree.NativeRep(), options...)
	if err != nil {
		return nil, err
	}
	return func(in *Input) (ref.Val, interpreter.EvalState) { return runBare(planned, in) }, nil
}

func runBare(planned interpreter.InterpretableV2, in *Input) (out ref.Val, state interpreter.EvalState) {
	// To the server too, a function that panics is a rule that fails.
	defer func() {
		if cause := recover(); cause != nil {
			out, state = types.NewErr("%v", cause), nil
		}
	}()
	frame, err := interpreter.NewExecutionFrame(in)
	if err != nil {
		return types.WrapErr(err), nil
	}
	defer frame.Close()
	observable, traces := planned.(*interpreter.ObservableInterpretable)
	if !traces {
		return planned.Exec(frame), nil
	}
	out = observable.ObserveExec(frame, func(observed any) { state, _ = observed.(interpreter.EvalState) })
	return out, state
}

// meteredOnly are the functions that need the server's program: the first two have no code outside it, and the last
// makes a list of any length.
var meteredOnly = []string{"or", "orValue", "range"}

// bareBelow returns the size of input from which a rule needs the server's program.
func bareBelow(tree ast.Expr) int {
	for e := range All(tree) {
		if name, _ := Call(e); slices.Contains(meteredOnly, name) {
			return 0
		}
	}
	// Few loops run over more than a small part of the input, so the real number of rounds is far lower.
	const largest, rounds = 1000, 1e7
	return int(min(largest, math.Pow(rounds, 1/float64(max(loopDepth(tree), 1)))))
}

// loopDepth returns how many loops run within each other.
func loopDepth(tree ast.Expr) (depth int) {
	for e := range All(tree) {
		if e.Kind() == ast.ComprehensionKind {
			depth = max(depth, 1+loopDepth(e.AsComprehension().LoopStep()))
		}
	}
	return depth
}
