// Package proof compares what a schema admits with what a decoder surely reads. It either shows
// that the one lies within the other, or says which values are most likely to lie outside.
//
// It takes each JSON type in turn. For a uint8 with the rule self >= 0 && self <= 256, the schema
// admits no string, float, boolean, list or object, so only integers are left: 0 to 256, against the
// decoder's 0 to 255. That is no proof, and the first candidate is 256. With self < 256 nothing is
// left over, which is the proof. Strings go the same way, as regular languages.
package proof

import (
	"fmt"
	"math"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
)

// Result is the outcome of a comparison.
type Result struct {
	// Gap says why there is no proof. It is empty if every admitted value is surely read.
	Gap string
	// Candidates may be admitted and are not surely read. Those that a person might type come first.
	Candidates []known.Value
}

// Compare holds the values that a node admits against its decoder.
func Compare(v admitted.Values, d *known.Decoder) Result {
	if d.Raw {
		return Result{}
	}
	strings, tooLarge := unreadStrings(v, d)
	others := unreadOthers(v, d)
	if strings.Empty() && len(others) == 0 && !d.Custom {
		return Result{}
	}

	var candidates []known.Value
	if v.Default != nil {
		candidates = append(candidates, v.Default)
	}
	candidates = slices.Concat(candidates, d.Unsafe, stringCandidates(v, strings), others)
	// With no automaton to steer by, whatever is admitted is worth a try.
	isSurelyRead := func(value known.Value) bool {
		text, ok := value.(string)
		return ok && !tooLarge && d.Strings != nil && d.Strings.Contains(text)
	}
	result := Result{Candidates: slices.DeleteFunc(Filter(v, candidates), isSurelyRead)}
	switch {
	case d.Custom:
		result.Gap = d.Name + " is custom code, which can only be run"
	case tooLarge:
		result.Gap = fmt.Sprintf("the proof needs an automaton of more than %d states", automata.MaxStates)
	default:
		result.Gap = "the schema admits more than " + d.Name + " is known to read"
	}
	return result
}

// unreadStrings returns a language with every string that may be admitted and is not surely read.
// tooLarge reports that it is wider than need be, because an automaton could not be built.
func unreadStrings(v admitted.Values, d *known.Decoder) (unread *automata.Language, tooLarge bool) {
	if d.Strings == nil {
		return v.Strings.Upper, v.Strings.TooLarge
	}
	if v.ButForPattern != nil {
		if within, _ := v.ButForPattern.SubsetOf(d.Strings); within {
			return automata.None(), v.Strings.TooLarge
		}
	}
	// A value that is known to fail settles the question, and spares the costliest step.
	if slices.ContainsFunc(d.Unsafe, v.Surely) {
		return v.Strings.Upper, v.Strings.TooLarge
	}
	unread, err := v.Strings.Upper.Minus(d.Strings)
	if err != nil {
		return v.Strings.Upper, true
	}
	return unread, v.Strings.TooLarge
}

// unreadOthers returns candidates for each type but string of which d may not read all that is admitted.
func unreadOthers(v admitted.Values, d *known.Decoder) (candidates []known.Value) {
	if !readsIntegers(v, d) {
		candidates = integerCandidates(v, d.Integers)
	}
	floats := v.Floats.Meet(constraint.Interval{Min: -math.MaxFloat64, Max: math.MaxFloat64})
	if !floats.Within(constraint.Interval{Min: -d.MaxFloat, Max: d.MaxFloat}) {
		candidates = append(candidates, 0.5, 1.5, floats.Min+0.5, floats.Max-0.5, floats.Min/2+floats.Max/2)
	}
	if v.Booleans && !d.Booleans {
		candidates = append(candidates, true, false)
	}
	if v.Lists && !d.Lists {
		candidates = append(candidates, []known.Value{})
	}
	if v.Objects && !d.Objects {
		candidates = append(candidates, map[string]known.Value{})
	}
	if v.Null && (d.Custom || d.RefusesNull) {
		candidates = append(candidates, nil)
	}
	return candidates
}

func readsIntegers(v admitted.Values, d *known.Decoder) bool {
	if d.Integers == nil {
		return integers(v).Empty()
	}
	below, above := Exceeds(v, *d.Integers)
	return !below && !above
}

// Exceeds reports whether v has integers below r, and above it.
func Exceeds(v admitted.Values, r known.Range) (below, above bool) {
	return integers(v).Min < float64(r.Min), integers(v).Max > float64(r.Max)
}

// integers narrows those of v to the ones that the apiserver can hold.
func integers(v admitted.Values) constraint.Interval {
	return v.Integers.Meet(constraint.Interval{Min: math.MinInt64, Max: math.MaxInt64})
}
