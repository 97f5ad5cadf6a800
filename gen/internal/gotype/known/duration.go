package known

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

var durationType = &Type{
	Path:   metaV1 + ".Duration",
	Parser: "time.ParseDuration",
	Decoder: Decoder{
		Name: "metav1.Duration", Typical: "1m0s", Unsafe: badDurations, RefusesNull: true,
		Respelt: []Value{"4h", "5m", "90s", "1500ms", "1us", "2562047h"},
		Safe:    Syntax{Pattern: format.DurationPattern().Patterns[0], Typical: "1h30m"},
		Canonical: Syntax{
			Pattern: `^(([1-9][0-9]{0,5}h[1-5]?[0-9]m|[1-5][0-9]m|[1-9]m)?[1-5]?[0-9]s|[1-9][0-9]{0,2}ms)$`,
		},
		Spellings: durationSpellings,
	},
	Reads:    durations,
	Harden:   hardenDuration,
	Examples: []Value{"1h", "2h", "1m", "1h0m0s"},
}

var badDurations = []Value{"1hr", "1d", "2562048h", "1w", "1 h", "10", "153722868m", "9223372037s", "2562047h48m"}

// hardenDuration prefers CEL rules, which refuse with a sentence, to a pattern.
func hardenDuration(n *model.Node) error {
	// The sentence about the syntax would recommend units that the author's own pattern refuses.
	if n.Schema.Pattern != "" {
		own := Syntax{Pattern: n.Schema.Pattern}.Language()
		switch {
		case own.Within(Syntax{Pattern: format.DurationPattern().Patterns[0]}.Language()):
			return format.Format{MaxLength: format.Duration().MaxLength}.Apply(n.Schema)
		case own.Within(Syntax{Pattern: format.DurationSyntax}.Language()) && !needsPattern(n):
			return format.DurationBound().Apply(n.Schema)
		}
	}
	if needsPattern(n) {
		return format.DurationPattern().Apply(n.Schema)
	}
	return format.Duration().Apply(n.Schema)
}

func needsPattern(n *model.Node) bool {
	// A format hides the text from CEL, and a list multiplies a rule's cost. A rule of
	// the author's that converts the text counts on the schema to have checked it.
	return n.Schema.Format != "" || slices.Contains(n.Path, model.Each) || isConverted(n)
}

// isConverted reports whether a rule of n, or one above it, passes n to duration().
func isConverted(n *model.Node) bool {
	converts := func(use *celexpr.Use) bool { return use.Node == n && slices.Contains(use.Functions, "duration") }
	for at := n; at != nil; at = at.Parent {
		for _, rule := range at.Schema.XValidations {
			if celexpr.Calls(rule.Rule, "duration") && slices.ContainsFunc(celexpr.Uses(at, rule.Rule), converts) {
				return true
			}
		}
	}
	return false
}
