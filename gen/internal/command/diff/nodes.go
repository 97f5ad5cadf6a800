package diff

import (
	"cmp"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/narrowing"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// schemaDiff compares the schemas of one version of a kind.
type schemaDiff struct {
	*comparison
	change narrowing.Change
	found  report.List
	// provedRules wait for their costs, which depend on the whole schema.
	provedRules []provedRule
}

// schemas returns what breaks in going from one schema to the other. Both kinds have the same version.
func (c *comparison) schemas(old, next *model.Kind) (report.List, error) {
	scaleFields := addedScaleFields(old, next)
	if len(scaleFields) == 0 && reflect.DeepEqual(old.Root.GuardedSchema(), next.Root.GuardedSchema()) {
		return nil, nil
	}
	oldSide, err := narrowing.NewSide(old)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.before.NodePos(old, old.Root, ""), err)
	}
	nextSide, err := narrowing.NewSide(next)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.after.NodePos(next, next.Root, ""), err)
	}
	d := &schemaDiff{comparison: c, change: narrowing.Change{Old: oldSide, Next: nextSide, Oldest: c.oldest}}
	roots := narrowing.Pair{Old: old.Root, Next: next.Root}
	d.node(roots)
	d.guards(roots)
	d.costs(roots)
	for _, field := range scaleFields {
		d.addedScaleField(field)
	}
	return d.found, nil
}

// report adds a finding about n. Unless it has a position, it is put at a keyword of n in the new CRD.
func (d *schemaDiff) report(n *model.Node, keyword string, f report.Finding) {
	kind := d.change.Next.Kind()
	f.Rule = Breaking
	f.Place = report.Place{
		Group: kind.Group, Kind: kind.Name, Version: kind.Version, Path: cmp.Or(f.Path, n.Path.String()),
	}
	if f.Pos.Filename == "" {
		f.Pos = d.after.NodePos(kind, n, keyword)
	}
	d.found = append(d.found, f)
}

// findingsAt returns the latest findings, as far as they are about n.
func (d *schemaDiff) findingsAt(n *model.Node) report.List {
	first := len(d.found)
	for first > 0 && d.found[first-1].Path == n.Path.String() {
		first--
	}
	return d.found[first:]
}

// oldPos returns where the old CRD has a node, or a keyword of it.
func (d *schemaDiff) oldPos(n *model.Node, keyword string) token.Position {
	return d.before.NodePos(d.change.Old.Kind(), n, keyword)
}

// shownBy returns f with a witness.
func shownBy(w narrowing.Witness, f report.Finding) report.Finding {
	f.Witness, f.Value = w.Witness, w.Value
	return f
}

// undecided makes a warning of a finding that has neither a proof nor a witness.
func undecided(f report.Finding) report.Finding {
	f.Severity = report.Warning
	f.Message += "; cannot decide whether the old CRD admits an object that this refuses, and found none"
	return f
}

func (d *schemaDiff) node(p narrowing.Pair) {
	if reflect.DeepEqual(p.Old.Schema, p.Next.Schema) {
		return
	}
	if was, is := typeName(p.Old), typeName(p.Next); was != is {
		w, _ := d.change.Type(p) // it breaks typed clients even if no value is refused
		d.report(p.Next, "type", shownBy(w, report.Finding{
			Cause: "type", Message: fmt.Sprintf("the type changes from %s to %s", was, is), Remedy: fixByNewVersion,
		}))
		return
	}
	d.defaults(p)
	d.nullable(p)
	d.embedded(p)
	d.merging(p)
	replaced := d.constraints(p)
	d.removedRules(p, replaced)
	d.oddValues(p)
	d.required(p)
	d.members(p)
}

func typeName(n *model.Node) string {
	if n.Schema.XIntOrString {
		return "int-or-string"
	}
	return cmp.Or(n.Schema.Type, "any")
}

func (d *schemaDiff) defaults(p narrowing.Pair) {
	f := report.Finding{Cause: "default", Remedy: fixByNewVersion}
	switch was, is := p.Old.Schema.Default, p.Next.Schema.Default; {
	case was == nil && is == nil:
		return
	case was == nil && p.Old.Required:
		return // no stored object leaves the field out
	case was == nil:
		f.Message = fmt.Sprintf("the default %s is added, also to stored objects that leave the field out", is.Raw)
	case is == nil:
		f.Message = fmt.Sprintf("the default %s is removed", was.Raw)
	case reflect.DeepEqual(model.Decode(*was), model.Decode(*is)):
		return
	default:
		f.Message = fmt.Sprintf("the default changes from %s to %s", was.Raw, is.Raw)
	}
	if p.Old.Parent != nil && p.Old.Name != model.Each {
		f.Witness = d.change.Affected(p.Old, synth.Candidate{Missing: true})
	}
	d.report(p.Next, "default", f)
}

func (d *schemaDiff) nullable(p narrowing.Pair) {
	if p.Old.Schema.Nullable && !p.Next.Schema.Nullable && p.Old.Parent != nil {
		d.report(p.Next, "", report.Finding{
			Cause: "nullable", Message: "null is no longer a value: it is dropped from an object and refused in a list",
			Value: "null", Witness: d.change.Affected(p.Old, synth.Candidate{}), Remedy: fixByNewVersion,
		})
	}
}

// embedded reports an object that becomes a resource. The fields that one loses when it stops being a resource are
// spelt out in the old schema, and so are compared like any others.
func (d *schemaDiff) embedded(p narrowing.Pair) {
	if p.Old.Schema.XEmbeddedResource || !p.Next.Schema.XEmbeddedResource || p.Old.Parent == nil {
		return
	}
	placed, _ := d.change.Old.Around(p.Old)
	d.report(p.Next, "x-kubernetes-embedded-resource", d.confirmed(placed, constraint.Required, report.Finding{
		Cause: "embedded-resource", Remedy: fixByScan,
		Message: "the object becomes an embedded resource, which needs an apiVersion, a kind and valid metadata",
	}))
}

// confirmed returns f with a write as its witness, or as undecided if the write is none.
func (d *schemaDiff) confirmed(placed synth.Placed, keyword constraint.Keyword, f report.Finding) report.Finding {
	if w, found := d.change.Confirm(placed, keyword); found {
		return shownBy(w, f)
	}
	return undecided(f)
}

// merging compares how server-side apply merges a list or a map, and which items count as the same.
func (d *schemaDiff) merging(p narrowing.Pair) {
	was, is := mergeType(p.Old), mergeType(p.Next)
	if was == is {
		return
	}
	cause := "map-type"
	if p.Old.IsList() {
		cause = "list-type"
	}
	f := report.Finding{Cause: cause, Message: fmt.Sprintf("the merge type changes from %s to %s", was, is)}
	if w, found := d.change.Repeats(p); found {
		f = shownBy(w, f)
		f.Message += ", so repeated items are refused"
		f.Remedy = fixByScan
	} else {
		f.Severity = report.Warning
		f.Message += "; whether that upsets the owners of fields under server-side apply cannot be decided from CRDs"
		f.Remedy = fix("check the clients that use server-side apply")
	}
	d.report(p.Next, "x-kubernetes-"+cause, f)
}

func mergeType(n *model.Node) string {
	if !n.IsList() {
		return cmp.Or(ptr.Deref(n.Schema.XMapType, ""), "granular")
	}
	if keys := n.Schema.XListMapKeys; len(keys) > 0 {
		return "map by " + strings.Join(slices.Sorted(slices.Values(keys)), " and ")
	}
	return cmp.Or(ptr.Deref(n.Schema.XListType, ""), "atomic")
}
