package decoding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Check gives the node its verdict for this reader, and reports a witness if there is one.
func (r Reader) Check() {
	a := r.memos().analyses.Get(r.Key(), r.analyse)
	if a.gap == "" {
		r.Version.Judge(r.Node, report.Field{Verdict: report.Proved})
		return
	}
	if f, found := r.findWitness(a); found {
		r.Version.Report(r.Node, f)
		r.Version.Judge(r.Node, report.Field{Verdict: report.Unsafe, ProvedFrom: a.provedFrom})
		return
	}
	field := report.Field{
		Verdict: report.Tested, ProvedFrom: a.provedFrom, Reason: a.gap, Tried: len(a.passed) + len(a.failed),
	}
	if len(a.failed) > 0 {
		field.Reason = "some values break " + r.Decoder.Name + ", but no admitted manifest with one was found"
	}
	r.Version.Judge(r.Node, field)
}

// findWitness describes the first failing value that is admitted in a whole manifest, and fails there too.
func (r Reader) findWitness(a *analysis) (report.Finding, bool) {
	v, kind := r.Version, cmp.Or(r.Other, r.Version.Kind)
	for i, failure := range a.failed {
		admission, ok := r.admit(failure)
		if !ok {
			continue
		}
		// A decoder that hangs on a value hangs on the object, and it takes a second to see that again.
		if r.IsParser || failure.Stuck() || v.Decoders.DecodeObject(kind, admission.Stored).Failed() {
			f := report.Finding{
				Message: r.describe(failure, admission),
				Value:   report.Spell(failure.Value),
				Witness: admission.Witness,
				Others:  r.otherWays(failure, a.failed[i+1:]),
			}
			if gap, isStray := a.strays[known.Identity(failure.Value)]; isStray {
				f.Cause, f.Remedy = string(gap), r.guard()
			} else {
				f.Cause = r.Decoder.Name + " on " + report.Quote(failure.Value)
				f.Remedy = r.withGuard(a, r.remedy(a, failure.Value))
			}
			if r.Other != nil {
				f = r.acrossVersions(f)
			}
			return f, true
		}
	}
	return report.Finding{}, false
}

// acrossVersions rewords a finding about the Go type of another version.
func (r Reader) acrossVersions(f report.Finding) report.Finding {
	f.Cause += " in version " + r.Other.Version
	f.Message = "nothing converts between the versions, so clients of " + r.Other.Version + " read this: " + f.Message
	const advice = "give the field the same type and markers in each version, or implement conversion"
	// A marker that suits the other Go type would then break this version's own.
	if r.keepsUnknown || r.Other.Counterpart(r.Node).Schema.Type != r.Node.Schema.Type {
		f.Remedy = r.Version.Site(r.Node).Waive(advice)
	} else {
		f.Remedy = fix.Advise(f.Remedy, "or "+advice)
	}
	return f
}

// otherWays returns an admitted value for each further way to fail: a refusal, a panic or a hang.
func (r Reader) otherWays(first Reading, rest []Reading) (others []report.Other) {
	shown := []probe.Outcome{first.Outcome}
	for _, failure := range rest {
		if slices.Contains(shown, failure.Outcome) {
			continue
		}
		if admission, ok := r.admit(failure); ok {
			shown = append(shown, failure.Outcome)
			other := report.Other{Value: report.Spell(failure.Value), Message: r.describe(failure, admission)}
			others = append(others, other)
		}
	}
	return others
}

func (r Reader) admit(reading Reading) (rules.Admission, bool) {
	return r.Version.Admit(r.Node, synth.Candidate{Value: reading.Value, AsKey: r.Keys})
}

func (r Reader) describe(failure Reading, admission rules.Admission) string {
	what, when, verb := report.Quote(failure.Value), "", "decode"
	if r.Keys {
		what = "the key " + what
	}
	if release := admission.Witness.AdmittedBefore; release != "" {
		when = " before Kubernetes " + release
	}
	if release := admission.Witness.AdmittedFrom; release != "" {
		when += ", from " + release + " on"
	}
	if r.IsParser {
		verb = "parse"
	}
	return fmt.Sprintf("%s is admitted%s, but %s cannot %s it: %s",
		what, when, r.Decoder.Name, verb, text.Clip(failure.Error, 240))
}
