package automata

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxMemberLength is the length of the longest member that is ever spelt out.
const MaxMemberLength = 1 << 21

// view is a band seen through one of its walkers.
type view struct {
	min, max int
	*walker
}

// views yields the bands over printable ASCII, and then over every code point.
func (l *Language) views() iter.Seq[view] {
	return func(yield func(view) bool) {
		for set := range runeSets {
			for _, b := range l.bands {
				if b.dfa != nothing && !yield(view{b.min, min(b.max, MaxMemberLength), b.walker(set)}) {
					return
				}
			}
		}
	}
}

// complete returns the shortest member that starts with prefix, which leads to state.
func (v view) complete(prefix []rune, state int32) (string, bool) {
	k, ok := v.distance(state, v.min-len(prefix), v.max-len(prefix))
	if !ok {
		return "", false
	}
	return v.finish(slices.Clone(prefix), state, k, nicest), true
}

// Shortest returns the shortest member that a person might type: printable ASCII if any member is,
// with letters and digits before punctuation.
func (l *Language) Shortest() (string, bool) {
	for v := range l.views() {
		if member, ok := v.complete(nil, 0); ok {
			return member, true
		}
	}
	return "", false
}

// OfLength returns a member of exactly n code points, chosen as by Shortest.
func (l *Language) OfLength(n int) (string, bool) { return l.ofLength(n, nicest) }

func (l *Language) ofLength(n int, choose chooser) (string, bool) {
	for v := range l.views() {
		if _, ok := v.distance(0, max(n, v.min), min(n, v.max)); ok {
			return v.finish(nil, 0, n, choose), true
		}
	}
	return "", false
}

// longest returns the longest member of at most limit code points.
func (l *Language) longest(limit int) (string, bool) {
	for _, b := range slices.Backward(l.bands) {
		for n := min(limit, b.max, MaxMemberLength); n >= b.min && b.dfa != nothing; n-- {
			if row, _ := b.walker(anyRune).row(n); row.has(0) {
				return l.OfLength(n)
			}
		}
	}
	return "", false
}

// Boundary returns the members of the least length, and of the greatest up to limit, each spelt
// with the lowest and with the highest digits: for ^[0-9]{1,3}h$, 0h, 9h, 000h and 999h.
func (l *Language) Boundary(limit int) []string {
	var out []string
	shortest, _ := l.Shortest()
	longest, _ := l.longest(limit)
	for _, member := range []string{shortest, longest} {
		for _, choose := range []chooser{lowest, highest} {
			if s, ok := l.ofLength(utf8.RuneCountInString(member), choose); ok && !slices.Contains(out, s) {
				out = append(out, s)
			}
		}
	}
	return out
}

// edge is a transition with the nicest of the shortest words that lead up to it.
type edge struct {
	prefix []rune
	from   int32
	letter letter
}

// edges yields the transitions that can still lead to a member, nearest to the start first.
func (v view) edges() iter.Seq[edge] {
	return func(yield func(edge) bool) {
		prefixes := map[int32][]rune{0: nil}
		for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
			prefix := prefixes[queue[0]]
			for _, l := range v.usable {
				to := v.step(queue[0], l.class)
				if _, ok := v.distance(to, 0, v.max-len(prefix)-1); !ok {
					continue
				}
				if _, seen := prefixes[to]; !seen {
					prefixes[to] = append(slices.Clone(prefix), l.nice)
					queue = append(queue, to)
				}
				if !yield(edge{prefix, queue[0], l}) {
					return
				}
			}
		}
	}
}

// Members returns up to limit short members, shortest first. Given room, they take every
// transition of the automaton, and so every branch of a pattern.
func (l *Language) Members(limit int) []string {
	found := newMemberSet(limit)
	if member, ok := l.Shortest(); ok {
		found.add(member)
	}
	for v := range l.views() {
		for e := range v.edges() {
			if found.full() {
				return found.sorted()
			}
			prefix := append(slices.Clone(e.prefix), e.letter.nice)
			if member, ok := v.complete(prefix, v.step(e.from, e.letter.class)); ok {
				found.add(member)
			}
		}
	}
	return found.sorted()
}

// Pumped returns up to limit members, shortest first, in which a character or a whole member is
// repeated as often as the language allows, up to times. These are the ones that overflow a parser.
func (l *Language) Pumped(times, limit int) []string {
	found := newMemberSet(limit)
	for v := range l.views() {
		tried := 0
		for e := range v.edges() {
			tried++
			if found.full() || tried > 16*limit {
				break
			}
			member, ok := v.pump(e, times)
			if !ok {
				continue
			}
			found.add(member)
			for n := times; n > 1; n /= 2 {
				if len(member)*n <= max(2*times, 2048) && l.Contains(strings.Repeat(member, n)) {
					found.add(strings.Repeat(member, n))
					break
				}
			}
		}
	}
	return found.sorted()
}

// pump returns a member that takes e and then repeats its letter, up to times in all.
func (v view) pump(e edge, times int) (string, bool) {
	word, state := slices.Clone(e.prefix), e.from
	for range times {
		to := v.step(state, e.letter.class)
		if _, ok := v.distance(to, v.min-len(word)-1, v.max-len(word)-1); !ok {
			break
		}
		word = append(word, e.letter.high)
		state = to
	}
	if len(word) < len(e.prefix)+2 {
		return "", false
	}
	return v.complete(word, state)
}

// Random returns a member of at most limit code points, of a length and a spelling drawn from rng.
func (l *Language) Random(rng *rand.Rand, limit int) (string, bool) {
	var lengths []int
	for _, b := range l.bands {
		for n := b.min; n <= min(b.max, limit) && b.dfa != nothing; n++ {
			if row, _ := b.walker(anyRune).row(n); row.has(0) {
				lengths = append(lengths, n)
			}
		}
	}
	if len(lengths) == 0 {
		return "", false
	}
	return l.ofLength(lengths[rng.IntN(len(lengths))], func(options []letter) (letter, rune) {
		pick := options[rng.IntN(len(options))]
		return pick, []rune{pick.nice, pick.low, pick.high}[rng.IntN(3)]
	})
}

// memberSet collects distinct members up to a limit.
type memberSet struct {
	members []string
	seen    map[string]bool
	limit   int
}

func newMemberSet(limit int) *memberSet { return &memberSet{seen: map[string]bool{}, limit: limit} }

func (s *memberSet) full() bool { return len(s.members) >= s.limit }

func (s *memberSet) add(member string) {
	if !s.full() && !s.seen[member] {
		s.seen[member] = true
		s.members = append(s.members, member)
	}
}

func (s *memberSet) sorted() []string {
	slices.SortStableFunc(s.members, func(a, b string) int {
		return cmp.Compare(utf8.RuneCountInString(a), utf8.RuneCountInString(b))
	})
	return s.members
}
