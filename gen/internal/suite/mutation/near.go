package mutation

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// Junk returns member with a character after it, and with one before it. The first is the r of 1hr.
func Junk(member string) (after, before []string) {
	return []string{member + "r", member + "!", member + " ", member + "1"}, []string{"x" + member, "!" + member, " " + member, "1" + member}
}

// Near returns strings like member on which the mutant may differ from the
// original. In place of the part of member that a group matched, each has a
// text that goes through the change. That is far quicker than building the
// mutant's automaton, and keeps the rest of member, which other constraints may need.
func (m *RegexpMutant) Near(member string) (near []string) {
	if m.forced == nil {
		return slices.Concat(Junk(member))
	}
	if m.Of.capturing == nil {
		return nil
	}
	spans := m.Of.capturing.FindStringSubmatchIndex(member)
	if spans == nil {
		return nil
	}
	forced := *m.forced
	for b := m.through; b.group != nil; b = b.parent {
		whole := b.branches[b.index]
		source := m.Of.Pattern[whole.start:forced.start] + forced.with + m.Of.Pattern[forced.end:whole.end]
		if from, to := spans[2*b.number], spans[2*b.number+1]; from >= 0 {
			for _, part := range samples(source) {
				near = append(near, member[:from]+part+member[to:])
			}
			return near
		}
		forced = edit{b.outer, "(?:" + source + ")"}
	}
	return nil
}

// A style is one way to spell a pattern: the characters that it likes best, and which branch it takes.
type style struct {
	likes string
	last  bool
}

var styles = []style{{"1a23456789", false}, {"98765432z", true}, {"98765432z", false}, {"0A", false}, {"1a", true}}

func samples(pattern string) (found []string) {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	for _, s := range styles {
		if sample := s.spell(re); !slices.Contains(found, sample) {
			found = append(found, sample)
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
		return s.likes[:1]
	case syntax.OpCapture, syntax.OpPlus:
		return s.spell(re.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(s.spell(re.Sub[0]), re.Min)
	case syntax.OpAlternate:
		if s.last {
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

func (s style) pick(ranges []rune) string {
	for _, r := range s.likes + " " {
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
