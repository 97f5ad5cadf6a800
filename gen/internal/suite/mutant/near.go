package mutant

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// Junk returns member with a character after it, and with one before it. The first is the r of 1hr.
func Junk(member string) (after, before []string) {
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
	if m.telling == nil {
		return slices.Concat(Junk(member))
	}
	if m.Of.capturing == nil {
		return nil
	}
	submatches := m.Of.capturing.FindStringSubmatchIndex(member)
	if submatches == nil {
		return nil
	}
	telling := *m.telling
	for b := m.branch; b.group != nil; b = b.group.parent {
		whole := b.group.branches[b.index]
		source := m.Of.Pattern[whole.start:telling.start] + telling.with + m.Of.Pattern[telling.end:whole.end]
		from, to := submatches[2*b.group.number], submatches[2*b.group.number+1]
		if from < 0 {
			// The group matched no part of member. Try the branch around it, with this branch as the only way in.
			telling = edit{b.group.outer, "(?:" + source + ")"}
			continue
		}
		for _, part := range spellings(source) {
			near = append(near, member[:from]+part+member[to:])
		}
		return near
	}
	return nil
}

// A style is one way to choose a string that matches a pattern.
type style struct {
	// prefers has the characters to take from a class, the best first.
	prefers string
	// lastBranch takes the last of several alternatives, and not the first.
	lastBranch bool
}

// styles give small and large numbers, since a constraint that automata cannot read may need either.
var styles = []style{{"1a23456789", false}, {"98765432z", true}, {"98765432z", false}, {"0A", false}, {"1a", true}}

// spellings returns a few short strings that match a pattern.
func spellings(pattern string) (found []string) {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	for _, s := range styles {
		if spelt := s.spell(re); !slices.Contains(found, spelt) {
			found = append(found, spelt)
		}
	}
	return found
}

func (s style) spell(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(re.Rune))
		}
		return string(re.Rune)
	case syntax.OpCharClass:
		return s.pick(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return s.prefers[:1]
	case syntax.OpCapture, syntax.OpPlus:
		return s.spell(re.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(s.spell(re.Sub[0]), re.Min)
	case syntax.OpAlternate:
		if s.lastBranch {
			return s.spell(re.Sub[len(re.Sub)-1])
		}
		return s.spell(re.Sub[0])
	case syntax.OpConcat:
		var b strings.Builder
		for _, sub := range re.Sub {
			b.WriteString(s.spell(sub))
		}
		return b.String()
	default:
		return ""
	}
}

// pick returns a character of a class, which is given as pairs of a first and a last one.
func (s style) pick(ranges []rune) string {
	for _, r := range s.prefers + " " {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= r && r <= pair[1] {
				return string(r)
			}
		}
	}
	for pair := range slices.Chunk(ranges, 2) {
		if r := max(pair[0], '!'); r <= pair[1] && unicode.IsPrint(r) {
			return string(r)
		}
	}
	return ""
}
