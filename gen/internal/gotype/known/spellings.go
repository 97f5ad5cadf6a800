package known

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
)

// This file works out how Go writes the values that an author's pattern admits, so that a fix can add those
// spellings and no others. It asks the language which signs, units and sizes occur. For ^[0-9]{1,2}m$ that is whole
// minutes up to 99, which Go writes as 0s, as 1m0s to 59m0s, or as 1h and some minutes.

// durationUnits are the largest first. Each pattern follows a number.
var durationUnits = []struct {
	pattern string
	size    time.Duration
}{
	{`h`, time.Hour}, {`m($|[^s])`, time.Minute}, {`s`, time.Second},
	{`ms`, time.Millisecond}, {`[uµμ]s`, time.Microsecond}, {`ns`, time.Nanosecond},
}

func durationSpellings(values *automata.Language, _ constraint.Interval) (spellings []string) {
	most, finest := durationRange(values)
	// count is for the first number, and part for one after it, which is 0 if no value is that fine.
	count := func(unit time.Duration, limit float64) string {
		return countTo(roundedUp(min(most/float64(unit), limit)))
	}
	part := func(unit time.Duration) string {
		if finest > unit {
			return "0"
		}
		return "[1-5]?[0-9]"
	}
	decimals := func(unit time.Duration) string {
		if finest >= unit {
			return ""
		}
		return fmt.Sprintf(`(\.[0-9]{0,%d}[1-9])?`, len(strconv.Itoa(int(unit/finest)))-2)
	}
	seconds := part(time.Second) + decimals(time.Second) + "s"
	for _, form := range []struct {
		unit  time.Duration
		limit float64
		rest  string
	}{
		{time.Hour, 1999999, "h" + part(time.Minute) + "m" + seconds},
		{time.Minute, 59, "m" + seconds},
		{time.Second, 59, decimals(time.Second) + "s"},
		{time.Millisecond, 999, decimals(time.Millisecond) + "ms"},
		{time.Microsecond, 999, decimals(time.Microsecond) + "µs"},
		{time.Nanosecond, 999, "ns"},
	} {
		if finest <= form.unit && float64(form.unit) <= most {
			spellings = append(spellings, signOf(values)+count(form.unit, form.limit)+form.rest)
		}
	}
	if occurs(values, `^[^1-9]*$|\.`) {
		spellings = append(spellings, "0s")
	}
	return spellings
}

// durationRange returns a bound on some durations, in nanoseconds, and a unit that they are all multiples of.
func durationRange(values *automata.Language) (most float64, finest time.Duration) {
	const mostTerms = 8 // in the safe syntax
	finest = time.Hour
	for _, unit := range durationUnits {
		number, used := largest(values, unit.pattern)
		if !used {
			continue
		}
		finest = unit.size
		// The first of two minutes has taken the digit that the second would follow.
		if occurs(values, `[0-9.]`+unit.pattern+`(.*[0-9.])?`+unit.pattern) {
			number *= mostTerms
		}
		most += number * float64(unit.size)
	}
	if occurs(values, `\.`) {
		finest = time.Nanosecond
	}
	return most, finest
}

// suffixes are those of quantities that Go writes in one way, the smallest first.
type suffixes struct {
	names []string
	// first is what the first stands for, and each is step times the one before.
	first, step float64
	// limit is the largest quantity that Go writes with them.
	limit float64
}

var (
	decimalSuffixes = suffixes{[]string{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"}, 1e-9, 1000, 9.99e20}
	binarySuffixes  = suffixes{[]string{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}, 1024, 1024, math.MaxInt64}
)

func quantitySpellings(values *automata.Language, integers constraint.Interval) []string {
	if occurs(values, `[eE][+-]?[0-9]`) {
		return nil
	}
	sign := signOf(values)
	decimal, finestDecimal := decimalSuffixes.span(values)
	binary, finestBinary := binarySuffixes.span(values)
	if !integers.Empty() {
		decimal = max(decimal, min(max(-integers.Min, integers.Max), math.MaxInt64))
		finestDecimal = min(finestDecimal, slices.Index(decimalSuffixes.names, ""))
		if integers.Min < 0 {
			sign = "-?"
		}
	}
	// Go writes 0.5Ki as 512, and 1.5Mi as 1536Ki.
	if occurs(values, `\.`) {
		decimal, finestDecimal, finestBinary = max(decimal, binary), 0, 0
	}
	spellings := slices.Concat(
		decimalSuffixes.spell(sign, decimal, finestDecimal), binarySuffixes.spell(sign, binary, finestBinary))
	if binary > binarySuffixes.limit {
		spellings = append(spellings, sign+strconv.Itoa(math.MaxInt64)) // Go cuts it down to that.
	}
	if occurs(values, `^[^1-9]*$`) || integers.Has(0) {
		spellings = append(spellings, "0")
	}
	return spellings
}

func (s suffixes) size(i int) float64 { return s.first * math.Pow(s.step, float64(i)) }

// span returns a bound on the quantities that have one of the suffixes, and the index of the smallest in use.
func (s suffixes) span(values *automata.Language) (most float64, finest int) {
	finest = len(s.names)
	for i, name := range s.names {
		if number, used := largest(values, name+"$"); used {
			most, finest = max(most, number*s.size(i)), min(finest, i)
		}
	}
	return most, finest
}

func (s suffixes) spell(sign string, most float64, finest int) (spellings []string) {
	const slack = 1 + 1e-9 // for the rounding in size
	for i := finest; i < len(s.names); i++ {
		if count := min(most, s.limit) / s.size(i) * slack; count >= 1 {
			spellings = append(spellings, sign+countTo(roundedUp(count))+s.names[i])
		}
	}
	return spellings
}

// occurs reports whether some member of l may match a pattern.
func occurs(l *automata.Language, pattern string) bool {
	matches, err := l.Meets(automata.MustRegexp(pattern))
	return err != nil || matches
}

func signOf(l *automata.Language) string {
	if occurs(l, `^-`) {
		return "-?"
	}
	return ""
}

// largest returns a bound on the numbers that stand before a unit in l. It is right in its first digit and its length.
func largest(l *automata.Language, unit string) (bound float64, used bool) {
	const mostDigits = 30 // in any safe syntax
	if !occurs(l, `[0-9.]`+unit) {
		return 0, false
	}
	reaches := func(first, more int) bool {
		return occurs(l, fmt.Sprintf(`(^|[^0-9.])0*[%d-9][0-9]{%d,}(\.[0-9]*)?%s`, first, more, unit))
	}
	more := 0
	for more < mostDigits && reaches(1, more+1) {
		more++
	}
	first := 9
	for first > 0 && !reaches(first, more) {
		first--
	}
	// The margin keeps the first digit from turning over in a float64.
	limit := float64(first+1) * math.Pow10(more)
	if occurs(l, `\.[0-9]*`+unit) {
		return limit * margin, true
	}
	return min(limit-1, limit*margin), true
}

// margin takes less from a bound than roundedUp gives back.
const margin = 0.9999

// roundedUp returns the digits of the whole part of x, which is at least 1, with nines for all but the first.
func roundedUp(x float64) string {
	digits := strconv.FormatFloat(math.Floor(x), 'f', 0, 64)
	return digits[:1] + strings.Repeat("9", len(digits)-1)
}
