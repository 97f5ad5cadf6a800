// Package format holds named sets of constraints whose patterns are too long
// to write by hand. Each admits only values that its Go parser accepts.
package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Format constrains a string.
type Format struct {
	// MaxLength also bounds the estimated cost of Rules. Zero means no bound.
	MaxLength int64
	// Patterns become pattern keywords, which cost nothing but show the regexp in a refusal.
	Patterns []string
	// Rules become CEL rules, which refuse with a message.
	Rules []Rule
}

// Rule demands that a string match Pattern.
type Rule struct {
	// When, if set, limits the rule to strings that match it, so that one mistake gets one message.
	When    string
	Pattern string
	Message string
}

// CEL returns the rule as an expression over the string called subject.
func (r Rule) CEL(subject string) string {
	expr := subject + ".matches(" + quote(r.Pattern) + ")"
	if r.When != "" {
		expr = "!" + subject + ".matches(" + quote(r.When) + ") || " + expr
	}
	return expr
}

// quote writes s as a CEL string literal, raw where that spares doubled backslashes.
func quote(s string) string {
	switch {
	case strings.ContainsAny(s, "'\r\n"):
		return fmt.Sprintf("%q", s)
	case strings.Contains(s, `\`):
		return "r'" + s + "'"
	}
	return "'" + s + "'"
}

// Or returns f widened by one word.
func (f Format) Or(word string) Format {
	widen := func(pattern string) string { return pattern + "|^" + regexp.QuoteMeta(word) + "$" }
	wide := Format{MaxLength: f.MaxLength}
	for _, p := range f.Patterns {
		wide.Patterns = append(wide.Patterns, widen(p))
	}
	for _, r := range f.Rules {
		if r.When == "" {
			r.Pattern = widen(r.Pattern)
			r.Message += ", or " + word
		}
		wide.Rules = append(wide.Rules, r)
	}
	return wide
}

// Apply adds f's constraints to those that s has.
func (f Format) Apply(s *apiextv1.JSONSchemaProps) error {
	if s.Type != "string" {
		return fmt.Errorf("applies to a string, not to %s; aim it at list items or map values with +crdsmith:at=[*]",
			describe(s))
	}
	f.constrain(s)
	return nil
}

func (f Format) constrain(s *apiextv1.JSONSchemaProps) {
	if f.MaxLength > 0 && (s.MaxLength == nil || *s.MaxLength > f.MaxLength) {
		s.MaxLength = new(f.MaxLength)
	}
	for _, p := range f.Patterns {
		AddPattern(s, p)
	}
	for _, r := range f.Rules {
		addRule(s, r.CEL("self"), r.Message)
	}
}

// ApplyToKeys holds the keys of the map s to f. Schemas have no keyword for keys, so all of it is CEL.
func (f Format) ApplyToKeys(s *apiextv1.JSONSchemaProps) error {
	if s.AdditionalProperties == nil {
		return fmt.Errorf("applies to a map, not to %s", describe(s))
	}
	rules := slices.Clone(f.Rules)
	for _, p := range f.Patterns {
		rules = append(rules, Rule{Pattern: p, Message: "must match " + p})
	}
	// Skipping long keys keeps a huge one from exhausting the rule's run-time budget.
	skipLong := ""
	if f.MaxLength > 0 {
		addRule(s, fmt.Sprintf("self.all(k, size(k) <= %d)", f.MaxLength),
			fmt.Sprintf("each key must be at most %d characters long", f.MaxLength))
		skipLong = fmt.Sprintf("size(k) > %d || ", f.MaxLength)
	}
	for _, r := range rules {
		addRule(s, "self.all(k, "+skipLong+r.CEL("k")+")", "each key "+r.Message)
	}
	return nil
}

func describe(s *apiextv1.JSONSchemaProps) string {
	if s.Type == "" {
		return "a value of no fixed type"
	}
	return "type " + s.Type
}

// AddPattern adds a pattern to those of s. It uses allOf for a second one, since a schema has room for one.
func AddPattern(s *apiextv1.JSONSchemaProps, pattern string) {
	has := func(s apiextv1.JSONSchemaProps) bool { return s.Pattern == pattern }
	switch {
	case s.Pattern == "":
		s.Pattern = pattern
	case !has(*s) && !slices.ContainsFunc(s.AllOf, has):
		s.AllOf = append(s.AllOf, apiextv1.JSONSchemaProps{Pattern: pattern})
	}
}

func addRule(s *apiextv1.JSONSchemaProps, rule, message string) {
	if !slices.ContainsFunc(s.XValidations, func(r apiextv1.ValidationRule) bool { return r.Rule == rule }) {
		s.XValidations = append(s.XValidations, apiextv1.ValidationRule{Rule: rule, Message: message})
	}
}

func anyOf(branches ...string) string { return "(" + strings.Join(branches, "|") + ")" }

func whole(pattern string) string { return "^" + pattern + "$" }
