package fix

import (
	"fmt"
	"regexp"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
)

// Syntax is a set of strings that markers can hold a field to.
type Syntax struct {
	// Pattern is empty if only Format expresses the syntax.
	Pattern string
	// Format names a +crdsmith:format that is as good as Pattern, and shorter.
	Format string
	// Typical is a member that any decoder of this syntax reads.
	Typical string
}

var (
	duration      = Syntax{Pattern: format.DurationPattern().Patterns[0], Typical: "1h30m"}
	wholeDuration = Syntax{Pattern: `^(([0-9]{1,5}h|[0-9]{1,6}m|[0-9]{1,8}s){1,8}|[0-9]{1,6}h([0-9]{1,2}m)?([0-9]{1,2}s)?)$`, Typical: "1h"}
	quantity      = Syntax{Pattern: quantityPattern(`[+-]?`), Format: "quantity", Typical: "1Gi"}
	timestamp     = Syntax{Pattern: format.Time().Patterns[0], Format: "time", Typical: "2024-01-01T00:00:00Z"}
	microTime     = Syntax{Pattern: format.MicroTime().Patterns[0], Format: "microTime", Typical: "2024-01-01T00:00:00.000000Z"}
)

// Standard maps the name of a standard decoder to the syntax that it reads and writes back.
var Standard = map[string]Syntax{
	known.Duration: duration, known.Quantity: quantity, known.Time: timestamp, known.MicroTime: microTime,
	known.Bytes: {Pattern: `^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$`},
}

// Canonical maps the name of a standard decoder to spellings that it writes back unchanged.
var Canonical = map[string]Syntax{
	known.Duration:  {Pattern: `^(([1-9][0-9]{0,5}h[1-5]?[0-9]m|[1-5][0-9]m|[1-9]m)?[1-5]?[0-9]s|[1-9][0-9]{0,2}ms)$`},
	known.Time:      {Pattern: `^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$`},
	known.MicroTime: {Pattern: `^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6}Z$`},
}

// Common are the syntaxes that an unknown decoder is likely to be meant for, the wider of a kind first.
var Common = []Syntax{
	duration, wholeDuration, quantity, {Pattern: quantityPattern(""), Typical: "1Gi"}, timestamp,
	{Format: "cron", Typical: "0 9 * * *"},
	{Pattern: `^[+-]?[0-9]{1,18}(\.[0-9]{1,18})?$`, Typical: "1.5"}, {Pattern: `^[0-9]{1,18}(\.[0-9]{1,18})?$`, Typical: "1.5"},
	{Pattern: `^-?[0-9]{1,18}$`, Typical: "1"}, {Pattern: `^-?[0-9]{1,9}$`, Typical: "1"}, {Pattern: `^[0-9]{1,9}$`, Typical: "1"},
	{Format: "qualifiedName", Typical: "example.com/a"},
}

// quantityPattern is one pattern, as controller-gen takes no more, for quantities below 10^21:
// from there on Go has no suffix to write them with.
func quantityPattern(sign string) string {
	branches := []string{`\d{0,11}\.\d{1,9}([KMGTPE]i|[numkMG])?`, `\d{0,2}\.\d{1,9}([TPE]|[eE]-?\d)`, `\d{1,21}([KMGTPE]i|[eE]-\d)?`}
	for i, suffix := range []string{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"} {
		if exponent := 3*i - 9; suffix != "" {
			branches = append(branches, fmt.Sprintf(`\d{1,%d}(%s|e%d)`, 21-exponent, suffix, exponent))
		}
	}
	return "^" + sign + "(" + strings.Join(append(branches, `\d{1,12}[eE]\d`), "|") + ")$"
}

// Or returns s widened by some words, such as Never.
func (s Syntax) Or(words ...string) Syntax {
	if len(words) == 0 || s.Pattern == "" {
		return s
	}
	s.Format = ""
	for _, word := range words {
		s.Pattern += "|^" + regexp.QuoteMeta(word) + "$"
	}
	return s
}

// Language returns the members of s.
func (s Syntax) Language() admitted.Strings {
	schema := &apiextv1.JSONSchemaProps{Type: "string", Pattern: s.Pattern}
	if s.Pattern == "" {
		_ = format.Apply(schema, s.Format, "") // the names in this file are those of string formats
	}
	return admitted.StringsOf(schema)
}
