package constraint

import "math"

// Interval is the numbers from Min to Max, both included. An end that is unbounded is infinite.
type Interval struct{ Min, Max float64 }

// The widest interval, and the empty one.
var (
	AnyNumber = Interval{math.Inf(-1), math.Inf(1)}
	NoNumber  = Interval{math.Inf(1), math.Inf(-1)}
)

// Above returns the numbers from x upwards, or if strictly, those beyond it.
func Above(x float64, strictly bool) Interval {
	if strictly {
		x = math.Nextafter(x, math.Inf(1))
	}
	return Interval{x, math.Inf(1)}
}

// Below returns the numbers from x downwards, or if strictly, those beyond it.
func Below(x float64, strictly bool) Interval {
	if strictly {
		x = math.Nextafter(x, math.Inf(-1))
	}
	return Interval{math.Inf(-1), x}
}

// Empty reports whether i has no number.
func (i Interval) Empty() bool { return i.Min > i.Max }

// Has reports whether x is in i.
func (i Interval) Has(x float64) bool { return i.Min <= x && x <= i.Max }

// Within reports whether j has every number of i.
func (i Interval) Within(j Interval) bool { return i.Empty() || j.Has(i.Min) && j.Has(i.Max) }

// Meet returns the numbers that are in both i and j.
func (i Interval) Meet(j Interval) Interval {
	both := Interval{max(i.Min, j.Min), min(i.Max, j.Max)}
	if both.Empty() {
		return NoNumber
	}
	return both
}

// Join returns the smallest interval that has both i and j.
func (i Interval) Join(j Interval) Interval { return Interval{min(i.Min, j.Min), max(i.Max, j.Max)} }

// Whole narrows i to its first and last whole number.
func (i Interval) Whole() Interval { return i.Multiples(1) }

// Multiples narrows i to its first and last multiple of step, which is positive.
func (i Interval) Multiples(step float64) Interval {
	return AnyNumber.Meet(Interval{RoundUp(i.Min, step), RoundDown(i.Max, step)})
}

// RoundUp returns the least multiple of step that is not below x.
func RoundUp(x, step float64) float64 {
	return math.Ceil(x/step)*step + 0 // Adding zero turns the -0 that Ceil gives for -0.5 into 0.
}

// RoundDown returns the greatest multiple of step that is not above x.
func RoundDown(x, step float64) float64 { return math.Floor(x/step)*step + 0 }
