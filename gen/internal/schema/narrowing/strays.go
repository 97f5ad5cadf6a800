package narrowing

import (
	"math"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
)

// Strays returns the gaps through which a value of another type may have been stored at p.Old. Proofs say nothing of
// those: exclusiveMaximum 4 implies maximum 3 for integers, but not for 3.0000000000000004. So the candidates include
// a float beside each integer on which a proof can turn.
func (ch Change) Strays(p Pair) []admitted.Stray {
	source := admitted.At(p.Old, ch.Oldest)
	strays := source.Strays()
	for i, stray := range strays {
		if stray.Gap != admitted.NearInteger {
			continue
		}
		integers, _ := source.Numbers()
		for _, whole := range decisive(integers) {
			// Older servers take only what is just above a positive integer, and newer ones only an int-or-string.
			if whole > 0 || p.Old.Schema.XIntOrString {
				strays[i].Candidates = append(strays[i].Candidates, math.Nextafter(whole, math.Inf(1)))
			}
			if p.Old.Schema.XIntOrString {
				strays[i].Candidates = append(strays[i].Candidates, math.Nextafter(whole, math.Inf(-1)))
			}
		}
	}
	return strays
}

// decisive returns the ends of a range, or all its integers if they are so few that a proof tries each.
// It leaves out those that have no fraction beside them.
func decisive(integers constraint.Interval) (wholes []float64) {
	const largest = constraint.MaxExact / 2
	if integers.Max-integers.Min < maxEnumerated && math.Abs(integers.Min) < largest {
		for whole := integers.Min; whole <= integers.Max; whole++ {
			wholes = append(wholes, whole)
		}
		return wholes
	}
	for _, end := range []float64{integers.Min, integers.Max} {
		if math.Abs(end) < largest {
			wholes = append(wholes, end)
		}
	}
	return wholes
}
