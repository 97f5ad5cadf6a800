// Package proof compares what a schema admits with what a decoder surely reads. It either shows
// that the one lies within the other, or says which values are most likely to lie outside.
package proof

import (
	"fmt"
	"math"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// Result is the outcome of a comparison.
type Result struct {
	// Gap says why there is no proof. It is empty if every admitted value is surely read.
	Gap string
	// Suspects may be admitted and are not surely read. Those that a person might type come first.
	Suspects []known.Value
}

// Compare holds the values of a against d.
func Compare(a Admitted, d *known.Decoder) Result {
	if d.Raw {
		return Result{}
	}
	var r Result
	covered, tooLarge := true, a.Strings.TooLarge
	suspect := func(outside bool, values ...known.Value) {
		if outside {
			covered, r.Suspects = false, append(r.Suspects, values...)
		}
	}
	r.Suspects = slices.Clone(d.Unsafe)
	if a.Default != nil {
		r.Suspects = slices.Insert(r.Suspects, 0, a.Default)
	}

	rest := a.Strings.Upper
	if d.Strings != nil && a.broader != nil {
		if within, _ := a.broader.SubsetOf(d.Strings); within {
			rest = automata.None()
		}
	}
	// A value that is known to fail settles the question, and spares the costliest step.
	if d.Strings != nil && !slices.ContainsFunc(d.Unsafe, a.Surely) {
		if outside, err := rest.Minus(d.Strings); err == nil {
			rest = outside
		} else {
			tooLarge = true
		}
	}
	if !rest.Empty() {
		suspect(true, slices.Concat(Draw(rest), a.spelt)...)
		// Where the two bounds differ, most of the upper one may not be admitted at all.
		if sure, err := rest.Intersect(a.Strings.Lower); err == nil && !a.Strings.Exact {
			suspect(true, Draw(sure)...)
		}
	}
	if whole := a.Numbers.whole(); !whole.empty() {
		suspect(d.Integers == nil || whole.min < float64(d.Integers.Min) || whole.max > float64(d.Integers.Max), a.integers(d.Integers)...)
	}
	if a.Fractions && !a.Numbers.empty() {
		lo, hi := max(a.Numbers.min, -math.MaxFloat64), min(a.Numbers.max, math.MaxFloat64)
		suspect(max(-lo, hi) > d.MaxFloat, 0.5, 1.5, lo+0.5, hi-0.5, lo/2+hi/2)
	}
	suspect(a.Booleans && !d.Booleans, true, false)
	suspect(a.Lists && !d.Lists, []known.Value{})
	suspect(a.Objects && !d.Objects, map[string]known.Value{})
	suspect(a.Null && d.Custom, nil)

	switch {
	case covered && !d.Custom:
		return Result{}
	case d.Custom:
		r.Gap = d.Name + " is custom code, which can only be run"
	case tooLarge:
		r.Gap = fmt.Sprintf("the proof needs an automaton of more than %d states", automata.MaxStates)
	default:
		r.Gap = "the schema admits more than " + d.Name + " is known to read"
	}
	r.Suspects = slices.DeleteFunc(a.Filter(r.Suspects), func(value known.Value) bool {
		s, ok := value.(string)
		// With no automaton to steer by, whatever is admitted is worth a try.
		return ok && !tooLarge && d.Strings != nil && d.Strings.Contains(s)
	})
	return r
}

// Draw returns short, boundary and pumped members of l, shortest first.
func Draw(l *automata.Language) []known.Value {
	// 24 digits overflow an int64, and 400 a float64.
	members := slices.Concat(l.Members(150), l.Boundary(1100), l.Pumped(8, 20), l.Pumped(24, 40), l.Pumped(400, 10))
	slices.SortStableFunc(members, func(a, b string) int { return len(a) - len(b) })
	values := make([]known.Value, 0, len(members))
	for _, member := range members {
		values = append(values, member)
	}
	// An empty string makes a poor example of anything else.
	if len(members) > 0 && members[0] == "" {
		values = append(values[1:], "")
	}
	return values
}

// integers returns admitted whole numbers at the edges of the schema's range and just beyond sure.
func (a Admitted) integers(sure *known.Range) []known.Value {
	whole := a.Numbers.whole()
	edges := []float64{1, 0}
	if sure != nil {
		edges = []float64{float64(sure.Max) + 1, float64(sure.Min) - 1}
	}
	var values []known.Value
	for _, x := range append(edges, whole.max, whole.min, math.Trunc(whole.max/2+whole.min/2)) {
		for _, near := range []float64{math.Ceil(x/a.step) * a.step, math.Floor(x/a.step) * a.step} {
			if near >= math.MaxInt64 {
				values = append(values, int64(math.MaxInt64))
			} else {
				values = append(values, int64(max(near, math.MinInt64)))
			}
		}
	}
	return append(values, a.members...)
}

// Filter returns the distinct values that a may admit, in their order.
func (a Admitted) Filter(values []known.Value) []known.Value {
	var kept []known.Value
	seen := map[string]bool{}
	for _, value := range values {
		if key := known.Identity(value); !seen[key] && a.MayAdmit(value) {
			seen[key], kept = true, append(kept, value)
		}
	}
	return kept
}

// OnlyStrings returns a with the given strings in place of all that it admits.
func (a Admitted) OnlyStrings(strings automata.Strings) Admitted {
	return Admitted{Strings: strings, terms: strings.Upper, Numbers: noNumber, step: 1}
}

// Surely reports whether value is a string that the node's own schema is known to admit.
func (a Admitted) Surely(value known.Value) bool {
	s, ok := value.(string)
	return ok && a.Strings.Lower.Contains(s)
}

// Samples returns ordinary and extreme values that a may admit, to try an encoder with.
func (a Admitted) Samples(d *known.Decoder) []known.Value {
	values := slices.Clone(d.Respelt)
	if d.Custom {
		values = append(values, known.AllRespelt()...)
	}
	if a.Default != nil {
		values = append(values, a.Default)
	}
	values = slices.Concat(values, Draw(a.Strings.Upper), a.spelt)
	// Terms that each come back well may be merged into something new: 1h and 5ms into 1h0m0.005s.
	terms := a.terms.Members(60)
	for _, term := range terms {
		values = append(values, terms[0]+term)
	}
	if !a.Numbers.whole().empty() {
		values = append(values, a.integers(nil)...)
	}
	return a.Filter(values)
}
