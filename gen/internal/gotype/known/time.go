package known

import (
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

var badTimes = []Value{
	"2024-01-01t00:00:00z", "2024-01-01T00:00:00z", "2024-01-01t00:00:00Z", "2024-01-01T00:00:00+25:00",
	"2024-01-01T00:00:00+00:99", "2024-01-01T00:00:00ZT", "2024-01-01T00:00:00:0Z", "2024-02-30T00:00:00Z",
	"2024-01-01",
}

// wholeSeconds is a time as the Kubernetes types write it, up to its fraction.
const wholeSeconds = `^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}`

var timeType = &Type{
	Path: metaV1 + ".Time",
	Decoder: Decoder{
		Name: Time, Typical: "2024-01-01T00:00:00Z", Unsafe: badTimes,
		Respelt:   append(respeltTimes(""), "2024-01-01T00:00:00.5Z"),
		Safe:      Syntax{Pattern: format.Time().Patterns[0], Format: "time", Typical: "2024-01-01T00:00:00Z"},
		Canonical: Syntax{Pattern: wholeSeconds + `Z$`},
	},
	Reads:  rfc3339(`(?:[.,][0-9]+)?`),
	Harden: func(n *model.Node) error { return format.Time().Apply(n.Schema) },
}

var microTimeType = &Type{
	Path: metaV1 + ".MicroTime",
	Decoder: Decoder{
		Name: MicroTime, Typical: "2024-01-01T00:00:00.000000Z",
		Unsafe:    append([]Value{"2024-01-01T00:00:00Z", "2024-01-01T00:00:00.000Z"}, badTimes...),
		Respelt:   respeltTimes(".000000"),
		Safe:      Syntax{Pattern: format.MicroTime().Patterns[0], Format: "microTime"},
		Canonical: Syntax{Pattern: wholeSeconds + `\.[0-9]{6}Z$`},
	},
	Reads:    rfc3339(`[.,][0-9]{6}`),
	Harden:   func(n *model.Node) error { return format.MicroTime().Apply(n.Schema) },
	Examples: []Value{"2025-01-01T00:00:00.000000Z", "2025-01-02T00:00:00.000000Z"},
}

var goTimeType = &Type{
	Path:    "time.Time",
	Decoder: Decoder{Name: "time.Time", Typical: "2024-01-01T00:00:00Z", Unsafe: badTimes},
	Reads:   rfc3339(`(?:\.[0-9]+)?`),
}

// rfc3339 returns a Type.Reads for the times whose fraction of a second matches a regexp.
func rfc3339(fraction string) func() *automata.Language {
	const hourMinute = `(?:[01][0-9]|2[0-3]):[0-5][0-9]`
	const zone = `(?:Z|[+-]` + hourMinute + `)`
	return matching(`^` + admitted.DatePattern + `T` + hourMinute + `:[0-5][0-9]` + fraction + zone + `$`)
}

// respeltTimes returns times, each with the given fraction, that change when they are written in UTC.
func respeltTimes(fraction string) []Value {
	return []Value{
		"2024-01-01T00:00:00" + fraction + "+01:00",
		"0001-01-01T00:00:00" + fraction + "Z",      // the zero time, which is written as null
		"9999-12-31T23:59:59" + fraction + "-01:00", // in the year 10000
		"0000-01-01T00:00:00" + fraction + "+01:00", // in the year -1
	}
}
