package mutant

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// Padded returns member with a character after it, and with one before it. For 1h, the first is 1hr.
func Padded(member string) (after, before []string) {
	after = []string{member + "r", member + "!", member + " ", member + "1"}
	before = []string{"x" + member, "!" + member, " " + member, "1" + member}
	return after, before
}

// Near returns strings like member, which matches the original, on which the mutant may differ from it.
//
// Take ^\d+(h|m)$, the mutant without m, and the member 12h. The group with the change matched h, so Near puts a
// text of the changed branch in its place, and returns 12m. That is far quicker than building the mutant's
// automaton, and it keeps the rest of member, which other constraints may need.
func (m *RegexpMutant) Near(member string) (near []string) {
	if m.isolating == nil {
		return slices.Concat(Padded(member))
	}
	if m.Of.capturing == nil {
		return nil
	}
	submatches := m.Of.capturing.FindStringSubmatchIndex(member)
	if submatches == nil {
		return nil
	}
	isolating := *m.isolating
	for b := m.branch; b.group != nil; b = b.group.parent {
		whole := b.group.branches[b.index]
		source := m.Of.Pattern[whole.start:isolating.start] + isolating.with + m.Of.Pattern[isolating.end:whole.end]
		from, to := submatches[2*b.group.number], submatches[2*b.group.number+1]
		if from < 0 {
			// The group matched no part of member. Try the branch around it, with this branch as the only way in.
			isolating = edit{b.group.outer, "(?:" + source + ")"}
			continue
		}
		for _, part := range automata.SpellShort(source) {
			near = append(near, member[:from]+part+member[to:])
		}
		return near
	}
	return nil
}
