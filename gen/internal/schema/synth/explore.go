package synth

import (
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// Judged is a candidate for a node, and what one of the node's rules says about it.
type Judged struct {
	Candidate
	Verdict celexpr.Verdict
	// Clean reports that no other rule of the node, or below it, objects, and that no list has a duplicate.
	Clean bool
}

const (
	// exploreBudget is the work that goes into one rule.
	exploreBudget = 40_000
	// rivalBudget is the work that goes into each later search with rivals.
	rivalBudget = 8000
	// cleanPerTrace leaves spares for when the rules above a node turn a candidate down.
	cleanPerTrace = 2
)

// Explore returns candidates for n that between them take each way through one of its rules that the search could
// find, simplest first. All satisfy the schema's keywords. The package comment has an example.
//
// Rivals are other rules over the same values. Each way through them is sought
// too, until a clean candidate is found on which one disagrees with the rule.
func (b *Builder) Explore(n *model.Node, text string, rivals ...string) []Judged {
	rules := b.facts(n).rules
	i := slices.IndexFunc(rules, func(r *rule) bool { return r.source.Rule == text })
	if i < 0 {
		return nil
	}
	budget := exploreBudget
	if len(rivals) > 0 {
		budget = rivalBudget
	}
	x := &explorer{
		search: b.search().within(budget),
		node:   n,
		rule:   rules[i],
		tried:  triedSet{},
		clean:  map[string]int{},
	}
	for _, text := range rivals {
		source := x.rule.source
		source.Rule = text
		if rival, err := compileRule(source); err == nil {
			x.rivals = append(x.rivals, rival)
		}
	}
	x.run()
	return x.found
}

type explorer struct {
	search
	node   *model.Node
	rule   *rule
	rivals []*rule

	tried triedSet
	// clean has each trace that was seen, and counts its clean candidates.
	clean map[string]int
	// queue has the first candidate of each trace, until it has been edited.
	queue []Candidate
	found []Judged
	// settled is set once a clean candidate tells the rule from a rival.
	settled bool
}

func (x *explorer) run() {
	_, start := x.Around(x.node)
	edits := x.edits(x.node, x.rule)
	if x.rule.Transition {
		x.visit(start, start)
	}
	if !x.rule.Transition || x.rule.oldSelfIsOptional() {
		x.visit(start, nil)
	}
	for len(x.queue) > 0 {
		from := x.queue[0]
		x.queue = x.queue[1:]
		for _, e := range edits {
			if x.exhausted() || x.settled {
				return
			}
			value := x.edited(x.node, from.Value, e)
			x.visit(value, from.Old)
			if from.Old != nil {
				old := x.edited(x.node, from.Old, e)
				x.visit(value, old)
				x.visit(from.Value, old)
			}
		}
	}
}

// eval runs the rule and its rivals. The trace covers them all, and disputed reports that a rival disagrees.
func (x *explorer) eval(value, old any) (verdict celexpr.Verdict, trace string, disputed bool) {
	vars := x.bindWithDefaults(x.node, value, old)
	verdict, trace = x.rule.trace(vars)
	for _, rival := range x.rivals {
		rivalVerdict, rivalTrace := rival.trace(vars)
		trace += rivalTrace
		disputed = disputed || rivalVerdict != verdict
	}
	return verdict, trace, disputed
}

// visit keeps a candidate if it is the first of its trace, or one of the first clean ones.
func (x *explorer) visit(value, old any) {
	value = x.inOneRequest(value, old)
	if !x.tried.add(value, old) || old != nil && !isSameItem(x.node, value, old) {
		return
	}
	n := x.node
	verdict, trace, disputed := x.eval(value, old)
	count, known := x.clean[trace]
	if count >= cleanPerTrace || x.keywordErrors(n, value) > 0 || old != nil && x.schemaErrors(n, old) > 0 {
		return
	}
	c := Candidate{Value: value, Old: old}
	if !known {
		x.queue = append(x.queue, c)
		x.clean[trace] = 0
		c = x.repairOthers(c, trace)
	}
	clean := x.Duplicates(n, c.Value) == 0 && x.exempting(x.rule).brokenWithin(n, x.Defaulted(n, c.Value), nil) == 0
	if c.Old != nil && !x.valid(n, c.Old) {
		return
	}
	if clean {
		x.clean[trace]++
	}
	if clean && disputed && verdict != celexpr.Fails {
		x.settled = true
	}
	if clean || !known {
		x.found = append(x.found, Judged{Candidate: c, Verdict: verdict, Clean: clean})
	}
}

// inOneRequest returns what the rules see of an update. With a status subresource, one that changes anything else
// leaves the status as it is.
func (x *explorer) inOneRequest(value, old any) any {
	if x.node.Parent != nil || old == nil {
		return value
	}
	w := request.Write{Old: old.(request.Object), Object: value.(request.Object), Status: x.kind.HasStatus}
	if len(w.Updates()) == 1 {
		return value
	}
	return request.WithStatusOf(w.Object, w.Old)
}

// isSameItem reports whether the server would take value for the successor of old. In a map list, that goes by keys.
func isSameItem(n *model.Node, value, old any) bool {
	if n.Name != model.Each {
		return true
	}
	now, _ := value.(map[string]any)
	before, _ := old.(map[string]any)
	differs := func(key string) bool { return !reflect.DeepEqual(now[key], before[key]) }
	return !slices.ContainsFunc(n.Parent.Schema.XListMapKeys, differs)
}

// repairOthers gives the node's other rules what they ask for, as far as that keeps the trace.
func (x *explorer) repairOthers(c Candidate, trace string) Candidate {
	sameTrace := func(value, old any) bool {
		_, other, _ := x.eval(value, old)
		return other == trace
	}
	if c.Old != nil {
		c.Old = x.repair(x.node, c.Old, nil, func(old any) bool { return sameTrace(c.Value, old) })
	}
	c.Value = x.exempting(x.rule).repair(x.node, c.Value, nil, func(value any) bool { return sameTrace(value, c.Old) })
	return c
}

// Put returns a value of n in which a subject at or below n is text.
func (b *Builder) Put(n *model.Node, value any, subject celexpr.Subject, text string) any {
	var inner any = text
	if subject.Keys {
		inner = b.Entry(subject.Node, text)
	}
	return b.search().edited(n, value, edit{node: subject.Node, change: set(inner)})
}
