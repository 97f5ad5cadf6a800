package constraint

import (
	"math"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// The apiserver decodes 2 as an int64 and 2.5 as a float64, and holds the two kinds against the
// same keyword in different ways. So a schema has one interval for each kind.

// Integers returns an interval with every int64 that the keywords of s admit on a release. It reads
// type, format, the bounds, enum, allOf, anyOf and oneOf, and leaves out multipleOf, not and the rules.
func Integers(s *Schema, r release.Release) Interval { return numbers(s, r, ownIntegers).Whole() }

// Floats is Integers for all other numbers.
func Floats(s *Schema, r release.Release) Interval { return numbers(s, r, ownFloats) }

// numbers combines what own reads from s and from each schema that s is made of.
func numbers(s *Schema, r release.Release, own func(*Schema, release.Release) Interval) Interval {
	admitted := own(s, r)
	for i := range s.AllOf {
		admitted = admitted.Meet(numbers(&s.AllOf[i], r, own))
	}
	for _, branches := range [][]Schema{s.AnyOf, s.OneOf} {
		if len(branches) == 0 {
			continue
		}
		some := NoNumber
		for i := range branches {
			some = some.Join(numbers(&branches[i], r, own))
		}
		admitted = admitted.Meet(some)
	}
	return admitted
}

// MaxExact is the magnitude up to which a float64 tells each integer from the next.
const MaxExact = 1<<53 - 2

func ownIntegers(s *Schema, r release.Release) Interval {
	if s.Type != "" && s.Type != "integer" && s.Type != "number" {
		return NoNumber
	}
	admitted := enumHull(s, integersLike)
	// The server cuts the fraction off a bound before it compares an int64, so minimum: 0.5 admits 0.
	// An exclusive bound that is too large to step over counts as inclusive, which loses no integer.
	if s.Minimum != nil {
		strictly := s.ExclusiveMinimum && math.Abs(*s.Minimum) <= MaxExact
		admitted = admitted.Meet(Above(math.Trunc(*s.Minimum), strictly))
	}
	if s.Maximum != nil {
		strictly := s.ExclusiveMaximum && math.Abs(*s.Maximum) <= MaxExact
		admitted = admitted.Meet(Below(math.Trunc(*s.Maximum), strictly))
	}
	if s.Type == "integer" && s.Format == "int32" && r.Has(release.NumberFormats) {
		admitted = admitted.Meet(Interval{math.MinInt32, math.MaxInt32})
	}
	return admitted
}

func ownFloats(s *Schema, r release.Release) Interval {
	if s.Type != "" && s.Type != "number" || s.XIntOrString {
		return NoNumber
	}
	admitted := enumHull(s, floatsLike)
	if s.Minimum != nil {
		admitted = admitted.Meet(Above(*s.Minimum, s.ExclusiveMinimum))
	}
	if s.Maximum != nil {
		admitted = admitted.Meet(Below(*s.Maximum, s.ExclusiveMaximum))
	}
	if s.Type == "number" && s.Format == "float" && r.Has(release.NumberFormats) {
		const roundsToFloat32 = 0x1.ffffffp127 // half a step above math.MaxFloat32
		admitted = admitted.Meet(Interval{-roundsToFloat32, roundsToFloat32})
	}
	return admitted
}

// enumHull returns an interval with every number that passes for a member of the enum, if s has one.
// The server converts a value to the member's Go type before it compares the two.
func enumHull(s *Schema, like func(member any) Interval) Interval {
	if len(s.Enum) == 0 {
		return AnyNumber
	}
	hull := NoNumber
	for _, member := range s.Enum {
		hull = hull.Join(like(model.Decode(member)))
	}
	return hull
}

func integersLike(member any) Interval {
	switch member := member.(type) {
	case int64:
		return Interval{float64(member), float64(member)}
	case float64:
		return Interval{member, member}
	case string:
		// Go converts 65 to "A", and an integer that is no code point to the replacement character.
		if member == string(utf8.RuneError) {
			return AnyNumber
		}
		if runes := []rune(member); len(runes) == 1 {
			return Interval{float64(runes[0]), float64(runes[0])}
		}
	}
	return NoNumber
}

func floatsLike(member any) Interval {
	switch member := member.(type) {
	case int64:
		// Go converts 2.5 to 2, and -2.5 to -2.
		return Interval{float64(member) - 1, float64(member) + 1}
	case float64:
		return Interval{member, member}
	}
	return NoNumber
}
