package synth

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/celrule"
	"github.com/crdsmith/crdsmith/gen/internal/model"
)

// Sample is a value of a node, and what one of the node's rules says about it.
type Sample struct {
	// Old is the value that Value replaces, or nil for a create.
	Value, Old any
	Verdict    celrule.Verdict
	// Clean reports that no other rule of the node, or below it, objects.
	Clean bool
}

const (
	// exploreBudget is the number of candidates that are tried for one rule.
	exploreBudget = 3000
	// samplesPerTrace leaves spares for when the rules above a node turn one down.
	samplesPerTrace = 2
)

// Explore returns values of n that between them take each way through a rule
// that the search could find, simplest first. All satisfy the schema. It edits
// what the rule reads, and builds on each value that takes a new way.
func (b *Builder) Explore(n *model.Node, text string) []Sample {
	i := slices.IndexFunc(b.facts(n).rules, func(r *rule) bool { return r.source.Rule == text })
	if i < 0 {
		return nil
	}
	_, start := b.Around(n)
	x := &explorer{Builder: b, node: n, rule: b.facts(n).rules[i], found: map[string]int{}}
	edits := b.edits(n, x.rule)
	if x.rule.Transition {
		x.visit(start, start)
	}
	if !x.rule.Transition || deref(x.rule.source.OptionalOldSelf) {
		x.visit(start, nil)
	}
	for budget := exploreBudget; len(x.queue) > 0 && budget > 0; x.queue = x.queue[1:] {
		from := x.queue[0]
		for _, e := range edits {
			budget--
			value, _ := b.apply(n, from.Value, e, false)
			x.visit(value, from.Old)
			if from.Old != nil {
				old, _ := b.apply(n, from.Old, e, false)
				x.visit(value, old)
				x.visit(from.Value, old)
			}
		}
	}
	return x.samples
}

type explorer struct {
	*Builder
	node *model.Node
	rule *rule
	// found counts the clean samples of each trace; one with none so far is there too.
	found          map[string]int
	queue, samples []Sample
}

func (x *explorer) eval(value, old any) (celrule.Verdict, string) {
	return x.run(x.node, x.rule, value, old)
}

func (x *explorer) visit(value, old any) {
	n := x.node
	verdict, trace := x.eval(value, old)
	count, known := x.found[trace]
	if count >= samplesPerTrace || x.schemaErrors(n, value) > 0 || old != nil && x.schemaErrors(n, old) > 0 {
		return
	}
	s := Sample{Value: value, Old: old, Verdict: verdict}
	if !known {
		x.queue = append(x.queue, s)
		x.found[trace] = 0
		// Other rules may ask for more, which must not change the way through this one.
		same := func(value, old any) bool {
			_, t := x.eval(value, old)
			return t == trace
		}
		if old != nil {
			s.Old = x.repair(n, old, nil, func(old any) bool { return same(s.Value, old) })
		}
		x.exempt = x.rule
		s.Value = x.repair(n, value, nil, func(value any) bool { return same(value, s.Old) })
	}
	x.exempt = x.rule
	s.Clean = x.brokenWithin(n, x.defaulted(n, s.Value), nil) == 0
	x.exempt = nil
	if s.Old != nil && !x.Valid(n, s.Old) {
		return
	}
	if s.Clean {
		x.found[trace]++
	}
	if s.Clean || !known {
		x.samples = append(x.samples, s)
	}
}

func (b *Builder) run(n *model.Node, r *rule, value, old any) (celrule.Verdict, string) {
	if old != nil {
		old = b.defaulted(n, old)
	}
	return r.eval(b.subject(n, b.defaulted(n, value), old))
}

// Eval returns what a rule would say about a value of n; old is nil for a create.
func (b *Builder) Eval(n *model.Node, source apiextv1.ValidationRule, value, old any) celrule.Verdict {
	compiled, err := celrule.Compile(source.Rule)
	if err != nil {
		return celrule.Fails
	}
	verdict, _ := b.run(n, &rule{Rule: compiled, source: source}, value, old)
	return verdict
}

// Put returns a value of n in which a subject at or below n is text.
func (b *Builder) Put(n *model.Node, value any, subject celrule.Subject, text string) any {
	var inner any = text
	if subject.Keys {
		inner = b.Entry(subject.Node, text)
	}
	value, _ = b.apply(n, value, edit{node: subject.Node, change: set(inner)}, false)
	return value
}
