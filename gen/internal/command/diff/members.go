package diff

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/narrowing"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// required reports the fields and keys that an object could leave out, and must have.
func (d *schemaDiff) required(p narrowing.Pair) {
	wasRequired := sets.New(p.Old.Schema.Required...)
	for _, name := range p.Next.Schema.Required {
		is := p.Next.Child(name)
		isIdentity := p.Old.Parent == nil && model.IsMeta(name) ||
			p.Old.Schema.XEmbeddedResource && (name == "apiVersion" || name == "kind")
		if isIdentity || wasRequired.Has(name) || is != nil && is.Schema.Default != nil {
			continue
		}
		f := report.Finding{Cause: "required", Remedy: fix("make it optional, or give it a default")}
		at, keyword := is, ""
		switch {
		case is == nil:
			f.Path, f.Message, f.Remedy = p.Next.Path.Child(name).String(), "the key becomes required", fixByScan
			at, keyword = p.Next, "required"
		case p.Old.Child(name) == nil:
			f.Message = "the new field is required"
		default:
			f.Message = "the field becomes required"
		}
		if d.change.Old.CanShow(p.Old) {
			f = d.confirmed(d.lacking(p.Old, name), constraint.Required, f)
		}
		d.report(at, keyword, f)
	}
}

// lacking returns a write in which the old object n has no field or key of that name.
func (d *schemaDiff) lacking(n *model.Node, name string) synth.Placed {
	if field := n.Child(name); field != nil {
		return d.change.Old.Without(field)
	}
	placed, _ := d.change.Old.Around(n)
	placed.At = placed.At.Field(name)
	placed.Object, _ = placed.At.Delete(placed.Object).(map[string]any)
	return placed
}

// kept says how much the server keeps of the keys that an object's schema does not describe.
type kept int

const (
	keptNothing kept = iota
	// keptKeys is for additionalProperties: true, which keeps each key and empties any object in its value.
	keptKeys
	keptAll
)

func keeps(n *model.Node) kept {
	switch additional := n.Schema.AdditionalProperties; {
	case !mayBeObject(n) || n.IsMap():
		return keptNothing
	case additional != nil && additional.Allows:
		return keptKeys
	case additional == nil && ptr.Deref(n.Schema.XPreserveUnknownFields, false):
		return keptAll
	}
	return keptNothing
}

func mayBeObject(n *model.Node) bool { return typeName(n) == "object" || typeName(n) == "any" }

// survives reports whether each value of was stays whole as a key that next does not describe.
func survives(was, next *model.Node) bool {
	if keeps(next) != keptKeys {
		return keeps(next) == keptAll
	}
	return !slices.ContainsFunc(slices.Collect(was.All()), mayBeObject)
}

// members compares the fields, items and map values of a node.
func (d *schemaDiff) members(p narrowing.Pair) {
	for _, was := range p.Old.Fields {
		if p.Next.Child(was.Name) != nil || p.Next.IsMap() {
			continue
		}
		if survives(was, p.Next) {
			d.undescribed(was)
		} else {
			d.removedField(was)
		}
	}
	for _, below := range p.Below() {
		d.node(below)
	}
	for _, is := range p.Gained() {
		d.gained(p, is)
	}
	d.pruning(p)
	if keeps(p.Old) != keptNothing {
		d.describedMembers(p)
	}
}

func (d *schemaDiff) removedField(was *model.Node) {
	var value any
	if d.change.Old.CanShow(was) {
		_, value = d.change.Old.Around(was)
	}
	d.report(was, "", report.Finding{
		Cause: "removed-field", Pos: d.oldPos(was, ""), Witness: d.change.Affected(was, synth.Candidate{Value: value}),
		Message: "the field is removed: its stored values are pruned, and kubectl refuses a manifest that has it",
		Remedy:  fix("keep the field and mark it deprecated, or remove it in a new version"),
	})
}

// undescribed reports the defaults and rules that go with a field whose values are kept as unknown.
func (d *schemaDiff) undescribed(field *model.Node) {
	for was := range field.All() {
		if was.Schema.Default != nil {
			d.report(was, "", report.Finding{
				Cause: "default", Pos: d.oldPos(was, "default"), Remedy: fixByNewVersion,
				Message: fmt.Sprintf("the default %s is removed", was.Schema.Default.Raw),
			})
		}
		for _, c := range constraint.Of(was) {
			if c.Keyword == constraint.Rule {
				d.report(was, "", d.removedRule(c))
			}
		}
	}
}

// pruning reports an object that took any key, and keeps less of those that it does not name.
func (d *schemaDiff) pruning(p narrowing.Pair) {
	var example synth.Candidate
	switch {
	case p.Next.IsMap():
		return
	case p.Old.IsMap() && survives(p.Old.Elem, p.Next):
		d.undescribed(p.Old.Elem)
		return
	case p.Old.IsMap():
		example = synth.Candidate{Value: narrowing.OtherKey, AsKey: true}
	case keeps(p.Old) > keeps(p.Next):
		example.Value = d.change.Old.WithUnknown(p.Old, narrowing.OtherKey, map[string]any{"a": "b"})
	default:
		return
	}
	f := report.Finding{
		Cause: "pruning", Witness: d.change.Affected(p.Old, example), Remedy: fixByNewVersion,
		Message: "keys that the schema does not name are no longer kept: they are pruned from stored objects",
	}
	if keeps(p.Next) == keptKeys {
		f.Message = "additionalProperties: true empties the objects below keys that the schema does not name"
	}
	d.report(p.Next, "", f)
}

// describedMembers compares the members that only the new schema describes, of an object that kept any value.
func (d *schemaDiff) describedMembers(p narrowing.Pair) {
	for _, is := range append(slices.Clone(p.Next.Fields), p.Next.Elem) {
		if is == nil || p.Old.Child(is.Name) != nil || keepsAnyValue(is) {
			continue
		}
		if p.Next.Schema.XEmbeddedResource && model.IsMeta(is.Name) {
			continue // it comes with being a resource, which has a finding
		}
		f := report.Finding{Cause: "type", Remedy: fixByScan}
		f.Message = "any value was kept here, and now it has a schema"
		if typeName(is) != "any" {
			f.Message = "any value was kept here, and now it must be of type " + typeName(is)
		}
		if w, found := d.change.Described(p, is); found {
			d.report(is, "", shownBy(w, f))
		} else {
			d.report(is, "", undecided(f))
		}
	}
}

// keepsAnyValue reports whether the server stores any value at n as it is, null included.
func keepsAnyValue(n *model.Node) bool {
	s := *n.Schema
	s.Description, s.Title, s.Example, s.ExternalDocs = "", "", nil, nil
	return n.Guards.Integers == nil &&
		reflect.DeepEqual(s, constraint.Schema{XPreserveUnknownFields: new(true), Nullable: true})
}
