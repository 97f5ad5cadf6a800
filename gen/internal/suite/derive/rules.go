package derive

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/internal/text"
)

// ruleSearch makes the cases of one CEL rule.
type ruleSearch struct {
	*deriver
	constraint constraint.Constraint
	evaluator  *synth.Evaluator
	// pool has candidates that take each way through the rule, those that break no other rule first.
	pool []synth.Candidate
	// kept are the rule's cases so far.
	kept []*casebook.Case
	// searches counts the mutants that have had a search of their own.
	searches int
}

// maxSearches bounds those searches, which are the costly part.
const maxSearches = 8

func (d *deriver) rule(c constraint.Constraint) {
	r := &ruleSearch{deriver: d, constraint: c, evaluator: d.book.Evaluator(d.node)}
	r.pool = r.explore()
	r.keepBest(r.pool, r.gets(celexpr.Holds), isAdmitted)
	mutants := mutant.Of(c)
	for _, pattern := range celexpr.Patterns(c.Rule().Rule) {
		r.patternInRule(pattern, mutants)
	}
	for _, m := range mutants {
		if m.Regexp == nil {
			r.tellApart(m)
		}
	}
	if !slices.ContainsFunc(r.kept, isAdmitted) && !r.hasExample(isAdmitted) {
		r.askForExample("admitted", "satisfies", "admit")
	}
	if !slices.ContainsFunc(r.kept, isRefused) {
		r.findRefused()
	}
}

// explore returns candidates that take each way through the rule and through its rivals, which are mutants of it.
func (r *ruleSearch) explore(rivals ...string) []synth.Candidate {
	var clean, mixed []synth.Candidate
	for _, found := range r.book.Explore(r.node, r.constraint.Rule().Rule, rivals...) {
		switch {
		case found.Verdict == celexpr.Fails:
		case found.Clean:
			clean = append(clean, found.Candidate)
		default:
			mixed = append(mixed, found.Candidate)
		}
	}
	return append(clean, mixed...)
}

func (r *ruleSearch) eval(rule apiextv1.ValidationRule, candidate synth.Candidate) celexpr.Verdict {
	return r.evaluator.Eval(rule, candidate)
}

// gets returns a test for the candidates that get a verdict from the rule.
func (r *ruleSearch) gets(verdict celexpr.Verdict) func(synth.Candidate) bool {
	return func(candidate synth.Candidate) bool { return r.eval(r.constraint.Rule(), candidate) == verdict }
}

// disagree returns a test for the candidates that get different verdicts from two rules.
func (r *ruleSearch) disagree(a, b apiextv1.ValidationRule) func(synth.Candidate) bool {
	return func(candidate synth.Candidate) bool { return r.eval(a, candidate) != r.eval(b, candidate) }
}

// keepBest adds the best case among the candidates that pass a test, and reports whether there was one.
func (r *ruleSearch) keepBest(candidates []synth.Candidate, test func(synth.Candidate) bool, wanted goal) bool {
	tc := r.bestWhere(r.constraint, candidates, test, wanted)
	if tc == nil {
		return false
	}
	r.book.Add(tc)
	r.kept = append(r.kept, tc)
	return true
}

// findRefused is the last attempt at a refused case, in which a string may break other constraints too.
func (r *ruleSearch) findRefused() {
	candidates := r.pool
	own, others, onStrings := mutant.Strings(r.constraint)
	if onStrings {
		candidates = slices.Concat(r.pool, r.holding(own.Upper.Complement()))
	}
	if r.keepBest(candidates, r.gets(celexpr.Broken), isRefused) {
		return
	}
	refusedByRule := func(example *casebook.Case) bool {
		scratch := *example
		return isRefused(example) && r.expectRefusal(r.constraint, &scratch)
	}
	switch {
	case onStrings && others.Within(own):
		r.gap("%s has no refused case: the other constraints refuse all that it does", r.constraint)
	case !r.hasExample(refusedByRule):
		r.askForExample("refused", "breaks", "refuse")
	}
}

// holding returns a few candidates with a string of the language: as the value, as a list's item or as a map's key.
func (r *ruleSearch) holding(language *automata.Language) (all []synth.Candidate) {
	subject := celexpr.Subject{Node: r.node, Keys: r.node.IsMap()}
	if r.node.IsList() {
		subject.Node = r.node.Elem
	}
	for _, s := range language.Members(4) {
		all = append(all, synth.Candidate{Value: r.book.Put(r.node, r.usual, subject, s)})
	}
	return all
}

