package proof

import (
	"math"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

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

// stringCandidates draws from the strings of v that a decoder may not read.
func stringCandidates(v admitted.Values, unread *automata.Language) []known.Value {
	if unread.Empty() {
		return nil
	}
	candidates := slices.Concat(Draw(unread), v.Spelt)
	if v.Strings.Exact {
		return candidates
	}
	// Where the two bounds differ, most of the upper one may not be admitted at all.
	if sure, err := unread.Intersect(v.Strings.Lower); err == nil {
		candidates = append(candidates, Draw(sure)...)
	}
	return candidates
}

// integerCandidates returns integers just beyond the range that is read, if there is one, and at
// the ends and in the middle of the range that is admitted.
func integerCandidates(v admitted.Values, read *known.Range) (candidates []known.Value) {
	marks := []float64{1, 0}
	if read != nil {
		marks = []float64{float64(read.Max) + 1, float64(read.Min) - 1}
	}
	whole := integers(v)
	marks = append(marks, whole.Max, whole.Min, math.Trunc(whole.Max/2+whole.Min/2))
	for _, mark := range marks {
		up, down := math.Ceil(mark/v.Step)*v.Step, math.Floor(mark/v.Step)*v.Step
		candidates = append(candidates, nearestInt64(up), nearestInt64(down))
	}
	return append(candidates, v.Enum...)
}

func nearestInt64(x float64) int64 {
	if x >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(x, math.MinInt64))
}

// Filter returns the distinct candidates that v may admit, in their order.
func Filter(v admitted.Values, candidates []known.Value) (kept []known.Value) {
	seen := map[string]bool{}
	for _, value := range candidates {
		if key := known.Identity(value); !seen[key] && v.MayAdmit(value) {
			seen[key] = true
			kept = append(kept, value)
		}
	}
	return kept
}

// EncoderCandidates returns ordinary and extreme values that v may admit, to see how Go writes them back.
func EncoderCandidates(v admitted.Values, d *known.Decoder) []known.Value {
	candidates := slices.Clone(d.Respelt)
	if d.Custom {
		candidates = append(candidates, known.AllRespelt()...)
	}
	if v.Default != nil {
		candidates = append(candidates, v.Default)
	}
	candidates = slices.Concat(candidates, Draw(v.Strings.Upper), v.Spelt)
	// Terms that each come back well may be merged into something new: 1h and 5ms into 1h0m0.005s.
	terms := v.AsWritten.Members(60)
	for _, term := range terms {
		candidates = append(candidates, terms[0]+term)
	}
	if !integers(v).Empty() {
		candidates = append(candidates, integerCandidates(v, nil)...)
	}
	return Filter(v, candidates)
}
