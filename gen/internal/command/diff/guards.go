package diff

import (
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// guards reports the guards that are new at p and below it. Each refuses values of a wrong type that were admitted.
func (v *versions) guards(p pair) {
	was, is := p.old.Guards, p.next.Guards
	if is.NoList && !was.NoList {
		v.wrongType(p, []any{}, "minItems", "a list is no longer admitted in place of the "+typeName(p.next))
	}
	if is.NoString && !was.NoString {
		v.wrongType(p, "", "minLength", "a string is no longer admitted in place of the "+typeName(p.next))
	}
	if is.Integers != nil && hasUnguardedInteger(p.old) {
		// There is no witness, since the validation that we link is newer than the servers that store such a number.
		var f report.Finding
		f.Message = "an integer with a decimal point, such as 30.0 or 30.000000000000004, is no longer admitted"
		v.report(report.Warning, p.next, "x-kubernetes-validations", "type-guard", fixNarrowing, f)
	}
	for _, field := range p.old.Fields {
		if next := p.next.Child(field.Name); next != nil {
			v.guards(pair{field, next})
		}
	}
	if p.old.Elem != nil && p.next.Elem != nil {
		v.guards(pair{p.old.Elem, p.next.Elem})
	}
}

// wrongType reports a guard if the old CRD admits value, which the guard refuses.
func (v *versions) wrongType(p pair, value any, keyword, message string) {
	w, ok := v.try(v.old, p.old, sample{value: value}, check{detail: refusalWords[keyword]})
	switch {
	case ok:
		w.Message = message
		v.report(report.Error, p.next, keyword, "type-guard", fixNarrowing, w.Finding)
	case p.old.Schema.Format != "" && len(p.old.Schema.Enum) == 0:
		w.Message = message + undecided
		v.report(report.Warning, p.next, keyword, "type-guard", fixNarrowing, w.Finding)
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
