package derive

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
)

// A site is a pattern where it is used: as the keyword, or in a rule.
type site struct {
	*deriver
	constraint constraint
	regexp     *mutation.Regexp
	// put makes a value of the node in which the pattern gets to see a string.
	put func(s string) trial
	// decides reports whether the constraint's verdict hangs on the pattern's.
	decides func(t trial) bool
	// within are the strings that the other constraints are likely to admit.
	within *automata.Language
	// members match the pattern. The first ones suit the other constraints too.
	members []string
	probes  []*probe
}

// A probe is a string that has become a case.
type probe struct {
	text  string
	entry *entry
	// kills are the mutants that rely on the probe.
	kills []*mutation.RegexpMutant
}

func (d *deriver) pattern(c constraint) {
	_, others, ok := c.Strings()
	if !ok {
		d.Gap(d.node, "pattern has no refused case: it applies only to strings")
		return
	}
	s := &site{
		deriver: d, constraint: c, regexp: mutation.RegexpOf(c.Holder().Pattern), within: synth.Likely(others),
		put:     func(s string) trial { return trial{Value: s} },
		decides: func(trial) bool { return true },
	}
	s.run(c.Mutants())
	if slices.ContainsFunc(s.probes, func(p *probe) bool { return refused(p.entry) }) {
		return
	}
	matching, err := automata.Regexp(s.regexp.Pattern)
	switch {
	case err != nil:
		d.Gap(d.node, "pattern has no refused case: %v, and it matches each near miss that was tried", err)
	case matching.Complement().Empty():
		d.Gap(d.node, "pattern has no refused case: it matches every string")
	default:
		var values []any
		for _, stranger := range matching.Complement().Members(8) {
			values = append(values, stranger)
		}
		d.refuse(c, shadowed, values...)
	}
}

func (s *site) run(mutants []mutation.Mutant) {
	matching, err := automata.Regexp(s.regexp.Pattern)
	if err != nil {
		matching = automata.All()
	}
	s.findMembers(matching)
	if len(s.members) > 0 {
		s.probe(s.members[:1], nil)
		after, before := mutation.Junk(s.members[0])
		for _, junk := range [][]string{after, before} {
			s.probe(slices.DeleteFunc(junk, s.regexp.Matches), nil)
		}
	}
	if misses, err := s.within.Minus(matching); err == nil {
		for _, miss := range misses.Members(2) {
			s.probe([]string{miss}, nil)
		}
	}

	hosts := s.packed
	for _, m := range mutants {
		if m.Regexp == nil || m.Regexp.Of != s.regexp || s.noticed(m.Regexp) {
			continue
		}
		if len(s.regexp.Mutants) > packFrom && len(hosts) > 0 && s.pack(hosts[0], m.Regexp) {
			hosts = hosts[1:]
			continue
		}
		s.tellApart(m, matching)
	}
}

func (s *site) findMembers(matching *automata.Language) {
	if usual, ok := s.usual.(string); ok {
		s.members = []string{usual}
	}
	if likely, err := matching.Intersect(s.within); err == nil {
		s.members = append(s.members, likely.Members(3)...)
	}
	s.members = slices.DeleteFunc(append(s.members, matching.Members(1)...), func(m string) bool { return !s.regexp.Matches(m) })
}

// probe makes a case of the best of the strings, and reports whether there was one.
func (s *site) probe(texts []string, kills *mutation.RegexpMutant) bool {
	var best *probe
	for _, text := range texts {
		e := s.offerText(text, kills)
		if e != nil && (best == nil || len(objections(e)) <= 1) {
			if best = (&probe{text: text, entry: e}); len(objections(e)) <= 1 {
				break
			}
		}
	}
	if best == nil {
		return false
	}
	s.probes = append(s.probes, best)
	if s.Add(best.entry) && kills != nil && admitted(best.entry) && len(s.regexp.Mutants) > packFrom {
		best.kills = append(best.kills, kills)
		s.packed = append(s.packed, best)
	}
	return true
}

// offerText returns a case that fails if the pattern changes its mind about text, as kills does if it is given.
func (s *site) offerText(text string, kills *mutation.RegexpMutant) *entry {
	if kills != nil && !kills.Differs(text) {
		return nil
	}
	if t := s.put(text); s.decides(t) {
		if e := s.offer(s.constraint, t); e != nil && pivotal(e) {
			return e
		}
	}
	return nil
}

// noticed reports whether a recent probe tells m apart. The probe for an inner group comes before its branch.
func (s *site) noticed(m *mutation.RegexpMutant) bool {
	for _, p := range slices.Backward(s.probes) {
		if m.Differs(p.text) {
			p.kills = append(p.kills, m)
			return true
		}
	}
	return false
}

// packFrom is the number of mutants from which the patterns of a node share
// cases: one cron schedule can take a branch in each of its five fields.
const packFrom = 40

// pack changes the admitted case of an earlier pattern so that it tells m apart as well.
func (s *site) pack(host *probe, m *mutation.RegexpMutant) bool {
	for _, text := range m.Near(host.text) {
		if slices.ContainsFunc(host.kills, func(k *mutation.RegexpMutant) bool { return !k.Differs(text) }) {
			continue
		}
		if e := s.offerText(text, m); e != nil && admitted(e) {
			e.Name = "patterns admit " + s.describe(e)
			*host.entry, host.text, host.kills = *e, text, append(host.kills, m)
			s.probes = append(s.probes, host)
			return true
		}
	}
	return false
}

// tellApart tries what is cheap first: a member with the changed part spelt anew, and only then automata.
func (s *site) tellApart(m mutation.Mutant, matching *automata.Language) {
	for _, member := range s.members {
		if s.probe(m.Regexp.Near(member), m.Regexp) {
			return
		}
	}
	if changed, ok := m.Difference(); ok && (changed.Empty() || s.probe(changed.Members(4), m.Regexp)) {
		return
	}
	mutant, err := automata.Regexp(m.Regexp.Pattern())
	if err != nil {
		return
	}
	for _, pair := range [][2]*automata.Language{{matching, mutant}, {mutant, matching}} {
		only, err := pair[0].Minus(pair[1])
		if err == nil {
			only, err = only.Intersect(s.within)
		}
		if err == nil && s.probe(only.Members(4), m.Regexp) {
			return
		}
	}
}
