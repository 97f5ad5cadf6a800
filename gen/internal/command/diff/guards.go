package diff

import (
	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/narrowing"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// guards reports the guards that are new at p and below it. Each refuses values of a wrong type that were admitted.
func (d *schemaDiff) guards(p narrowing.Pair) {
	was, is := p.Old.Guards, p.Next.Guards
	if is.NoList && !was.NoList {
		d.wrongType(p, "a list", []any{}, constraint.MinItems)
	}
	if is.NoString && !was.NoString {
		d.wrongType(p, "a string", "", constraint.MinLength)
	}
	switch {
	case is.Integers == nil:
	case hasUnguarded(p.Old, (*model.Node).HoldsInteger):
		// There is no witness, since the validation that we link is newer than the servers that store such a number.
		d.report(p.Next, "x-kubernetes-validations", report.Finding{
			Severity: report.Warning, Cause: "type-guard", Remedy: fixByScan,
			Message: "an integer with a decimal point, such as 30.0 or 30.000000000000004, is no longer admitted",
		})
	case hasUnguarded(p.Old, func(n *model.Node) bool { return n.IsString() && n.Schema.Format != "" }):
		d.report(p.Next, "x-kubernetes-validations", undecided(report.Finding{
			Cause: "type-guard", Remedy: fixByScan, Message: "each string with a format must now be one that CEL reads",
		}))
	case hasUnguarded(p.Old, func(n *model.Node) bool { return len(admitted.At(n, d.oldest).Strays()) > 0 }):
		d.report(p.Next, "x-kubernetes-validations", report.Finding{
			Severity: report.Warning, Cause: "type-guard", Remedy: fixByScan,
			Message: "a list or a string that got past a format on another type is no longer admitted",
		})
	case !isGuarded(p.Old):
		if part := build.UnequalPart(p.Old); part != nil {
			d.report(p.Next, "x-kubernetes-validations", undecided(report.Finding{
				Cause: "type-guard", Remedy: fixByScan,
				Message: "the rule self == self is new, and some servers cannot compare every value of " +
					part.Path.String(),
			}))
		}
	}
	for _, below := range p.Below() {
		d.guards(below)
	}
}

// oddValues reports what the proofs about a node's constraints leave out: null, values of another type, and keywords
// that together refuse every value, as format: int32 does with a larger maximum.
func (d *schemaDiff) oddValues(p narrowing.Pair) {
	if p.Old.Parent == nil || d.findingsAt(p.Next).HasErrors() {
		return
	}
	if p.Old.Schema.Nullable || typeName(p.Old) == "any" && p.Old.Parent.IsList() {
		d.refused(p, report.Finding{Cause: "nullable", Message: "null is no longer admitted", Remedy: fixByScan}, nil)
	}
	if p.Old.IsLeaf() && p.Next.IsLeaf() {
		f := report.Finding{
			Cause: "keywords", Remedy: fixByNewVersion, Message: "the new keywords together refuse an ordinary value",
		}
		switch w, verdict := d.change.Refuses(p, d.change.Old.Values(p.Old)...); {
		case verdict == narrowing.Breaks:
			d.report(p.Next, "", shownBy(w, f))
		case verdict == narrowing.Undecided && len(d.findingsAt(p.Next)) == 0:
			d.report(p.Next, "", undecided(f))
		}
	}
	if len(d.findingsAt(p.Next)) == 0 {
		d.strays(p)
	}
}

// strays warns of a value of another type that got through a gap in the server's checks, and no longer does.
// It is no error, since no client that has a type for the field can have written or read one.
func (d *schemaDiff) strays(p narrowing.Pair) {
	for _, stray := range d.change.Strays(p) {
		hasNewGuard := stray.Gap == admitted.ListUnderFormat && p.Next.Guards.NoList ||
			stray.Gap == admitted.StringUnderFormat && p.Next.Guards.NoString
		if hasNewGuard {
			continue // that has a finding of its own
		}
		d.refused(p, report.Finding{
			Severity: report.Warning, Cause: "type-guard", Remedy: fixByScan,
			Message: string(stray.Gap) + " got through the old schema, and is no longer admitted",
		}, stray.Candidates...)
	}
}

// refused reports f if the old node admits one of the values, and the new one does not.
func (d *schemaDiff) refused(p narrowing.Pair, f report.Finding, values ...any) {
	switch w, verdict := d.change.Refuses(p, values...); verdict {
	case narrowing.Breaks:
		d.report(p.Next, "", shownBy(w, f))
	case narrowing.Undecided:
		d.report(p.Next, "", undecided(f))
	case narrowing.Harmless:
	}
}

// wrongType reports a guard if the old CRD admits value, which the guard refuses with a keyword.
func (d *schemaDiff) wrongType(p narrowing.Pair, what string, value any, keyword constraint.Keyword) {
	f := report.Finding{
		Cause: "type-guard", Remedy: fixByScan,
		Message: what + " is no longer admitted in place of the " + typeName(p.Next),
	}
	w, found := d.change.Confirm(d.change.Old.With(p.Old, value), keyword)
	switch {
	case found:
		w.Value = report.Spell(value)
		d.report(p.Next, string(keyword), shownBy(w, f))
	case p.Old.Schema.Format != "" && len(p.Old.Schema.Enum) == 0:
		d.report(p.Next, string(keyword), undecided(f))
	}
}

// hasUnguarded reports whether a node of some sort, at or below n, has no integer guard at or above it.
func hasUnguarded(n *model.Node, isOfSort func(*model.Node) bool) bool {
	for below := range n.All() {
		if isOfSort(below) && !isGuarded(below) {
			return true
		}
	}
	return false
}

// isGuarded reports whether there is an integer guard at or above n.
func isGuarded(n *model.Node) bool {
	for at := n; at != nil; at = at.Parent {
		if at.Guards.Integers != nil {
			return true
		}
	}
	return false
}
