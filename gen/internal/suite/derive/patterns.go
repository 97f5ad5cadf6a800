package derive

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
)

// patternSearch makes the cases of one pattern, be it the keyword or one in a rule.
type patternSearch struct {
	*deriver
	constraint constraint.Constraint
	pattern    *mutant.Regexp
	// put makes a candidate for the node in which the pattern gets to see a string.
	put func(s string) synth.Candidate
	// decides reports whether the constraint's verdict hangs on the pattern's.
	decides func(synth.Candidate) bool
	// within has the strings that the other constraints are likely to admit.
	within *automata.Language

	// matching has the strings that match the pattern, or all strings if its automaton is too large.
	matching *automata.Language
	// members are a few strings that match. The first ones suit the other constraints too.
	members []string
	kept    []*stringCase
}

// stringCase is a case with the string that it shows to a pattern.
type stringCase struct {
	*casebook.Case
	text string
	// kills has the mutants that rely on this case. Packing may change text only so that it still kills them.
	kills []*mutant.RegexpMutant
}

func (d *deriver) pattern(c constraint.Constraint) {
	_, others, ok := mutant.Strings(c)
	if !ok {
		d.gap("pattern has no refused case: it applies only to strings")
		return
	}
	p := &patternSearch{
		deriver: d, constraint: c, pattern: mutant.RegexpOf(c.Holder().Pattern), within: synth.Likely(others),
		put:     func(s string) synth.Candidate { return synth.Candidate{Value: s} },
		decides: func(synth.Candidate) bool { return true },
	}
	p.run(mutant.Of(c))
	if slices.ContainsFunc(p.kept, func(kept *stringCase) bool { return isRefused(kept.Case) }) {
		return
	}
	// The last attempt at a refused case takes strings that may break other constraints too.
	matching, err := automata.Regexp(p.pattern.Pattern)
	switch {
	case err != nil:
		d.gap("pattern has no refused case: %v, and it matches each near miss that was tried", err)
	case matching.Complement().Empty():
		d.gap("pattern has no refused case: it matches every string")
	default:
		var misses []any
		for _, miss := range matching.Complement().Members(8) {
			misses = append(misses, miss)
		}
		d.keepRefused(c, shadowed, misses...)
	}
}

// run keeps a member, near misses, and a string for each of the constraint's mutants that changes this pattern.
func (p *patternSearch) run(mutants []mutant.Mutant) {
	p.findMembers()
	if len(p.members) > 0 {
		p.keepBest(p.members[:1], nil)
		after, before := mutant.Padded(p.members[0])
		p.keepBest(slices.DeleteFunc(after, p.pattern.Matches), nil)
		p.keepBest(slices.DeleteFunc(before, p.pattern.Matches), nil)
	}
	if misses, err := p.within.Minus(p.matching); err == nil {
		for _, miss := range misses.Members(2) {
			p.keepBest([]string{miss}, nil)
		}
	}

	// These are the hosts that earlier patterns have left. Each takes one branch of this pattern.
	freeHosts := p.hosts
	for _, m := range mutants {
		if m.Regexp == nil || m.Regexp.Of != p.pattern {
			continue
		}
		if killer := p.killerOf(m.Regexp); killer != nil {
			killer.kills = append(killer.kills, m.Regexp)
		} else if p.packs() && len(freeHosts) > 0 && p.packInto(freeHosts[0], m.Regexp) {
			freeHosts = freeHosts[1:]
		} else {
			p.tellApart(m)
		}
	}
}

func (p *patternSearch) findMembers() {
	var err error
	p.matching, err = automata.Regexp(p.pattern.Pattern)
	if err != nil {
		p.matching = automata.All()
	}
	var guesses []string
	if usual, ok := p.usual.(string); ok {
		guesses = append(guesses, usual)
	}
	if likely, err := p.matching.Intersect(p.within); err == nil {
		guesses = append(guesses, likely.Members(3)...)
	}
	guesses = append(guesses, p.matching.Members(1)...)
	p.members = slices.DeleteFunc(guesses, func(s string) bool { return !p.pattern.Matches(s) })
}

