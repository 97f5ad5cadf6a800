package known

import (
	"math"
	"time"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// A duration is a sum, so no plain pattern says which ones fit in an int64. The machine below
// charges each term the most that its digits and unit could be worth, in coins, against a purse.
const (
	coin  = 40_000 * time.Hour
	purse = int8(math.MaxInt64 / coin)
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
	spent int8
	// The term being read is below (tenths/10) × 10^digits.
	digits, tenths int8
}

// tenthsByLeadingDigit is coarse to save states. It tells apart the leading digits that the
// longest terms can have: a duration ends near 2.5 million hours, or 9 billion seconds.
var tenthsByLeadingDigit = [9]int8{2, 7, 7, 7, 7, 7, 10, 10, 10}

// durations returns strings that time.ParseDuration surely reads.
func durations() *automata.Language {
	sums := must(automata.FromMachine("+-.0123456789nuµμmsh", durationState{}, durationState.step, func(s durationState) bool {
		if s.phase == afterM {
			_, ok := s.pay(time.Minute)
			return ok
		}
		return s.phase == afterTerm
	}))
	return must(sums.Union(automata.MustRegexp(`^[+-]?0$`)))
}

func (s durationState) pay(unit time.Duration) (durationState, bool) {
	most := max(float64(s.tenths)*math.Pow10(int(s.digits)-1), 1)
	spent := float64(s.spent) + math.Ceil(most*float64(unit)/float64(coin))
	if spent > float64(purse) {
		return s, false
	}
	return durationState{phase: afterTerm, spent: int8(spent)}, true
}

func (s durationState) step(r rune) (durationState, bool) {
	switch {
	case s.phase == afterSmall:
		return durationState{phase: afterTerm, spent: s.spent}, r == 's'
	case s.phase == afterM && r == 's':
		return s.pay(time.Millisecond)
	case s.phase == afterM:
		next, ok := s.pay(time.Minute)
		if !ok {
			return s, false
		}
		return next.step(r)
	case r == '+' || r == '-':
		return durationState{phase: afterSign}, s.phase == atStart
	case r == '.' || r >= '0' && r <= '9':
		return s.number(r)
	case s.phase != inWhole && s.phase != inFraction:
		return s, false
	case r == 'h':
		return s.pay(time.Hour)
	case r == 's':
		return s.pay(time.Second)
	case r == 'm':
		s.phase = afterM
		return s, true
	}
	unit := time.Microsecond
	if r == 'n' {
		unit = time.Nanosecond
	}
	next, ok := s.pay(unit)
	next.phase = afterSmall
	return next, ok
}

func (s durationState) number(r rune) (durationState, bool) {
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
		s.phase, s.digits = inWhole, s.digits+1
	}
	const mostDigits = 19 // of an int64
	return s, s.digits <= mostDigits
}
