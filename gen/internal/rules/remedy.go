package rules

import (
	"math"
	"regexp"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
)

// remedy words a fix for any site of one subject.
type remedy func(fix.Site) report.Remedy

// decodingRemedy picks the constraint that shuts out witness and the values that fail like it.
func (k *kindRun) decodingRemedy(s subject, a *analysis, witness known.Value) report.Remedy {
	site, d := k.project.At(s.node), s.decoder
	if d.Name == known.Number {
		return site.Retype("number")
	}
	if len(s.node.Schema.Enum) > 0 && !s.keys {
		var members []string
		for _, member := range s.node.Schema.Enum {
			if !s.run(synth.Decode(member)).failed() {
				members = append(members, string(member.Raw))
			}
		}
		if len(members) > 0 {
			return site.Enumerate(members)
		}
	}
	switch witness.(type) {
	case string:
		if syntax, ok := fix.Standard[d.Name]; ok && !s.keys {
			return site.Hold(syntax)
		}
		if d.Custom || d.Strings != nil {
			if r := k.remedies.get(k.key(s), func() remedy { return k.stringRemedy(s, a) }); r != nil {
				return r(site)
			}
		}
	case int64:
		if bounds, ok := integerBounds(d, a); ok {
			low, high := proof.Exceeds(k.admittedBy(s.source), bounds)
			return site.Bound(bounds, low, high)
		}
	case float64:
		if d.MaxFloat > 0 {
			return site.BoundFloat()
		}
	}
	if s.gap != "" {
		return site.Waive(s.rule, "remove the Schemaless or PreserveUnknownFields marker, or declare the field as a runtime.RawExtension")
	}
	if name := jsonType(d); name != "" && name != s.node.Schema.Type && !s.keys {
		return site.Retype(name)
	}
	return site.Waive(s.rule, "add a Pattern or an Enum marker for just what "+d.Name+" reads")
}

// jsonType names the one JSON type that a standard decoder reads.
func jsonType(d *known.Decoder) string {
	switch {
	case d.Custom || d.Strings != nil && d.Integers != nil:
		return ""
	case d.Strings != nil:
		return "string"
	case d.MaxFloat > 0:
		return "number"
	case d.Integers != nil:
		return "integer"
	case d.Booleans:
		return "boolean"
	case d.Lists:
		return "array"
	}
	return "object"
}

// integerBounds returns the decoder's range, or for an unknown one the widest that holds no failure.
func integerBounds(d *known.Decoder, a *analysis) (known.Range, bool) {
	if d.Integers != nil {
		return *d.Integers, true
	}
	r := known.Range{Min: math.MaxInt64, Max: math.MinInt64}
	for _, s := range a.passed {
		if x, ok := s.value.(int64); ok {
			r = known.Range{Min: min(r.Min, x), Max: max(r.Max, x)}
		}
	}
	return r, r.Min <= r.Max && !slices.ContainsFunc(a.failed, func(s sample) bool {
		x, ok := s.value.(int64)
		return ok && r.Min <= x && x <= r.Max
	})
}

var plainWord = regexp.MustCompile(`^[A-Za-z]+$`)

// stringRemedy searches for a constraint under which an unknown decoder passes every test.
func (k *kindRun) stringRemedy(s subject, a *analysis) remedy {
	values := k.admittedBy(s.source)
	passes := func(strings admitted.Strings) bool {
		narrowed := admitted.OnlyStrings(strings)
		return !strings.Upper.Empty() && !slices.ContainsFunc(proof.Compare(narrowed, s.decoder).Candidates, func(value known.Value) bool {
			return s.run(value).failed()
		})
	}
	hold := func(syntax fix.Syntax) remedy {
		if s.keys {
			return func(site fix.Site) report.Remedy { return site.HoldKeys(syntax) }
		}
		return func(site fix.Site) report.Remedy { return site.Hold(syntax) }
	}

	// The author's own pattern says best what is meant, so first try to keep it.
	if anchored, ok := anchor(s.node.Schema.Pattern); ok && !s.keys {
		if syntax := (fix.Syntax{Pattern: anchored}); passes(values.Strings.And(syntax.Language())) {
			return hold(syntax)
		}
	}
	const roomy = 64
	onlyLong := !slices.ContainsFunc(a.failed, func(f sample) bool { return len(spell(f.value)) <= roomy })
	if onlyLong && !s.keys && passes(values.Strings.And(admitted.Exactly(automata.Length(0, roomy)))) {
		return func(site fix.Site) report.Remedy { return site.Shorten(roomy) }
	}

	if len(a.failed) == 1 && a.failed[0].value == "" && !s.keys {
		return fix.Site.NonEmpty
	}
	for _, syntax := range likelySyntaxes(a) {
		if !s.run(syntax.Typical).failed() && !values.Strings.And(syntax.Language()).Upper.Empty() && passes(syntax.Language()) {
			return hold(syntax)
		}
	}
	return nil
}

// likelySyntaxes returns the common syntaxes that keep most of the strings that passed, with any
// keywords among them, and the one that keeps most first.
func likelySyntaxes(a *analysis) []fix.Syntax {
	const (
		fewWords = 3  // more are no keywords, but a sign that any name will do
		ordinary = 12 // the length of a value that someone may have stored
	)
	var passed, words []string
	for _, p := range a.passed {
		if text, ok := p.value.(string); ok && len(text) <= ordinary {
			if passed = append(passed, text); plainWord.MatchString(text) {
				words = append(words, text)
			}
		}
	}
	if len(words) > fewWords {
		words = nil
	}
	var likely []fix.Syntax
	lost := map[fix.Syntax]int{}
	for _, syntax := range fix.Common {
		syntax = syntax.Or(words...)
		lost[syntax] = len(slices.DeleteFunc(slices.Clone(passed), syntax.Language().Upper.Contains))
		if len(passed) <= fewWords || 2*lost[syntax] <= len(passed) {
			likely = append(likely, syntax)
		}
	}
	slices.SortStableFunc(likely, func(x, y fix.Syntax) int { return lost[x] - lost[y] })
	return likely
}
