package known

import (
	"math"
	"time"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// The machine counts the sum of a duration in steps. The package comment has an example.
const (
	sumStep  = 40_000 * time.Hour
	maxSteps = int8(math.MaxInt64 / sumStep)
)

type durationPhase int8

const (
	atStart durationPhase = iota
	afterSign
	inWhole
	atBareDot // a dot with no digit before it
	inFraction
	afterM     // minutes, unless an s follows
	afterSmall // n, u or µ, which an s must follow
	afterTerm
)

type durationState struct {
	phase durationPhase
	// steps bounds the sum of the terms that have ended.
	steps int8
	// The term being read is below (tenths/10) × 10^digits.
	digits, tenths int8
}

// tenthsByLeadingDigit is coarse to save states. It tells apart the leading digits that the
// longest terms can have: a duration ends near 2.5 million hours, or 9 billion seconds.
var tenthsByLeadingDigit = [9]int8{2, 7, 7, 7, 7, 7, 10, 10, 10}

// durations returns strings that time.ParseDuration surely reads.
func durations() *automata.Language {
	const alphabet = "+-.0123456789nuµμmsh"
	sums := must(automata.FromMachine(alphabet, durationState{}, durationState.read, durationState.mayEnd))
	return must(sums.Union(automata.MustRegexp(`^[+-]?0$`)))
}

func (s durationState) mayEnd() bool {
	if s.phase == afterM {
		_, fits := s.endTerm(time.Minute)
		return fits
	}
	return s.phase == afterTerm
}

// endTerm adds the most that the present term can be worth to the sum, and reports whether that still fits.
func (s durationState) endTerm(unit time.Duration) (durationState, bool) {
	most := max(float64(s.tenths)*math.Pow10(int(s.digits)-1), 1)
	steps := float64(s.steps) + math.Ceil(most*float64(unit)/float64(sumStep))
	if steps > float64(maxSteps) {
		return s, false
	}
	return durationState{phase: afterTerm, steps: int8(steps)}, true
}

// read returns the state after one more character, or false if the text is no longer sure to parse.
func (s durationState) read(r rune) (durationState, bool) {
	switch {
	case s.phase == afterSmall:
		return durationState{phase: afterTerm, steps: s.steps}, r == 's'
	case s.phase == afterM && r == 's':
		return s.endTerm(time.Millisecond)
	case s.phase == afterM:
		next, ok := s.endTerm(time.Minute)
		if !ok {
			return s, false
		}
		return next.read(r)
	case r == '+' || r == '-':
		return durationState{phase: afterSign}, s.phase == atStart
	case r == '.' || r >= '0' && r <= '9':
		return s.readNumber(r)
	case s.phase != inWhole && s.phase != inFraction:
		return s, false
	case r == 'h':
		return s.endTerm(time.Hour)
	case r == 's':
		return s.endTerm(time.Second)
	case r == 'm':
		s.phase = afterM
		return s, true
	}
	unit := time.Microsecond
	if r == 'n' {
		unit = time.Nanosecond
	}
	next, ok := s.endTerm(unit)
	next.phase = afterSmall
	return next, ok
}

func (s durationState) readNumber(r rune) (durationState, bool) {
	switch {
	case s.phase == atBareDot || s.phase == inFraction:
		s.phase = inFraction
		return s, r != '.'
	case r == '.' && s.phase == inWhole:
		s.phase = inFraction
	case r == '.':
		s.phase = atBareDot
	case s.digits == 0 && r == '0':
		s.phase = inWhole
	default:
		if s.digits == 0 {
			s.tenths = tenthsByLeadingDigit[r-'1']
		}
		s.phase = inWhole
		s.digits++
	}
	const mostDigits = 19 // of an int64
	return s, s.digits <= mostDigits
}
