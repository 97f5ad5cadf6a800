package automata

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxStates is the size of the largest automaton that an operation builds.
const MaxStates = 50_000

// ErrTooLarge reports that an operation needs more than MaxStates states.
var ErrTooLarge = fmt.Errorf("the automaton needs more than %d states", MaxStates)

// Unbounded is the upper length bound that admits any length.
const Unbounded = math.MaxInt

// Language is a regular set of strings.
type Language struct {
	bands []band // ascending, and covering every length
}

// band holds the members whose length is in [min, max].
type band struct {
	min, max int
	*dfa
}

func whole(d *dfa) *Language { return &Language{bands: []band{{0, Unbounded, d}}} }

// All returns the language of every string.
func All() *Language { return whole(everything) }

// None returns the language with no member.
func None() *Language { return whole(nothing) }

// Length returns the strings of shortest to longest code points, both included.
func Length(shortest, longest int) *Language {
	shortest = max(shortest, 0)
	if longest < shortest {
		return None()
	}
	l := &Language{}
	if shortest > 0 {
		l.bands = append(l.bands, band{0, shortest - 1, nothing})
	}
	l.bands = append(l.bands, band{shortest, longest, everything})
	if longest != Unbounded {
		l.bands = append(l.bands, band{longest + 1, Unbounded, nothing})
	}
	return l
}

// Contains reports whether s is a member.
func (l *Language) Contains(s string) bool {
	n := utf8.RuneCountInString(s)
	i := slices.IndexFunc(l.bands, func(b band) bool { return n <= b.max })
	return l.bands[i].accepts(s)
}

// Empty reports whether the language has no member.
func (l *Language) Empty() bool {
	return !slices.ContainsFunc(l.bands, func(b band) bool {
		if b.dfa == nothing {
			return false
		}
		if b.min == 0 && b.max == Unbounded {
			return true // a minimal automaton other than nothing accepts some string
		}
		_, ok := b.walker(anyRune).distance(0, b.min, b.max)
		return ok
	})
}

// Complement returns the strings that are not members.
func (l *Language) Complement() *Language {
	out := &Language{bands: slices.Clone(l.bands)}
	for i := range out.bands {
		out.bands[i].dfa = out.bands[i].complement()
	}
	return out
}

// Intersect returns the members of both l and other.
func (l *Language) Intersect(other *Language) (*Language, error) { return l.combine(other, opAnd) }

// Union returns the members of either l or other.
func (l *Language) Union(other *Language) (*Language, error) { return l.combine(other, opOr) }

// Minus returns the members of l that other lacks.
func (l *Language) Minus(other *Language) (*Language, error) { return l.combine(other, opMinus) }

// SubsetOf reports whether other has every member of l.
func (l *Language) SubsetOf(other *Language) (bool, error) {
	rest, err := l.Minus(other)
	return err == nil && rest.Empty(), err
}

// Equal reports whether l and other have the same members.
func (l *Language) Equal(other *Language) (bool, error) {
	differ, err := l.combine(other, opXor)
	return err == nil && differ.Empty(), err
}

func (l *Language) combine(other *Language, op operator) (*Language, error) {
	out := &Language{}
	for _, a := range l.bands {
		for _, b := range other.bands {
			lo, hi := max(a.min, b.min), min(a.max, b.max)
			if lo > hi {
				continue
			}
			d, err := product(a.dfa, b.dfa, op)
			if err != nil {
				return nil, err
			}
			if last := len(out.bands) - 1; last >= 0 && out.bands[last].dfa == d {
				out.bands[last].max = hi
				continue
			}
			out.bands = append(out.bands, band{lo, hi, d})
		}
	}
	return out, nil
}

// FromMachine returns the language of a state machine that reads the code points in letters.
// A string is refused at any other code point, or where step reports false.
func FromMachine[S comparable](
	letters string, start S, step func(S, rune) (S, bool), accept func(S) bool,
) (*Language, error) {
	var cuts []rune
	for _, r := range letters {
		cuts = append(cuts, r, r+1)
	}
	classes, runes := partition(cuts, func(r rune) rune {
		if strings.ContainsRune(letters, r) {
			return r
		}
		return -1
	})
	type run struct {
		state S
		alive bool
	}
	d, err := explore(classes, run{start, true},
		func(r run) bool { return r.alive && accept(r.state) },
		func(r run, class int) run {
			if r.alive && runes[class] >= 0 {
				if next, ok := step(r.state, runes[class]); ok {
					return run{next, true}
				}
			}
			return run{}
		})
	if err != nil {
		return nil, err
	}
	return whole(d), nil
}
