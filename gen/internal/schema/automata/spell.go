package automata

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
)

// Spell returns up to limit matches of a pattern, from short to pumped. It follows the pattern's
// syntax and builds no automaton, so it serves where Regexp gives ErrTooLarge.
func Spell(pattern string, limit int) []string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	matcher := regexp.MustCompile(pattern)
	found := newMemberSet(limit)
	rng := rand.New(rand.NewPCG(0, 0))
	for i := range 4 * limit {
		s := speller{rng: rng, repeats: []int{1, 3, 8, 24}[i%4]}
		s.write(tree)
		// Assertions are passed over, so a spelling may be no match.
		if matcher.MatchString(s.String()) {
			found.add(s.String())
		}
	}
	return found.sorted()
}

type speller struct {
	strings.Builder
	rng     *rand.Rand
	repeats int // the most by which a repeat exceeds its minimum
}

func (s *speller) write(re *syntax.Regexp) {
	const longEnough = 4096
	least, most := re.Min, re.Max
	switch re.Op {
	case syntax.OpLiteral:
		s.WriteString(string(re.Rune))
		return
	case syntax.OpCharClass:
		if len(re.Rune) > 0 {
			s.WriteRune(re.Rune[s.rng.IntN(len(re.Rune))])
		}
		return
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.WriteByte(typeable[s.rng.IntN(len(typeable))])
		return
	case syntax.OpAlternate:
		s.write(re.Sub[s.rng.IntN(len(re.Sub))])
		return
	case syntax.OpStar:
		least, most = 0, -1
	case syntax.OpPlus:
		least, most = 1, -1
	case syntax.OpQuest:
		least, most = 0, 1
	case syntax.OpRepeat:
	default:
		least, most = 1, 1
	}
	times := least + s.rng.IntN(s.repeats+1)
	if most >= 0 {
		times = min(times, most)
	}
	for i := 0; i < times && (i < least || s.Len() < longEnough); i++ {
		for _, sub := range re.Sub {
			s.write(sub)
		}
	}
}