// keepBest makes a case of the best of the strings, and reports whether there was one.
// Unless m is nil, the case must kill that mutant.
func (p *patternSearch) keepBest(candidates []string, m *mutant.RegexpMutant) bool {
	best, found := synth.Witness(candidates, synth.Budget{}, func(s string) (*stringCase, synth.Outcome) {
		tc := p.caseOfString(s, m)
		if tc == nil {
			return nil, synth.Missed
		}
		return &stringCase{Case: tc, text: s}, outcomeOf(tc)
	})
	if !found {
		return false
	}
	p.kept = append(p.kept, best)
	isNew := p.book.Add(best.Case)
	if isNew && m != nil && isAdmitted(best.Case) && p.packs() {
		best.kills = append(best.kills, m)
		p.hosts = append(p.hosts, best)
	}
	return true
}

// caseOfString returns a case that fails if the pattern's verdict on s changes, or nil.
// Unless m is nil, that mutant must change it.
func (p *patternSearch) caseOfString(s string, m *mutant.RegexpMutant) *casebook.Case {
	if m != nil && !m.Differs(s) {
		return nil
	}
	return p.bestWhere(p.constraint, []synth.Candidate{p.put(s)}, p.decides, isDecisive)
}

// killerOf returns a case that kills m already, or nil. It looks at the latest first: the case for a group inside a
// branch was made just before that branch's turn.
func (p *patternSearch) killerOf(m *mutant.RegexpMutant) *stringCase {
	for _, kept := range slices.Backward(p.kept) {
		if m.Differs(kept.text) {
			return kept
		}
	}
	return nil
}

// packs reports whether the pattern shares cases with others, as the package comment shows.
func (p *patternSearch) packs() bool { return len(p.pattern.Mutants) > mutant.ManyMutants }

// packInto changes the admitted case of an earlier pattern so that it kills m as well, and reports whether it could.
func (p *patternSearch) packInto(host *stringCase, m *mutant.RegexpMutant) bool {
	for _, s := range m.Near(host.text) {
		escapes := func(earlier *mutant.RegexpMutant) bool { return !earlier.Differs(s) }
		if slices.ContainsFunc(host.kills, escapes) {
			continue
		}
		tc := p.caseOfString(s, m)
		if tc == nil || isRefused(tc) {
			continue
		}
		tc.Name = "patterns admit " + p.describe(tc)
		*host.Case = *tc // the book holds this pointer
		host.text = s
		host.kills = append(host.kills, m)
		p.kept = append(p.kept, host)
		return true
	}
	return false
}

// tellApart adds a case that kills m. It tries what is cheap first: a member with the changed part spelt anew,
// and only then automata.
func (p *patternSearch) tellApart(m mutant.Mutant) {
	for _, member := range p.members {
		if p.keepBest(m.Regexp.Near(member), m.Regexp) {
			return
		}
	}
	if difference, ok := m.Difference(); ok {
		if difference.Empty() || p.keepBest(difference.Members(4), m.Regexp) {
			return
		}
	}
	changed, err := automata.Regexp(m.Regexp.Pattern())
	if err != nil {
		return
	}
	if !p.keepBest(p.onlyIn(p.matching, changed), m.Regexp) {
		p.keepBest(p.onlyIn(changed, p.matching), m.Regexp)
	}
}

// onlyIn returns a few strings of a that b lacks, and that suit the other constraints.
func (p *patternSearch) onlyIn(a, b *automata.Language) []string {
	only, err := a.Minus(b)
	if err != nil {
		return nil
	}
	suitable, err := only.Intersect(p.within)
	if err != nil {
		return nil
	}
	return suitable.Members(4)
}
