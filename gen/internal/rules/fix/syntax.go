package fix

import (
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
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
	schema := stringSchema(s.Pattern)
	if s.Pattern == "" {
		_ = format.Apply(schema, s.Format, "") // the names in this file are those of string formats
	}
	return admitted.StringsOf(schema)
}

// Hold returns the remedy that holds the node to a syntax, in place of its present pattern.
func (s Site) Hold(syntax Syntax) report.Remedy {
	var r report.Remedy
	if syntax.Pattern == "" || syntax.Format != "" && (s.Generated || s.aimed()) {
		r = s.Markers("+crdsmith:format=" + syntax.Format)
	} else {
		r = s.Text(validation + "Pattern=" + argument(syntax.Pattern))
	}
	if pos, ok := s.own("pattern"); ok {
		r.Replaces = []token.Position{pos}
	}
	return r
}

// Text is Markers for constraints on a string.
func (s Site) Text(markers ...string) report.Remedy {
	if s.named() && s.node.Schema.XIntOrString {
		markers = slices.Insert(markers, 0, validation+"XIntOrString")
	} else if s.named() {
		markers = slices.Insert(markers, 0, validation+"Type=string")
	}
	return s.Markers(markers...)
}

// named reports whether controller-gen itself applies the markers, to a field of a named type.
// It then does not know the field's JSON type unless it is told.
func (s Site) named() bool {
	if s.node.Go == nil || s.aimed() {
		return false
	}
	_, named := s.node.Go.Base().(*types.Named)
	return named
}

// Shorten returns the remedy that bounds the length of the node's strings.
func (s Site) Shorten(length int) report.Remedy {
	return s.replacing(s.Text(fmt.Sprintf("%sMaxLength=%d", validation, length)), "maxLength")
}

// Enumerate returns the remedy that leaves only some members, given as JSON, in the node's enum.
func (s Site) Enumerate(members []string) report.Remedy {
	return s.Replace("enum", validation+"Enum="+strings.Join(members, ";"))
}

// NonEmpty returns the remedy that refuses the empty string.
func (s Site) NonEmpty() report.Remedy { return s.Text(validation + "MinLength=1") }

// HoldKeys returns the remedy that holds the keys of the node to a syntax.
func (s Site) HoldKeys(syntax Syntax) report.Remedy {
	keys := "+crdsmith:keys:maxLength=64,pattern=" + argument(syntax.Pattern)
	if syntax.Pattern == "" {
		keys = "+crdsmith:keys:format=" + syntax.Format
	}
	if s.node.Schema.MaxProperties == nil {
		return s.Markers(validation+"MaxProperties=64", keys)
	}
	return s.Markers(keys)
}

// Bound returns the remedy that keeps the node's integers within r at the low end, the high end or both.
func (s Site) Bound(r known.Range, low, high bool) report.Remedy {
	if s.node.Schema.XIntOrString {
		return s.Markers(fmt.Sprintf(`%sXValidation:rule="type(self) != int || self >= %d && self <= %d",message="must be from %[2]d to %[3]d"`,
			validation, r.Min, r.Max))
	}
	var markers, keywords []string
	if s.named() {
		markers = append(markers, validation+"Type=integer")
	}
	if low {
		markers, keywords = append(markers, fmt.Sprintf("%sMinimum=%d", validation, r.Min)), append(keywords, "minimum")
	}
	if high {
		markers, keywords = append(markers, fmt.Sprintf("%sMaximum=%d", validation, r.Max)), append(keywords, "maximum")
	}
	return s.replacing(s.Markers(markers...), keywords...)
}

// BoundFloat returns the remedy that keeps the node's numbers within a float32.
func (s Site) BoundFloat() report.Remedy {
	return s.replacing(s.Markers(validation+"Minimum=-3.4e38", validation+"Maximum=3.4e38"), "minimum", "maximum")
}

// Retype returns the remedy for a schema that admits another JSON type than Go reads.
func (s Site) Retype(jsonType string) report.Remedy {
	return s.replacing(s.Markers(validation+"Type="+jsonType), "type")
}

func (s Site) replacing(r report.Remedy, keywords ...string) report.Remedy {
	for _, keyword := range keywords {
		if pos, ok := s.own(keyword); ok {
			r.Replaces = append(r.Replaces, pos)
		}
	}
	return r
}
