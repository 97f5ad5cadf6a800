package synth

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Sample is Judged.
type Sample = Judged

// Judged is a candidate for a node, and what one of the node's rules says about it.
type Judged struct {
	Candidate
	Verdict celexpr.Verdict
	// Clean reports that no other rule of the node, or below it, objects, and that no list has a duplicate.
	Clean bool
}

const (
	// exploreBudget is the work that goes into one rule, and rivalBudget into each later search with rivals.
	exploreBudget, rivalBudget = 40_000, 8000
	// samplesPerTrace leaves spares for when the rules above a node turn one down.
	samplesPerTrace = 2
)

// Explore returns values of n that between them take each way through a rule
// that the search could find, simplest first. All satisfy the schema's keywords. It edits
// what the rule reads, and builds on each value that takes a new way.
//
// Rivals are other rules over the same values. Each way through them is sought
// too, until a clean value is found on which one disagrees with the rule.
func (b *Builder) Explore(n *model.Node, text string, rivals ...string) []Sample {
	i := slices.IndexFunc(b.facts(n).rules, func(r *rule) bool { return r.source.Rule == text })
	if i < 0 {
		return nil
	}
	_, start := b.Around(n)
	x := &explorer{Builder: b, node: n, rule: b.facts(n).rules[i], found: map[string]int{}, tried: attempts{}}
	for _, rival := range rivals {
		if compiled, err := celexpr.Compile(rival); err == nil {
			x.rivals = append(x.rivals, &rule{Rule: compiled, source: x.rule.source})
		}
	}
	edits := b.edits(n, x.rule)
	budget := exploreBudget
	if len(rivals) > 0 {
		budget = rivalBudget
	}
	left, done := b.spend(budget)
	defer done()
	if x.rule.Transition {
		x.visit(start, start)
	}
	if !x.rule.Transition || ptr.Deref(x.rule.source.OptionalOldSelf, false) {
		x.visit(start, nil)
	}
	for ; len(x.queue) > 0; x.queue = x.queue[1:] {
		from := x.queue[0]
		for _, e := range edits {
			if !left() || x.settled {
				return x.samples
			}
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
	node   *model.Node
	rule   *rule
	rivals []*rule
	// found counts the clean samples of each trace; one with none so far is there too.
	found          map[string]int
	queue, samples []Sample
	tried          attempts
	// settled is set once a clean sample tells the rule from a rival.
	settled bool
}

func (x *explorer) eval(value, old any) (_ celexpr.Verdict, _ string, disputed bool) {
	s := x.update(x.node, value, old)
	verdict, trace := x.rule.trace(s)
	for _, rival := range x.rivals {
		other, more := rival.trace(s)
		trace, disputed = trace+more, disputed || other != verdict
	}
	return verdict, trace, disputed
}

func (x *explorer) visit(value, old any) {
	n := x.node
	if !x.tried.add(value, old) {
		return
	}
	verdict, trace, disputed := x.eval(value, old)
	count, known := x.found[trace]
	if count >= samplesPerTrace || x.keywordErrors(n, value) > 0 || old != nil && x.schemaErrors(n, old) > 0 {
		return
	}
	s := Judged{Candidate: Candidate{Value: value, Old: old}, Verdict: verdict}
	if !known {
		x.queue = append(x.queue, s)
		x.found[trace] = 0
		// Other rules may ask for more, which must not change the way through this one.
		same := func(value, old any) bool {
			_, t, _ := x.eval(value, old)
			return t == trace
		}
		if old != nil {
			s.Old = x.repair(n, old, nil, func(old any) bool { return same(s.Value, old) })
		}
		x.exempt = x.rule
		s.Value = x.repair(n, value, nil, func(value any) bool { return same(value, s.Old) })
	}
	x.exempt = x.rule
	s.Clean = x.duplicates(n, s.Value) == 0 && x.brokenWithin(n, x.defaulted(n, s.Value), nil) == 0
	x.exempt = nil
	if s.Old != nil && !x.Valid(n, s.Old) {
		return
	}
	if s.Clean {
		x.found[trace]++
		x.settled = x.settled || disputed && verdict != celexpr.Fails
	}
	if s.Clean || !known {
		x.samples = append(x.samples, s)
	}
}

// update returns what the rules of n receive when value replaces old.
func (b *Builder) update(n *model.Node, value, old any) subject {
	if old != nil {
		old = b.defaulted(n, old)
	}
	return b.subject(n, b.defaulted(n, value), old)
}

// Eval returns what a rule would say about a value of n; old is nil for a create.
func (b *Builder) Eval(n *model.Node, source apiextv1.ValidationRule, value, old any) celexpr.Verdict {
	compiled, err := celexpr.Compile(source.Rule)
	if err != nil {
		return celexpr.Fails
	}
	return (&rule{Rule: compiled, source: source}).eval(b.update(n, value, old))
}

// Put returns a value of n in which a subject at or below n is text.
func (b *Builder) Put(n *model.Node, value any, subject celexpr.Subject, text string) any {
	var inner any = text
	if subject.Keys {
		inner = b.Entry(subject.Node, text)
	}
	value, _ = b.apply(n, value, edit{node: subject.Node, change: set(inner)}, false)
	return value
}
