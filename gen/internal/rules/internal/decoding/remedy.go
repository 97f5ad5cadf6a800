package decoding

import (
	"math"
	"regexp"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// remedy words one fix for any of the readers that have the same Key.
type remedy func(Reader) report.Remedy

// remedy picks the constraint that shuts out a failing value and those that fail like it.
func (r Reader) remedy(a *analysis, failing known.Value) report.Remedy {
	site, d := r.Version.Site(r.Node), r.Decoder
	if d.Name == known.Number {
		return site.Retype("number")
	}
	if pattern := r.quoted(); pattern != "" && r.Node.Schema.Type != "string" {
		return site.Quote(pattern)
	}
	if members := r.readableMembers(); len(members) > 0 {
		return site.Enumerate(members)
	}
	switch failing.(type) {
	case nil:
		return site.Waive("remove +nullable, or make the field a pointer")
	case string:
		if !d.Safe.IsZero() && !r.Keys {
			return hold(d.Safe)(r)
		}
		if pattern := r.quoted(); pattern != "" {
			return hold(known.Syntax{Pattern: pattern})(r)
		}
		if found := r.memos().remedies.Get(r.Key(), func() remedy { return r.stringRemedy(a) }); found != nil {
			return found(r)
		}
	case int64:
		if bounds, ok := integerBounds(d, a); ok {
			low, high := proof.Exceeds(r.Admitted(), bounds)
			return site.Bound(bounds, low, high)
		}
	case float64:
		if d.MaxFloat > 0 {
			return site.BoundFloat()
		}
	}
	if r.keepsUnknown {
		return site.Waive("let the schema describe what Go has types for, without Schemaless or " +
			"PreserveUnknownFields, or declare the field as a runtime.RawExtension")
	}
	if name := jsonType(d); name != "" && name != r.Node.Schema.Type && !r.Keys {
		if name == "integer" {
			return fix.Join(site.Retype(name), site.GuardInteger())
		}
		return site.Retype(name)
	}
	if r.Keys {
		return site.Waive("add +crdsmith:keys with a pattern for just what " + d.Name + " reads")
	}
	return site.Waive("add a Pattern or an Enum marker for just what " + d.Name + " reads")
}

// quoted is known.Quoted, if the reader is the node's own Go type.
func (r Reader) quoted() string {
	if r.IsParser || r.Node.Go == nil {
		return ""
	}
	return known.Quoted(r.Node)
}

// readableMembers returns the members of the node's enum that the code reads, as JSON.
func (r Reader) readableMembers() (members []string) {
	for _, member := range r.Node.Schema.Enum {
		if !r.Keys && !r.Read(model.Decode(member)).Failed() {
			members = append(members, string(member.Raw))
		}
	}
	return members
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

// integerBounds returns the decoder's range. For custom code that is the span of the integers that
// passed, if none in it failed.
func integerBounds(d *known.Decoder, a *analysis) (known.Range, bool) {
	if d.Integers != nil {
		return *d.Integers, true
	}
	span := known.Range{Min: math.MaxInt64, Max: math.MinInt64}
	for _, reading := range a.passed {
		if x, ok := reading.Value.(int64); ok {
			span = known.Range{Min: min(span.Min, x), Max: max(span.Max, x)}
		}
	}
	inSpan := func(reading Reading) bool {
		x, ok := reading.Value.(int64)
		return ok && span.Min <= x && x <= span.Max
	}
	return span, span.Min <= span.Max && !slices.ContainsFunc(a.failed, inSpan)
}

// stringRemedy searches for a constraint under which the code reads every candidate. It returns nil
// if there is none.
func (r Reader) stringRemedy(a *analysis) remedy {
	if !r.Decoder.Custom && r.Decoder.Strings == nil {
		return nil
	}
	present := r.Admitted().Strings
	if !r.Keys {
		// The author's own pattern says best what is meant, so first try to keep it.
		anchored := known.Syntax{Pattern: fix.Anchor(r.Node.Schema.Pattern)}
		if anchored.Pattern != "" && r.readsAll(present.And(anchored.Language())) {
			return hold(anchored)
		}
		const roomy = 64
		shortFails := slices.ContainsFunc(a.failed, func(f Reading) bool { return len(report.Spell(f.Value)) <= roomy })
		if !shortFails && r.readsAll(present.And(admitted.Exactly(automata.Length(0, roomy)))) {
			return func(r Reader) report.Remedy { return r.Version.Site(r.Node).Shorten(roomy) }
		}
		if len(a.failed) == 1 && a.failed[0].Value == "" {
			return func(r Reader) report.Remedy { return r.Version.Site(r.Node).NonEmpty() }
		}
	}
	for _, syntax := range likelySyntaxes(a) {
		if r.Read(syntax.Typical).Failed() || present.And(syntax.Language()).Upper.Empty() {
			continue
		}
		if !r.readsOtherSort(syntax) && r.readsAll(syntax.Language()) {
			return hold(syntax)
		}
	}
	return nil
}

// readsAll reports whether the code would read every candidate, if the node admitted just these strings.
func (r Reader) readsAll(strings admitted.Strings) bool {
	if strings.Upper.Empty() {
		return false
	}
	candidates := proof.Compare(admitted.OnlyStrings(strings), r.Decoder).Candidates
	return !slices.ContainsFunc(candidates, func(value known.Value) bool { return r.Read(value).Failed() })
}

// readsOtherSort reports whether the code reads an everyday value that the syntax would shut out. A parser of URLs
// reads every qualified name, but that does not make it a parser of qualified names.
func (r Reader) readsOtherSort(syntax known.Syntax) bool {
	members := syntax.Language().Upper
	return slices.ContainsFunc(known.EverydayTexts, func(text string) bool {
		return !members.Contains(text) && r.Admitted().MayAdmit(text) && !r.Read(text).Failed()
	})
}

func hold(syntax known.Syntax) remedy {
	return func(r Reader) report.Remedy {
		if r.Keys {
			return r.Version.Site(r.Node).HoldKeys(syntax)
		}
		remedy, _ := r.Hold(syntax)
		return remedy
	}
}

var plainWord = regexp.MustCompile(`^[A-Za-z]+$`)

// likelySyntaxes returns the common syntaxes that keep at least half of the strings that passed, and
// first the one that keeps most. Each is widened by the keywords among those strings, such as Never.
func likelySyntaxes(a *analysis) (likely []known.Syntax) {
	const (
		fewWords = 3  // more are no keywords, but a sign that any name will do
		ordinary = 12 // the length of a value that someone may have stored
	)
	var passed, keywords []string
	for _, reading := range a.passed {
		text, isString := reading.Value.(string)
		if !isString || len(text) > ordinary {
			continue
		}
		passed = append(passed, text)
		if plainWord.MatchString(text) {
			keywords = append(keywords, text)
		}
	}
	if len(keywords) > fewWords {
		keywords = nil
	}
	lost := map[known.Syntax]int{}
	for _, syntax := range known.CommonSyntaxes {
		syntax = syntax.Or(keywords...)
		lost[syntax] = len(slices.DeleteFunc(slices.Clone(passed), syntax.Language().Upper.Contains))
		if len(passed) <= fewWords || 2*lost[syntax] <= len(passed) {
			likely = append(likely, syntax)
		}
	}
	slices.SortStableFunc(likely, func(x, y known.Syntax) int { return lost[x] - lost[y] })
	return likely
}
