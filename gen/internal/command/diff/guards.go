package diff

import (
	"github.com/crdsmith/crdsmith/gen/internal/report"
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
	if is.Integers != nil && hasUnguardedInteger(p.Old) {
		// There is no witness, since the validation that we link is newer than the servers that store such a number.
		d.report(p.Next, "x-kubernetes-validations", report.Finding{
			Severity: report.Warning, Cause: "type-guard", Remedy: fixByScan,
			Message: "an integer with a decimal point, such as 30.0 or 30.000000000000004, is no longer admitted",
		})
	}
	for _, field := range p.Old.Fields {
		if next := p.Next.Child(field.Name); next != nil {
			d.guards(narrowing.Pair{Old: field, Next: next})
		}
	}
	if p.Old.Elem != nil && p.Next.Elem != nil {
		d.guards(narrowing.Pair{Old: p.Old.Elem, Next: p.Next.Elem})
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

func hasUnguardedInteger(n *model.Node) bool {
	for below := range n.All() {
		guard := below
		for guard != nil && guard.Guards.Integers == nil {
			guard = guard.Parent
		}
		if below.HoldsInteger() && guard == nil {
			return true
		}
	}
	return false
}