func (r *ruleSearch) hasExample(wanted goal) bool {
	return slices.ContainsFunc(r.book.Cases[r.node], func(tc *casebook.Case) bool { return tc.Example && wanted(tc) })
}

func (r *ruleSearch) askForExample(missing, verb, markerName string) {
	c := r.constraint
	r.gap("%s has no %s case: the search found none, and there is no example", c, missing)
	r.warnings.Warnf(c.Pos(), "found no value of %s that %s the rule `%s`; "+
		"add an example (+crdsmith:%s:value=...), or remove the rule if there is none",
		r.book.Where(r.node), verb, text.Clip(c.Rule().Rule, 120), markerName)
}

// tellApart adds a case that fails on a mutant of the rule, unless there is one. It looks in the cheap places first.
func (r *ruleSearch) tellApart(m mutant.Mutant) {
	changed := m.ChangedRule()
	differs := r.disagree(changed, r.constraint.Rule())
	kills := func(tc *casebook.Case) bool { return differs(tc.Candidate) && isDecisive(tc) }
	if slices.ContainsFunc(r.kept, kills) || r.keepBest(r.pool, differs, isDecisive) {
		return
	}
	if difference, ok := m.Difference(); ok {
		if difference.Empty() || r.keepBest(r.holding(difference), differs, isDecisive) {
			return
		}
	}
	if r.searches == maxSearches {
		return
	}
	r.searches++
	found := r.explore(changed.Rule)
	if !r.keepBest(found, differs, isDecisive) {
		r.keepEvaluationError(changed, found)
	}
}

// keepEvaluationError is for a mutant that drops a check such as has(self.x), where each value that needs the
// check is refused by another constraint. That refusal makes the case: under the mutant, the reply also holds an
// evaluation error, which fails it.
func (r *ruleSearch) keepEvaluationError(changed apiextv1.ValidationRule, candidates []synth.Candidate) {
	evaluates := func(candidate synth.Candidate) bool { return r.eval(changed, candidate) != celexpr.Fails }
	failing := slices.DeleteFunc(candidates, evaluates)
	for _, other := range r.constraints {
		if tc := r.best(other, failing, isRefused); tc != nil {
			r.book.Add(tc)
			return
		}
	}
}

// patternInRule makes the cases of a regular expression that the rule passes to matches.
func (r *ruleSearch) patternInRule(pattern string, mutants []mutant.Mutant) {
	rule := r.constraint.Rule()
	uses := celexpr.Uses(r.node, rule.Rule)
	i := slices.IndexFunc(uses, func(use *celexpr.Use) bool { return slices.Contains(use.Patterns, pattern) })
	if i < 0 || !uses[i].Keys && !uses[i].Node.IsString() {
		return
	}
	subject := uses[i].Subject

	// The strings go into a value for which it matters whether the pattern matches.
	alwaysMatching, neverMatching := rule, rule
	alwaysMatching.Rule = mutant.WithPattern(rule.Rule, pattern, "")
	neverMatching.Rule = mutant.WithPattern(rule.Rule, pattern, `[^\s\S]`)
	decides := r.disagree(alwaysMatching, neverMatching)
	around := synth.Candidate{Value: r.usual}
	if j := slices.IndexFunc(r.pool, decides); j >= 0 {
		around = r.pool[j]
	}
	put := func(s string) synth.Candidate {
		return synth.Candidate{Value: r.book.Put(r.node, around.Value, subject, s), Old: around.Old}
	}

	within := automata.All()
	if _, others, ok := mutant.Strings(r.constraint); ok {
		within = synth.Likely(others)
	} else if !subject.Keys {
		within = synth.Likely(admitted.StringsOf(subject.Node.Schema))
	}
	p := &patternSearch{
		deriver: r.deriver, constraint: r.constraint, pattern: mutant.RegexpOf(pattern),
		put: put, decides: decides, within: within,
	}
	p.run(mutants)
	for _, kept := range p.kept {
		r.kept = append(r.kept, kept.Case)
	}
}
