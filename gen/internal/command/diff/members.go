package diff

import (
	"cmp"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/narrowing"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// required reports the fields that an object could leave out, and must have.
func (d *schemaDiff) required(p narrowing.Pair) {
	for _, name := range p.Next.Schema.Required {
		was, is := p.Old.Child(name), p.Next.Child(name)
		alwaysThere := p.Next.Parent == nil && model.IsMeta(name) || slices.Contains(p.Old.Schema.Required, name)
		if is == nil || alwaysThere || is.Schema.Default != nil {
			continue
		}
		f := report.Finding{Cause: "required", Remedy: fix("make it optional, or give it a default")}
		var without synth.Placed
		if was != nil {
			f.Message = "the field becomes required"
			without = d.change.Old.Without(was)
		} else {
			f.Message = "the new field is required"
			without, _ = d.change.Old.Around(p.Old)
			without.At = without.At.Field(name)
		}
		if w, found := d.change.Confirm(without, constraint.Required); found {
			d.report(is, "", shownBy(w, f))
		} else {
			d.report(is, "", undecided(f))
		}
	}
}

// members compares the fields, items and map values of a node.
func (d *schemaDiff) members(p narrowing.Pair) {
	for _, was := range p.Old.Fields {
		switch is := cmp.Or(p.Next.Child(was.Name), p.Next.Elem); {
		case is != nil:
			d.node(narrowing.Pair{Old: was, Next: is})
		case !p.Next.KeepsUnknown():
			d.removedField(was)
		}
	}
	switch {
	case p.Old.Elem != nil && p.Next.Elem != nil:
		d.node(narrowing.Pair{Old: p.Old.Elem, Next: p.Next.Elem})
	case p.Old.IsMap() || p.Old.KeepsUnknown():
		d.pruning(p)
		d.describedMembers(p)
	}
}

func (d *schemaDiff) removedField(was *model.Node) {
	placed, _ := d.change.Old.Around(was)
	d.report(was, "", report.Finding{
		Cause: "removed-field", Pos: d.oldPos(was, ""), Witness: d.change.Affected(placed),
		Message: "the field is removed: its stored values are pruned, and kubectl refuses a manifest that has it",
		Remedy:  fix("keep the field and mark it deprecated, or remove it in a new version"),
	})
}

// pruning reports an object that took any key, and keeps only those that it names.
func (d *schemaDiff) pruning(p narrowing.Pair) {
	if p.Next.Elem != nil || p.Next.KeepsUnknown() {
		return
	}
	old := d.change.Old
	placed := old.With(p.Old, old.WithUnknown(p.Old, narrowing.OtherKey, "a"))
	if p.Old.IsMap() {
		placed = old.WithKey(p.Old, narrowing.OtherKey)
	}
	d.report(p.Next, "", report.Finding{
		Cause: "pruning", Witness: d.change.Affected(placed), Remedy: fixByNewVersion,
		Message: "keys that the schema does not name are no longer kept: they are pruned from stored objects",
	})
}

// describedMembers compares the members that only the new schema describes, of an object that took any key.
func (d *schemaDiff) describedMembers(p narrowing.Pair) {
	for _, is := range append(slices.Clone(p.Next.Fields), p.Next.Elem) {
		if is == nil || p.Old.Child(is.Name) != nil {
			continue
		}
		if p.Old.IsMap() {
			d.node(narrowing.Pair{Old: p.Old.Elem, Next: is})
		} else if w, found := d.change.Described(p, is); found {
			d.report(is, "", shownBy(w, report.Finding{
				Cause: "type", Remedy: fixByScan,
				Message: "any value was kept here, and now it must be of type " + typeName(is),
			}))
		}
	}
}
