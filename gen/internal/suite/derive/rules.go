package derive

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
	"github.com/crdsmith/crdsmith/internal/text"
)

// ruleSearch makes the cases of one CEL rule.
type ruleSearch struct {
	*deriver
	constraint constraint
	// pool has values that take each way through the rule, those that break no other rule first.
	pool     []trial
	kept     []*entry
	searches int
}

// maxSearches is the number of a rule's mutants that get a search of their own.
const maxSearches = 8

func (d *deriver) rule(c constraint) {
	r := &ruleSearch{deriver: d, constraint: c}
	r.pool = r.explore()
	r.find(r.pool, celexpr.Holds, admitted)
	mutants := c.Mutants()
	for _, pattern := range mutation.Patterns(c.Rule().Rule) {
		r.pattern(pattern, mutants)
	}
	for _, m := range mutants {
		if m.Regexp == nil {
			r.tellApart(m)
		}
	}
	if !slices.ContainsFunc(r.kept, admitted) {
		r.ask("admitted", "satisfies", "admit", admitted)
	}
	if !slices.ContainsFunc(r.kept, refused) && !r.find(r.strangers(), celexpr.Broken, refused) && !r.redundant() {
		r.ask("refused", "breaks", "refuse", func(e *entry) bool { return refused(e) && blame(c, new(*e)) })
	}
}

func (r *ruleSearch) explore(rivals ...string) (pool []trial) {
	samples := r.Explore(r.node, r.constraint.Rule().Rule, rivals...)
	for _, clean := range []bool{true, false} {
		for _, s := range samples {
			if s.Clean == clean && s.Verdict != celexpr.Fails {
				pool = append(pool, trial{Value: s.Value, Old: s.Old})
			}
		}
	}
	return pool
}

func (r *ruleSearch) verdict(t trial) celexpr.Verdict {
	return r.Eval(r.node, r.constraint.Rule(), t.Value, t.Old)
}

// find keeps the best case among the trials that get a verdict from the rule.
func (r *ruleSearch) find(trials []trial, verdict celexpr.Verdict, wanted func(*entry) bool) bool {
	return r.add(r.bestOf(r.constraint, trials, func(t trial) bool { return r.verdict(t) == verdict }, wanted))
}

func (r *ruleSearch) add(e *entry) bool {
	if e != nil {
		r.Add(e)
		r.kept = append(r.kept, e)
	}
	return e != nil
}

// strangers returns the pool, and for a rule on strings, values that break it whatever the other constraints say.
func (r *ruleSearch) strangers() []trial {
	if own, _, ok := r.constraint.Strings(); ok {
		return slices.Concat(r.pool, r.spelt(own.Upper.Complement().Members(4)))
	}
	return r.pool
}

// spelt returns values of a string, or of a list or a map with one such item or key.
func (r *ruleSearch) spelt(texts []string) (all []trial) {
	subject := celexpr.Subject{Node: r.node, Keys: r.node.IsMap()}
	if r.node.IsList() {
		subject.Node = r.node.Elem
	}
	for _, s := range texts {
		all = append(all, trial{Value: r.Put(r.node, r.usual, subject, s)})
	}
	return all
}

// redundant reports, and states, that automata show that nothing can break the rule alone.
func (r *ruleSearch) redundant() bool {
	own, others, ok := r.constraint.Strings()
	if !ok {
		return false
	}
	breaking, err := others.Upper.Minus(own.Lower)
	if err != nil || !breaking.Empty() {
		return false
	}
	r.Gap(r.node, "%s has no refused case: the other constraints refuse all that it does", r.constraint)
	return true
}

// ask states that the search failed. Unless an example covers for it, it asks the author for one.
func (r *ruleSearch) ask(missing, verb, marker string, covers func(*entry) bool) {
	if slices.ContainsFunc(r.Entries(r.node), func(e *entry) bool { return e.IsExample() && covers(e) }) {
		return
	}
	c := r.constraint
	r.Gap(r.node, "%s has no %s case: the search found none, and there is no example", c, missing)
	r.warnings.Warnf(c.Pos(), "found no value of %s that %s the rule `%s`; add an example (+crdsmith:%s:value=...), or remove the rule if there is none",
		r.Where(r.node), verb, text.Clip(c.Rule().Rule, 120), marker)
}

// tellApart adds a case that fails on a mutant of the rule, unless there is one.
func (r *ruleSearch) tellApart(m mutation.Mutant) {
	mutated := m.Mutated()
	differs := func(t trial) bool { return r.Eval(r.node, mutated, t.Value, t.Old) != r.verdict(t) }
	if slices.ContainsFunc(r.kept, func(e *entry) bool { return differs(e.Trial) && pivotal(e) }) {
		return
	}
	among := func(trials []trial) bool {
		return r.add(r.bestOf(r.constraint, trials, differs, pivotal))
	}
	if among(r.pool) {
		return
	}
	if changed, ok := m.Difference(); ok && (changed.Empty() || among(r.spelt(changed.Members(4)))) {
		return
	}
	if r.searches++; r.searches > maxSearches {
		return
	}
	more := r.explore(mutated.Rule)
	if among(more) {
		return
	}
	// A guard may matter only where another rule refuses: without it, the reply would hold an evaluation error too.
	fails := slices.DeleteFunc(more, func(t trial) bool { return r.Eval(r.node, mutated, t.Value, t.Old) != celexpr.Fails })
	for _, other := range r.constraints {
		if e := r.best(other, fails, refused); e != nil {
			r.Add(e)
			return
		}
	}
}

// pattern makes the cases of a regular expression in the rule.
func (r *ruleSearch) pattern(pattern string, mutants []mutation.Mutant) {
	rule := r.constraint.Rule()
	always, never := rule, rule
	always.Rule, never.Rule = mutation.WithPattern(rule.Rule, pattern, ""), mutation.WithPattern(rule.Rule, pattern, `[^\s\S]`)
	decides := func(t trial) bool {
		return r.Eval(r.node, always, t.Value, t.Old) != r.Eval(r.node, never, t.Value, t.Old)
	}
	uses := celexpr.Uses(r.node, rule.Rule)
	i := slices.IndexFunc(uses, func(u *celexpr.Use) bool { return slices.Contains(u.Patterns, pattern) })
	if i < 0 || !uses[i].Keys && !synth.IsString(uses[i].Node) {
		return
	}
	subject, around := uses[i].Subject, trial{Value: r.usual}
	if j := slices.IndexFunc(r.pool, decides); j >= 0 {
		around = r.pool[j]
	}
	within := automata.All()
	if _, others, ok := r.constraint.Strings(); ok {
		within = synth.Likely(others)
	} else if !subject.Keys {
		within = synth.Likely(automata.OfSchema(subject.Node.Schema))
	}
	s := &site{
		deriver: r.deriver, constraint: r.constraint, regexp: mutation.RegexpOf(pattern), decides: decides, within: within,
		put: func(s string) trial { return trial{Value: r.Put(r.node, around.Value, subject, s), Old: around.Old} },
	}
	s.run(mutants)
	for _, p := range s.probes {
		r.kept = append(r.kept, p.entry)
	}
}
