package synth

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Eval returns what a rule would say about a value of n; old is nil for a create.
func (b *Builder) Eval(n *model.Node, source apiextv1.ValidationRule, value, old any) celexpr.Verdict {
	return b.Evaluator(n).Eval(source, Candidate{Value: value, Old: old})
}

// Evaluator runs many rules on the same few candidates of a node. It prepares each candidate once, and remembers
// the verdicts.
type Evaluator struct {
	builder *Builder
	node    *model.Node
	inputs  map[fingerprint]*input
}

// input is a candidate as rules see it.
type input struct {
	vars     variables
	verdicts map[ruleKey]celexpr.Verdict
}

type ruleKey struct {
	text            string
	optionalOldSelf bool
}

// Evaluator returns one for the candidates of n.
func (b *Builder) Evaluator(n *model.Node) *Evaluator {
	return &Evaluator{builder: b, node: n, inputs: map[fingerprint]*input{}}
}

// Eval returns what a rule would say about a candidate.
func (e *Evaluator) Eval(source apiextv1.ValidationRule, c Candidate) celexpr.Verdict {
	r, err := compileRule(source)
	if err != nil {
		return celexpr.Fails
	}
	id, _ := fingerprintOf([]any{c.Value, c.Old})
	in := e.inputs[id]
	if in == nil {
		vars := e.builder.search().bindWithDefaults(e.node, c.Value, c.Old)
		in = &input{vars: vars, verdicts: map[ruleKey]celexpr.Verdict{}}
		e.inputs[id] = in
	}
	key := ruleKey{source.Rule, r.oldSelfIsOptional()}
	if _, known := in.verdicts[key]; !known {
		in.verdicts[key] = r.eval(in.vars)
	}
	return in.verdicts[key]
}
