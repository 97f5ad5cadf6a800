package known

import (
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

var badSchedules = []Value{
	"a b c d e", "0 0 * * sat-sun", "30 10 * * 1-7", "60 * * * *", "* 24 * * *", "* * 0 * *", "* * * 13 *",
	"*/0 * * * *", "5-1 * * * *", "* * * * * *", "@every", "@reboot",
}

// scheduleParser describes the standard parser of robfig/cron, which CronJobs use too.
var scheduleParser = &Type{
	Parser:  "github.com/robfig/cron/v3.ParseStandard",
	Decoder: Decoder{Typical: "0 9 * * *", Unsafe: badSchedules},
	Reads:   schedules,
}

// schedules leaves out time zones: whether one parses depends on the machine.
//
// The format cron has a grammar of its own, on purpose. The checker proves that the one lies within
// the other, which would show nothing if they shared their code.
func schedules() *automata.Language {
	fields := []string{
		cronField(0, 59, ""), cronField(0, 23, ""), cronField(1, 31, ""),
		cronField(1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
		cronField(0, 6, "sun mon tue wed thu fri sat"),
	}
	const shorthands = `@(?:yearly|annually|monthly|weekly|daily|midnight|hourly)`
	return automata.MustRegexp(`^(?:\s*` + strings.Join(fields, `\s+`) + `\s*|` + shorthands + `)$`)
}

// cronField matches a list of values and ascending ranges, each with an optional step.
func cronField(first, last int, names string) string {
	spellings := make([]string, 0, last-first+1)
	for value := first; value <= last; value++ {
		spellings = append(spellings, strconv.Itoa(value))
	}
	for i, name := range strings.Fields(names) {
		spellings[i] += "|"
		for _, r := range name {
			spellings[i] += "[" + string(r) + strings.ToUpper(string(r)) + "]"
		}
	}
	for i := range spellings {
		spellings[i] = `0*` + spellings[i]
	}
	ranges := []string{`[*?]`}
	for i, from := range spellings {
		ranges = append(ranges, `(?:`+from+`)(?:-(?:`+strings.Join(spellings[i:], "|")+`))?`)
	}
	item := `(?:` + strings.Join(ranges, "|") + `)(?:/0*[1-9][0-9]{0,8})?`
	return `,*` + item + `(?:,+` + item + `)*,*`
}
