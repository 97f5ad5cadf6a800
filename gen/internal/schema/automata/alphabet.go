package automata

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// alphabet splits the code points into classes that an automaton does not tell apart.
type alphabet struct {
	starts  []rune // the first code point of each interval, ascending from 0
	class   []int  // the class of each interval
	classes int
	ascii   *[utf8.RuneSelf]int32 // the classes of the commonest code points
}

func oneClass() alphabet {
	a, _ := partition(nil, func(rune) bool { return true })
	return a
}

// partition cuts the code points at cuts and gives intervals with equal signatures one class.
// It also returns each class's signature.
func partition[K comparable](cuts []rune, signature func(rune) K) (alphabet, []K) {
	const firstSurrogate, afterSurrogates = 0xD800, 0xE000
	starts := []rune{0}
	for _, r := range cuts {
		// No string holds a surrogate, so none may stand for an interval.
		if r >= firstSurrogate && r < afterSurrogates {
			r = afterSurrogates
		}
		if r <= unicode.MaxRune {
			starts = append(starts, r)
		}
	}
	slices.Sort(starts)

	var a alphabet
	var signatures []K
	ids := map[K]int{}
	for _, r := range slices.Compact(starts) {
		key := signature(r)
		id, seen := ids[key]
		if !seen {
			id = len(signatures)
			ids[key] = id
			signatures = append(signatures, key)
		}
		if n := len(a.class); n == 0 || a.class[n-1] != id {
			a.starts = append(a.starts, r)
			a.class = append(a.class, id)
		}
	}
	a.classes = len(signatures)
	a.ascii = new([utf8.RuneSelf]int32)
	for r := range a.ascii {
		a.ascii[r] = int32(a.search(rune(r)))
	}
	return a, signatures
}

func (a *alphabet) classOf(r rune) int {
	if r < utf8.RuneSelf {
		return int(a.ascii[r])
	}
	return a.search(r)
}

func (a *alphabet) search(r rune) int {
	i, exact := slices.BinarySearch(a.starts, r)
	if !exact {
		i--
	}
	return a.class[i]
}

// refine returns the alphabet that tells apart whatever a or b does, and for each of its classes
// the class in a and in b.
func (a *alphabet) refine(b alphabet) (alphabet, [][2]int) {
	return partition(slices.Concat(a.starts, b.starts), func(r rune) [2]int {
		return [2]int{a.classOf(r), b.classOf(r)}
	})
}

// typeable lists printable ASCII with the characters that look most like a person's choice first.
const typeable = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-._/:+*@=,%!?#$&~^|;()[]{}<> '`\"\\"

// runeSet selects the code points that members are made of.
type runeSet int

const (
	typeableRune runeSet = iota
	anyRune
	runeSets
)

// letter is a class with the code points that stand for it.
type letter struct {
	class     int
	nice      rune // the one that comes first in typeable
	low, high rune // the extremes among its typeable code points, digits before others
}

// letters returns the classes that have a code point in set, the nicest first.
func (a *alphabet) letters(set runeSet) []letter {
	var out []letter
	seen := make([]bool, a.classes)
	add := func(r rune) {
		if class := a.classOf(r); !seen[class] {
			seen[class] = true
			low, high := a.extremes(class, r)
			out = append(out, letter{class: class, nice: r, low: low, high: high})
		}
	}
	for _, r := range typeable {
		add(r)
	}
	if set == anyRune {
		for _, r := range slices.Concat([]rune("é\n\t"), a.starts) {
			add(r)
		}
	}
	return out
}

func (a *alphabet) extremes(class int, fallback rune) (low, high rune) {
	inClass := func(r rune) bool { return a.classOf(r) == class }
	for _, run := range []string{"0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"} {
		if i := strings.IndexFunc(run, inClass); i >= 0 {
			return rune(run[i]), rune(run[strings.LastIndexFunc(run, inClass)])
		}
	}
	return fallback, fallback
}
