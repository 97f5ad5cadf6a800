package format

import (
	"fmt"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// The wide formats are for what a controller writes, since it cannot mend a value that is refused.
// Each admits what its plain format does, and the rest of what Go's encoder writes and can read again.
// The price is a longer pattern in each refusal.

// WideDuration is WholeDuration up to the longest time.Duration, as Go prints it or in a single unit.
func WideDuration() Format {
	const minutes, seconds = `([0-5]?\dm)?`, `([0-5]?\ds)?`
	return wholeDuration("is too large or has too many parts: stay within 2562047h, and write it like 1h30m",
		atMost("2562046")+"h"+minutes+seconds,
		"2562047h("+atMost("46")+"m)?"+seconds,
		"2562047h47m("+atMost("16")+"s)?",
		atMost("153722867")+"m",
		atMost("9223372036")+"s",
	)
}

// atMost matches the numbers up to limit, which has two digits or more. For 46 it is (\d{1,1}|[0-3]\d{1}|4[0-5]|46).
func atMost(limit string) string {
	branches := []string{fmt.Sprintf(`\d{1,%d}`, len(limit)-1)}
	for i, digit := range limit {
		if digit == '0' {
			continue
		}
		branch := fmt.Sprintf("%s[0-%c]", limit[:i], digit-1)
		if free := len(limit) - i - 1; free > 0 {
			branch += fmt.Sprintf(`\d{%d}`, free)
		}
		branches = append(branches, branch)
	}
	return anyOf(append(branches, limit)...)
}

// WideTime is Time for every year. It leaves out the zero time, which Go writes as null, and an offset
// that could move a time there, or out of the years that have four digits.
func WideTime() Format {
	const (
		years2To9998 = `(000[2-9]|00[1-9]\d|0[1-9]\d\d|[1-8]\d{3}|9[0-8]\d\d|99[0-8]\d|999[0-8])`
		clock        = `T\d\d:\d\d:\d\d`
		fraction     = `(\.\d+)?`
		notZero      = `(0[1-9]|[1-5]\d)`
	)
	onlyInUTC := anyOf(
		`(0000|9999)-\d\d-\d\d`+clock,
		`0001-((0[2-9]|1\d)-\d\d|01-(0[2-9]|[1-3]\d))`+clock,
		`0001-01-01T`+anyOf(notZero+`:\d\d:\d\d`, "00:"+notZero+`:\d\d`, "00:00:"+notZero),
	)
	return Format{Patterns: []string{whole(anyOf(
		years2To9998+`-\d\d-\d\d`+clock+fraction+anyOf("Z", offset),
		onlyInUTC+fraction+"Z",
	))}}
}

// wideQuantity is Quantity up to the largest exponent that is safe to parse.
func wideQuantity(s *apiextv1.JSONSchemaProps) error {
	if err := prepareQuantity(s); err != nil {
		return err
	}
	wideQuantityString().constrain(s)
	return nil
}

func wideQuantityString() Format {
	const (
		// Go moves each three zeros at the end into the suffix, so it writes two at most.
		asGoWrites = `^-?\d{0,999}[1-9]0{0,2}([numkMGTPE]|(e)(-[369]|\d{1,4}))?$`
		// Go keeps to an exponent once it has read one, so it never runs out of suffixes here.
		withExponent = `^[+-]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})[eE][+-]?\d{1,3}$`
		more         = "|" + asGoWrites + "|" + withExponent
	)
	return Format{MaxLength: 1024, Patterns: []string{signedSyntax + more, quantityMagnitude() + more}}
}
