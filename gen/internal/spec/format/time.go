package format

// A time.Duration holds 2562047 hours. A regexp cannot add, so these patterns
// bound the digits of each part and the number of parts instead. Calling CEL's
// duration() is no way out: on a value that overflows it fails to evaluate.
const (
	// largePart is below 2000000h in any unit.
	largePart = `1?\d{1,6}h|\d{1,8}m|[1-6]?\d{1,9}s`

	maxDurationLength = 64
	durationTooLarge  = "is too large or has too many parts: stay below 2000000h, and write it like 1h30m"
)

// WholeDuration is a sum of whole hours, minutes and seconds that time.ParseDuration accepts.
func WholeDuration() Format { return wholeDuration(durationTooLarge) }

// wholeDuration admits the values that match one of the patterns in more as well.
func wholeDuration(tooLarge string, more ...string) Format {
	const (
		syntax = `^(\d+[hms])+$`
		small  = `(\d{1,5}h|\d{1,6}m|\d{1,8}s)` // below 100000h
	)
	bounded := []string{small + "{1,16}", small + "{0,2}" + anyOf(largePart) + small + "{0,2}"}
	return Format{MaxLength: maxDurationLength, Rules: []Rule{
		{Pattern: syntax, Message: "must be a duration in whole hours, minutes and seconds, such as 30m or 1h30m"},
		{When: syntax, Pattern: whole(anyOf(append(bounded, more...)...)), Message: tooLarge},
	}}
}

// Duration is a value that time.ParseDuration accepts and whose String form is admitted too.
func Duration() Format {
	const message = "must be a duration with the units h, m, s, ms, us or ns, such as 30s or 1h30m"
	return Format{MaxLength: maxDurationLength, Rules: []Rule{
		{Pattern: DurationSyntax, Message: message},
		{When: DurationSyntax, Pattern: boundedDuration(), Message: durationTooLarge},
	}}
}

// DurationSyntax matches what time.ParseDuration reads, and what it would but for the size.
const DurationSyntax = `^[+-]?(0|((\d+(\.\d*)?|\.\d+)(h|m|s|ms|us|µs|μs|ns))+)$`

// DurationBound is Duration for a field that another constraint holds to DurationSyntax, or to a part of it.
func DurationBound() Format {
	const message = "is too large or has too many parts: stay below 2000000h"
	rule := Rule{When: DurationSyntax, Pattern: boundedDuration(), Message: message}
	return Format{MaxLength: maxDurationLength, Rules: []Rule{rule}}
}

// DurationPattern is Duration without CEL, for places where a rule may not fit the cost budget.
func DurationPattern() Format {
	return Format{MaxLength: maxDurationLength, Patterns: []string{boundedDuration()}}
}

func boundedDuration() string {
	const (
		small     = `((\d{1,5}(\.\d*)?|\.\d+)(h|m|[muµμn]?s)|\d{6,8}[muµμn]?s)`
		canonical = `1?\d{1,6}h([0-5]?\dm)?([0-5]?\d(\.\d{1,9})?s)?`
	)
	return whole(`[+-]?` + anyOf("0", small+"{1,8}", largePart, `\d{1,12}[muµμn]s`, canonical))
}

const offset = `[+-]([01]\d|2[0-3]):[0-5]\d`

// Time is an RFC 3339 time that metav1.Time reads, and writes back as one that is admitted.
func Time() Format { return timestamp(`(\.\d+)?`) }

// MicroTime is Time for metav1.MicroTime, which reads exactly six decimals.
func MicroTime() Format { return timestamp(`\.\d{6}`) }

// Go writes times in UTC, so an offset can move the year by one: the years
// admitted with Z reach further on both sides. Year 1 would be written as null.
func timestamp(fraction string) Format {
	rest := `-\d\d-\d\dT\d\d:\d\d:\d\d` + fraction
	return Format{Patterns: []string{whole(anyOf(
		`(0999|[1-9]\d{3})`+rest+"Z",
		`[1-8]\d{3}`+rest+offset,
	))}}
}
