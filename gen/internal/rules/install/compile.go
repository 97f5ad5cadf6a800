package install

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// compiled is one CEL rule of a node, as one release reads it.
type compiled struct {
	*subject
	index int
	// check is the rule, and message its messageExpression. Each is nil if it is empty, or if err is set.
	check, message *expression
	err            error
}

func (c compiled) rule() apiextv1.ValidationRule { return c.node.AllRules()[c.index] }

// reliesOnLeniency reports whether a later release may refuse to compile the rule.
func (c compiled) reliesOnLeniency() bool {
	return c.check != nil && c.check.lenient || c.message != nil && c.message.lenient
}

// expression is CEL that compiles.
type expression struct {
	env *cel.Env
	// older is made from tree by untracked.
	tree, older *cel.Ast
	// lenient is set if the linked cel-go would not compile it.
	lenient bool
}

// compile returns the rules of the node. It returns none for a schema that the server refuses for other reasons.
func (s *subject) compile(r release.Release) (all []compiled) {
	self := s.typeOn(r)
	if self == nil {
		return nil
	}
	self = self.MaybeAssignTypeName("selfType")
	envs := map[bool]*cel.Env{}
	for i, rule := range s.node.AllRules() {
		optional := ptr.Deref(rule.OptionalOldSelf, false)
		if envs[optional] == nil {
			env, err := environmentOf(self, optional, r)
			if err != nil {
				return nil
			}
			envs[optional] = env
		}
		all = append(all, compileRule(compiled{subject: s, index: i}, envs[optional], r))
	}
	return all
}

func environmentOf(self *apiservercel.DeclType, optionalOldSelf bool, r release.Release) (*cel.Env, error) {
	oldSelf := self.CelType()
	if optionalOldSelf {
		oldSelf = types.NewOptionalType(oldSelf)
	}
	set, err := environment.MustBaseEnvSet(r.CompatibilityVersion()).Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		EnvOptions:        []cel.EnvOption{cel.Variable("self", self.CelType()), cel.Variable("oldSelf", oldSelf)},
		DeclTypes:         []*apiservercel.DeclType{self},
	})
	if err != nil {
		return nil, err
	}
	return set.NewExpressionsEnv(), nil
}

func compileRule(c compiled, env *cel.Env, r release.Release) compiled {
	check, err := compileExpression(c.rule().Rule, cel.BoolType, env, r)
	if err != nil {
		c.err = err
		return c
	}
	message, err := compileExpression(c.rule().MessageExpression, cel.StringType, env, r)
	if err != nil {
		c.err = fmt.Errorf("messageExpression %w", err)
		return c
	}
	c.check, c.message = check, message
	return c
}

func compileExpression(text string, want *cel.Type, env *cel.Env, r release.Release) (x *expression, err error) {
	if strings.TrimSpace(text) == "" {
		return x, nil
	}
	x = &expression{env: env}
	var issues *cel.Issues
	x.tree, issues = env.Compile(text)
	if issues.Err() != nil {
		x = compileLeniently(text, env, r)
	}
	if x == nil {
		return nil, errors.New("compilation failed: " + issues.String())
	}
	if err := checkSyntax(text, r); err != nil {
		return nil, fmt.Errorf("compilation failed: %w", err)
	}
	if x.tree.OutputType() != want {
		return nil, fmt.Errorf("cel expression must evaluate to a %s", want)
	}
	if _, err := x.env.Program(x.tree); err != nil {
		return nil, fmt.Errorf("program instantiation failed: %w", err)
	}
	return x, nil
}

// compileLeniently compiles what r lets through and the linked cel-go does not. It returns nil for all else.
func compileLeniently(text string, env *cel.Env, r release.Release) *expression {
	tree, issues := env.Parse(text)
	if issues.Err() != nil {
		return nil
	}
	if !r.Has(release.FormatChecks) {
		restore := hideFormatStrings(tree.NativeRep())
		defer restore()
	}
	if !r.Has(release.NoDurationOfInt) {
		ofInt := cel.Overload("int64_to_duration", []*cel.Type{cel.IntType}, cel.DurationType)
		var err error
		if env, err = env.Extend(cel.Function("duration", ofInt)); err != nil {
			return nil
		}
	}
	tree, issues = env.Check(tree)
	if issues.Err() != nil {
		return nil
	}
	return &expression{env: env, tree: tree, lenient: true}
}

// hideFormatStrings adds an empty string to the receiver of each format, since cel-go checks only a
// literal one. restore takes them out again, so that they add nothing to the cost.
func hideFormatStrings(tree *ast.AST) (restore func()) {
	id := ast.MaxID(tree)
	factory := ast.NewExprFactory()
	var hidden []ast.Expr
	setReceiver := func(e, receiver ast.Expr) {
		e.SetKindCase(factory.NewMemberCall(e.ID(), "format", receiver, e.AsCall().Args()...))
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		call := e.AsCall()
		if call.FunctionName() != "format" || !call.IsMemberFunction() {
			return
		}
		id += 2
		setReceiver(e, factory.NewCall(id, operators.Add, call.Target(), factory.NewLiteral(id-1, types.String(""))))
		hidden = append(hidden, e)
	}))
	return func() {
		for _, e := range hidden {
			sum := e.AsCall().Target()
			setReceiver(e, sum.AsCall().Args()[0])
		}
	}
}
