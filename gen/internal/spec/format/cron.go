package format

import (
	"fmt"
	"strings"
)

type cronField struct {
	label  string
	lo, hi int
	names  []string
}

var cronFields = []cronField{
	{label: "minute", hi: 59},
	{label: "hour", hi: 23},
	{label: "day of the month", lo: 1, hi: 31},
	{label: "month", lo: 1, hi: 12, names: strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	{label: "day of the week", hi: 6, names: strings.Fields("sun mon tue wed thu fri sat")},
}

// Cron is a schedule that robfig/cron's standard parser accepts, without a time zone or @every.
// Package known has a second grammar on purpose, against which this one is proved.
func Cron() Format {
	const (
		// Only ASCII, since (?i) below would let ſ pass for s.
		token      = `[-0-9A-Za-z*?,/]+`
		fiveFields = `[ \t]*` + token + `([ \t]+` + token + `){4}[ \t]*`
		shorthands = "@(annually|yearly|monthly|weekly|daily|midnight|hourly)"
	)
	f := Format{MaxLength: 256, Rules: []Rule{{
		Pattern: whole(anyOf(shorthands, fiveFields)),
		Message: "must be a cron schedule: five fields such as '0 9 * * mon-fri', " +
			"or @hourly, @daily, @midnight, @weekly, @monthly, @yearly or @annually",
	}}}
	for i, field := range cronFields {
		item := field.item()
		f.Rules = append(f.Rules, Rule{
			When:    whole(fiveFields),
			Pattern: fmt.Sprintf(`(?i)^\s*(\S+\s+){%d},*%s(,+%s)*,*(\s|$)`, i, item, item),
			Message: fmt.Sprintf("the %s, field %d of the schedule, must be * or %s, "+
				"with ranges that ascend and steps above 0", field.label, i+1, field.span()),
		})
	}
	return f
}

func (f cronField) span() string {
	span := fmt.Sprintf("%d-%d", f.lo, f.hi)
	if f.names != nil {
		span += " or " + f.names[0] + "-" + f.names[len(f.names)-1]
	}
	return span
}

// item matches one element of a list. A regexp cannot compare, so each start of a range lists its ends.
func (f cronField) item() string {
	branches := []string{`[*?]`}
	for start := f.lo; start <= f.hi; start++ {
		branches = append(branches, f.values(start, start)+"(-"+f.values(start, f.hi)+")?")
	}
	return anyOf(branches...) + `(/0*[1-9]\d{0,8})?`
}

// values matches each number from lo to hi, both below 100, and their names.
func (f cronField) values(lo, hi int) string {
	var branches []string
	for n := lo; n <= hi; {
		// One branch takes the rest of a decade, as in 1[3-9], or several whole ones, as in [2-4]\d.
		last := min(n/10*10+9, hi)
		for n >= 10 && n%10 == 0 && last%10 == 9 && last+10 <= hi {
			last += 10
		}
		tens := digits(n/10, last/10)
		if n < 10 {
			tens = "0?"
		}
		branches = append(branches, tens+digits(n%10, last%10))
		n = last + 1
	}
	if f.names != nil {
		branches = append(branches, f.names[lo-f.lo:hi-f.lo+1]...)
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return anyOf(branches...)
}

func digits(lo, hi int) string {
	switch hi - lo {
	case 0:
		return fmt.Sprint(lo)
	case 9:
		return `\d`
	}
	return fmt.Sprintf("[%d-%d]", lo, hi)
}
