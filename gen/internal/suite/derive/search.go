package derive

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// maxBytes keeps a case well inside the 1.5 MiB that etcd takes.
const maxBytes = 1100 << 10

// try sends a candidate, unless it has done so for another constraint or mutant. It returns nil for one that cannot
// be a case, whatever it would expect.
func (d *deriver) try(candidate synth.Candidate) *casebook.Case {
	tc := d.sent.Get(tablefile.JSON(candidate), func() *casebook.Case { return d.send(candidate) })
	if tc == nil {
		return nil
	}
	return new(*tc) // the caller fills in what it expects
}

func (d *deriver) send(candidate synth.Candidate) *casebook.Case {
	sent := candidate
	if d.node.Parent == nil {
		sent.Value = casebook.ChangedKeys(d.book.Minimal(), candidate.Value.(request.Object))
		if candidate.Old != nil {
			sent.Old = casebook.ChangedKeys(d.book.Minimal(), candidate.Old.(request.Object))
		}
	}
	tc, err := d.book.Try(d.node, sent)
	if err != nil || tc.Size() > maxBytes {
		return nil
	}
	// A rule that fails to evaluate spoils a case, unless the value fails a pattern. The server runs the rules
	// even then, and without such values the pattern would go untested.
	tc.Unguarded = slices.ContainsFunc(tc.Reply.Causes, refusal.Cause.RuleFailed)
	failsPattern := func(cause refusal.Cause) bool {
		return cause.Is(tc.Path.String()) && cause.Breaks(string(constraint.Pattern))
	}
	if tc.Unguarded && !slices.ContainsFunc(tc.Reply.Causes, failsPattern) {
		return nil
	}
	tc.Candidate = candidate
	return tc
}

// caseFor returns the case that a candidate makes for c, if it is admitted or c refuses it. Otherwise it returns nil.
func (d *deriver) caseFor(c constraint.Constraint, candidate synth.Candidate) *casebook.Case {
	tc := d.try(candidate)
	if tc == nil {
		return nil
	}
	verb := " admits "
	if isRefused(tc) {
		if !d.expectRefusal(c, tc) {
			return nil
		}
		verb = " refuses "
	}
	tc.Name = label(c) + verb + d.describe(tc)
	tc.Pos = c.Pos()
	return tc
}

// A goal says whether a case is of the sort that is looked for.
type goal func(*casebook.Case) bool

func isAdmitted(tc *casebook.Case) bool { return tc.Reply.Admitted() }

func isRefused(tc *casebook.Case) bool { return !tc.Reply.Admitted() }

// best returns the first wanted case that nothing but c refuses, or else the first wanted one, or else nil.
func (d *deriver) best(c constraint.Constraint, candidates []synth.Candidate, wanted goal) *casebook.Case {
	return d.bestWhere(c, candidates, func(synth.Candidate) bool { return true }, wanted)
}

// bestWhere is best, but sends only the candidates that pass a cheaper test first.
func (d *deriver) bestWhere(
	c constraint.Constraint, candidates []synth.Candidate, worthSending func(synth.Candidate) bool, wanted goal,
) *casebook.Case {
	try := func(candidate synth.Candidate) (*casebook.Case, synth.Outcome) {
		if !worthSending(candidate) {
			return nil, synth.Skipped
		}
		tc := d.caseFor(c, candidate)
		if tc == nil || !wanted(tc) {
			return nil, synth.Missed
		}
		return tc, outcomeOf(tc)
	}
	tc, _ := synth.Witness(candidates, synth.Budget{}, try)
	return tc
}

func outcomeOf(tc *casebook.Case) synth.Outcome {
	if len(objections(tc)) > 1 {
		return synth.Mixed
	}
	return synth.Clean
}

// keep adds the best case among the values to the book. It returns nil if there is none.
func (d *deriver) keep(c constraint.Constraint, wanted goal, values ...any) *casebook.Case {
	tc := d.best(c, synth.Candidates(values...), wanted)
	if tc == nil {
		return nil
	}
	d.book.Add(tc)
	if d.usualCase != nil && d.usualCase.Repeats(tc) {
		// "minimum admits 2" says more than "admits 2".
		d.usualCase.Name = tc.Name
		d.usualCase.Pos = tc.Pos
		d.usualCase = nil
	}
	return tc
}

// keepRefused keeps the best refused case among the values, or else records a gap with the reason.
func (d *deriver) keepRefused(c constraint.Constraint, whyNone string, values ...any) *casebook.Case {
	tc := d.keep(c, isRefused, values...)
	if tc == nil {
		d.gap("%s has no refused case: %s", c, whyNone)
	}
	return tc
}

// shadowed is the reason for a gap where a value breaks the constraint, but the reply does not show it.
const shadowed = "another constraint answers first, or a rule fails to evaluate"
