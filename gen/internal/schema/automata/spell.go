package automata

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// This file writes matches of a pattern by following its syntax. It builds no automaton, so it is quick, and serves
// where Regexp gives ErrTooLarge.

// Spell returns up to limit matches of a pattern, from short to pumped.
func Spell(pattern string, limit int) []string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	matcher := regexp.MustCompile(pattern)
	found := newMemberSet(limit)
	rng := rand.New(rand.NewPCG(0, 0))
	for i := range 4 * limit {
		text := spell(tree, randomStyle{rng: rng, extraRepeats: []int{1, 3, 8, 24}[i%4]})
		if matcher.MatchString(text) {
			found.add(text)
		}
	}
	return found.sorted()
}

// SpellShort returns a few short texts for a pattern, with small numbers and with large ones. It passes over
// assertions such as ^ and \b, so the pattern may be a part of a longer one, and a text may be no match.
func SpellShort(pattern string) (texts []string) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	for _, s := range shortStyles {
		if text := spell(tree, s); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// A style makes the choices that a pattern leaves open.
type style interface {
	literal(re *syntax.Regexp) string
	// inClass takes a class as pairs of a first and a last character. It returns "" if none will do.
	inClass(ranges []rune) string
	anyCharacter() string
	branch(count int) int
	// extra returns how often a repeat goes beyond its minimum, if its maximum allows.
	extra() int
}

// spell returns a text that re matches, but for its assertions.
func spell(re *syntax.Regexp, s style) string {
	var out strings.Builder
	write(&out, re, s)
	return out.String()
}

func write(out *strings.Builder, re *syntax.Regexp, s style) {
	switch re.Op {
	case syntax.OpLiteral:
		out.WriteString(s.literal(re))
	case syntax.OpCharClass:
		out.WriteString(s.inClass(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteString(s.anyCharacter())
	case syntax.OpAlternate:
		write(out, re.Sub[s.branch(len(re.Sub))], s)
	default:
		const longEnough = 4096
		least, most := repeats(re)
		times := min(least+s.extra(), most)
		for i := 0; i < times && (i < least || out.Len() < longEnough); i++ {
			for _, sub := range re.Sub {
				write(out, sub, s)
			}
		}
	}
}

// repeats returns how often the parts of re may occur.
func repeats(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpStar:
		return 0, Unbounded
	case syntax.OpPlus:
		return 1, Unbounded
	case syntax.OpQuest:
		return 0, 1
	case syntax.OpRepeat:
		if re.Max < 0 {
			return re.Min, Unbounded
		}
		return re.Min, re.Max
	default:
		return 1, 1
	}
}

// randomStyle draws each choice. Of a class it takes the ends of the ranges.
type randomStyle struct {
	rng          *rand.Rand
	extraRepeats int
}

func (randomStyle) literal(re *syntax.Regexp) string { return string(re.Rune) }

func (s randomStyle) inClass(ranges []rune) string {
	if len(ranges) == 0 {
		return ""
	}
	return string(ranges[s.rng.IntN(len(ranges))])
}

func (s randomStyle) anyCharacter() string { return string(typeable[s.rng.IntN(len(typeable))]) }

func (s randomStyle) branch(count int) int { return s.rng.IntN(count) }

func (s randomStyle) extra() int { return s.rng.IntN(s.extraRepeats + 1) }

// shortStyle repeats nothing more than it must, and takes characters that a person would.
type shortStyle struct {
	// prefers has the characters to take from a class, the best first.
	prefers string
	// lastBranch takes the last of several alternatives, and not the first.
	lastBranch bool
}

var shortStyles = []shortStyle{
	{prefers: "1a23456789"},
	{prefers: "98765432z", lastBranch: true},
	{prefers: "98765432z"},
	{prefers: "0A"},
	{prefers: "1a", lastBranch: true},
}

func (shortStyle) literal(re *syntax.Regexp) string {
	if re.Flags&syntax.FoldCase != 0 {
		return strings.ToLower(string(re.Rune))
	}
	return string(re.Rune)
}

func (s shortStyle) inClass(ranges []rune) string {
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

func (s shortStyle) anyCharacter() string { return s.prefers[:1] }

func (s shortStyle) branch(count int) int {
	if s.lastBranch {
		return count - 1
	}
	return 0
}

func (shortStyle) extra() int { return 0 }
