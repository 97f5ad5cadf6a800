package admitted

import (
	"errors"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// Strings is what is known about the strings that a schema or a rule admits.
type Strings struct {
	// Upper has every admitted string, and Lower only admitted ones.
	Upper, Lower *automata.Language
	// Exact reports that the two are the same.
	Exact bool
	// TooLarge reports that a constraint was left out because it needs more than automata.MaxStates.
	TooLarge bool
}

// Exactly returns the knowledge that l is just what is admitted.
func Exactly(l *automata.Language) Strings { return Strings{Upper: l, Lower: l, Exact: true} }

// exactlyIfBuilt is Exactly for a language whose automaton may not have been built.
func exactlyIfBuilt(l *automata.Language, err error) Strings {
	if err != nil {
		s := unknown()
		s.TooLarge = errors.Is(err, automata.ErrTooLarge)
		return s
	}
	return Exactly(l)
}

func unknown() Strings    { return Strings{Upper: automata.All(), Lower: automata.None()} }
func allStrings() Strings { return Exactly(automata.All()) }
func noString() Strings   { return Exactly(automata.None()) }

// And returns what is known about the strings that both s and other admit.
func (s Strings) And(other Strings) Strings {
	return s.merge(other, (*automata.Language).Intersect, Strings{Upper: s.Upper, Lower: automata.None()})
}

func (s Strings) or(other Strings) Strings {
	return s.merge(other, (*automata.Language).Union, Strings{Upper: automata.All(), Lower: s.Lower})
}

func (s Strings) not() Strings {
	out := Strings{Upper: s.Lower.Complement(), Exact: s.Exact, TooLarge: s.TooLarge}
	if s.Exact {
		out.Lower = out.Upper
	} else {
		out.Lower = s.Upper.Complement()
	}
	return out
}

// merge applies op to both bounds. Where the automaton grows too large, it takes the bound of fallback.
func (s Strings) merge(
	other Strings, op func(a, b *automata.Language) (*automata.Language, error), fallback Strings,
) Strings {
	out := Strings{Exact: s.Exact && other.Exact, TooLarge: s.TooLarge || other.TooLarge}
	bound := func(a, b, looser *automata.Language) *automata.Language {
		l, err := op(a, b)
		if err != nil {
			out.Exact = false
			out.TooLarge = true
			return looser
		}
		return l
	}
	out.Upper = bound(s.Upper, other.Upper, fallback.Upper)
	if out.Exact {
		out.Lower = out.Upper
		return out
	}
	out.Lower = bound(s.Lower, other.Lower, fallback.Lower)
	// What was not understood may not matter, as in a branch that no string takes.
	out.Exact, _ = out.Upper.SubsetOf(out.Lower)
	return out
}

// Within reports whether other surely admits every string that s does.
func (s Strings) Within(other Strings) bool {
	subset, err := s.Upper.SubsetOf(other.Lower)
	return err == nil && subset
}
