package rules

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

const (
	// maxFailures is how many failing values are kept for a subject, in case rules refuse the first ones.
	maxFailures = 48
	// maxStuck is how many values of a subject may hang, since each takes a second to find out.
	maxStuck = 1
)

// sample is a value with what became of it.
type sample struct {
	value known.Value
	outcome
}

// analysis is what is known about a subject before any manifest is built.
type analysis struct {
	gap            string
	passed, failed []sample
}

func (k *kindRun) analyse(s subject) *analysis {
	return k.analyses.get(k.key(s), func() *analysis {
		result := proof.Compare(k.admittedBy(s.source), s.decoder)
		a := &analysis{gap: cmp.Or(result.Gap, s.gap)}
		stuck := 0
		for _, value := range slices.Concat(s.extra, result.Candidates) {
			if text, ok := value.(string); ok && (stuck >= maxStuck && known.HugeExponent.MatchString(text) || k.refusedByRule(s, text)) {
				continue
			}
			tried := sample{value, s.run(value)}
			if !tried.failed() {
				a.passed = append(a.passed, tried)
				continue
			}
			if a.failed = append(a.failed, tried); tried.stuck() {
				stuck++
			}
			if len(a.failed) == maxFailures || stuck > maxStuck {
				break
			}
		}
		// A plain refusal makes the better witness, and is quicker to confirm.
		slices.SortStableFunc(a.failed, func(x, y sample) int { return rank(x.stuck()) - rank(y.stuck()) })
		if i := slices.IndexFunc(a.failed, func(f sample) bool {
			text, ok := f.value.(string)
			return !ok || f.stuck() || !k.refused(s, text)
		}); i >= 0 && !a.failed[i].stuck() {
			first := a.failed[i]
			if short, ok := k.shrink(s, first, func(other sample) bool { return other.Outcome == first.Outcome }); ok {
				a.failed = slices.Insert(a.failed, 0, short)
			}
		}
		return a
	})
}

// refusedByRule evaluates what the automata could not read of a node's own constraints, so that
// values which those refuse do not crowd out the ones that matter.
func (k *kindRun) refusedByRule(s subject, text string) bool {
	return len(s.node.Schema.XValidations) > 0 && k.refused(s, text)
}

// refused reports whether the node's own constraints refuse text, which the automata may not know.
func (k *kindRun) refused(s subject, text string) bool {
	if s.keys || s.node.Parent == nil || hangsValidation(s.node, text) || k.builder() == nil {
		return false
	}
	return !k.admittedBy(s.source).Surely(text) && !k.builder().Valid(s.node, text)
}

// shrink cuts pieces out of a long string for as long as it stays admitted and shows the same fault.
func (k *kindRun) shrink(s subject, long sample, same func(sample) bool) (shortest sample, shrunk bool) {
	const shortEnough, widestPiece = 24, 12
	text, _ := long.value.(string)
	admitted, budget := k.admittedBy(s.source), 400
	if len(text) <= shortEnough {
		return long, false
	}
	for width := len(text) / 2; width > 0; width = min(width-1, max(width/2, widestPiece)) {
		for at := 0; at+width <= len(text) && budget > 0; {
			shorter := text[:at] + text[at+width:]
			if utf8.ValidString(shorter) && admitted.MayAdmit(shorter) && !known.HugeExponent.MatchString(shorter) {
				budget--
				if tried := (sample{shorter, s.run(shorter)}); same(tried) && !k.refused(s, shorter) {
					text, shortest, shrunk = shorter, tried, true
					continue
				}
			}
			at += max(width, len(text)/16)
		}
	}
	return shortest, shrunk
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

// checkDecoding gives n its verdict, and reports a witness for each piece of code that has one.
func (k *kindRun) checkDecoding(n *model.Node) {
	field := report.Field{Place: placeOf(k.kind, n), Verdict: report.Proved}
	for _, s := range k.subjects(n) {
		a := k.analyse(s)
		if a.gap == "" {
			continue
		}
		if s.id == "" && k.failsRegardless(s) {
			a = &analysis{gap: s.decoder.Name + " fails on the smallest value that holds this field"}
		}
		if k.findWitness(s, a) {
			field.Verdict = report.Unsafe
		} else if field.Verdict != report.Unsafe {
			field.Verdict, field.Reason = report.Tested, a.gap
			field.Tried += len(a.passed) + len(a.failed)
			if len(a.failed) > 0 {
				field.Reason = "some values break " + s.decoder.Name + ", but no admitted manifest with one was found"
			}
		}
	}
	if field.Verdict == report.Unsafe {
		field.Tried, field.Reason = 0, ""
	}
	if n.IsLeaf() || field.Verdict != report.Proved {
		k.fields = append(k.fields, field)
	}
}

// failsRegardless reports whether the custom type around a leaf fails even without it, which is the type's own finding.
func (k *kindRun) failsRegardless(s subject) bool {
	owner := customAbove(s.node)
	return slices.ContainsFunc(k.found, func(f finding) bool { return f.node == owner && f.Rule == report.Poison })
}

// findWitness reports the first failing value that is admitted in a whole manifest, and fails there too.
func (k *kindRun) findWitness(s subject, a *analysis) bool {
	for i, failure := range a.failed {
		admitted, ok := k.admit(s.node, failure.value, s.keys)
		if !ok {
			continue
		}
		// A decoder that hangs on a value hangs on the object, and it takes a second to see that again.
		if s.rule == report.Poison && !failure.stuck() && !k.decodeWhole(admitted).failed() {
			continue
		}
		f := report.Finding{
			Rule: s.rule, Value: spell(failure.value), Witness: admitted.witness(),
			Message: describeFailure(s, failure, admitted),
			Cause:   fmt.Sprintf("%s on %s", s.decoder.Name, quote(failure.value)),
			Remedy:  k.decodingRemedy(s, a, failure.value),
		}
		shown := []probe.Outcome{failure.Outcome}
		for _, other := range a.failed[i+1:] {
			if slices.Contains(shown, other.Outcome) {
				continue
			}
			if also, ok := k.admit(s.node, other.value, s.keys); ok {
				shown = append(shown, other.Outcome)
				f.Others = append(f.Others, report.Other{Value: spell(other.value), Message: describeFailure(s, other, also)})
			}
		}
		k.report(s.node, f)
		return true
	}
	return false
}

func describeFailure(s subject, failure sample, admitted admission) string {
	what, when, verb := quote(failure.value), "", "decode"
	if s.keys {
		what = "the key " + what
	}
	if admitted.lenient {
		when = " before Kubernetes " + numberFormatsSince.String()
	}
	if s.rule == report.Unparsable {
		verb = "parse"
	}
	return fmt.Sprintf("%s is admitted%s, but %s cannot %s it: %s", what, when, s.decoder.Name, verb, text.Clip(failure.Error, 240))
}
