package known

import (
	"regexp"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
)

// Syntax is a set of strings that markers can hold a field to.
type Syntax struct {
	// Pattern is empty if only Format expresses the syntax.
	Pattern string
	// Format names a +crdsmith:format that is as good as Pattern, and shorter.
	Format string
	// Typical is a member that any decoder of this syntax reads. Only CommonSyntaxes need one.
	Typical string
}

// CommonSyntaxes are those that an unknown decoder is likely to be meant for, the wider of a kind first.
var CommonSyntaxes = []Syntax{
	durationType.Safe,
	{
		Pattern: `^(([0-9]{1,5}h|[0-9]{1,6}m|[0-9]{1,8}s){1,8}|[0-9]{1,6}h([0-9]{1,2}m)?([0-9]{1,2}s)?)$`,
		Typical: "1h",
	},
	quantityType.Safe,
	{Pattern: quantityPattern(""), Typical: "1Gi"},
	timeType.Safe,
	{Format: "cron", Typical: "0 9 * * *"},
	{Pattern: `^[+-]?[0-9]{1,18}(\.[0-9]{1,18})?$`, Typical: "1.5"},
	{Pattern: `^[0-9]{1,18}(\.[0-9]{1,18})?$`, Typical: "1.5"},
	{Pattern: `^-?[0-9]{1,18}$`, Typical: "1"},
	{Pattern: `^-?[0-9]{1,9}$`, Typical: "1"},
	{Pattern: `^[0-9]{1,9}$`, Typical: "1"},
	{Format: "qualifiedName", Typical: "example.com/a"},
}

// EverydayTexts has one of each sort of text that a field is likely to hold.
var EverydayTexts = []string{
	"1", "1.5", "1h", "1Gi", "50%", "2024-01-01T00:00:00Z", "0 9 * * *", "example.com/a", "https://example.com/a",
	"/var/a", "a@example.com", "192.0.2.0/24", "2001:db8::1", "example.com:80", "a=b", "two words",
}

// IsZero reports that there is no syntax.
func (s Syntax) IsZero() bool { return s == Syntax{} }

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
		_ = format.Apply(schema, s.Format, "") // a syntax without a pattern names a string format
	}
	return admitted.StringsOf(schema)
}
