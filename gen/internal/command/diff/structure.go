package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// versions compares the schemas of one version of a kind.
type versions struct {
	*comparison
	old, next *synth.Builder
}

// pair is one place in both schemas.
type pair struct{ old, next *model.Node }

func (c *comparison) schemas(old, next *model.Kind) (err error) {
	if reflect.DeepEqual(old.Root.GuardedSchema(), next.Root.GuardedSchema()) {
		return nil
	}
	v := &versions{comparison: c}
	if v.old, err = synth.New(old, release.Newest); err != nil {
		return fmt.Errorf("%s: %w", c.before.NodePos(old, old.Root, ""), err)
	}
	if v.next, err = synth.New(next, release.Newest); err != nil {
		return fmt.Errorf("%s: %w", c.after.NodePos(next, next.Root, ""), err)
	}
	v.node(pair{old.Root, next.Root})
	v.guards(pair{old.Root, next.Root})
	return nil
}

// report adds f, which has its message and any witness, at a keyword of a node of the new schema.
func (v *versions) report(severity report.Severity, n *model.Node, keyword, cause, fix string, f report.Finding) {
	kind := v.next.Kind()
	f.Rule, f.Severity, f.Cause, f.Fix = Breaking, severity, cause, fix
	f.Place = report.Place{Kind: kind.Name, Version: kind.Version, Path: n.Path.String()}
	if f.Pos.Filename == "" {
		f.Pos = v.after.NodePos(kind, n, keyword)
	}
	v.findings = append(v.findings, f)
}

const (
	fixNewVersion = "change it back, or make the change in a new version"
	fixNarrowing  = "run `crdsmith scan` and repair the stored objects that break it, before installing the CRD"
)

func (v *versions) node(p pair) {
	if reflect.DeepEqual(p.old.Schema, p.next.Schema) {
		return
	}
	if was, is := typeName(p.old), typeName(p.next); was != is {
		f, _ := v.search(p, v.typeCheck(p), v.ordinaryValues(p), anyValues)
		f.Message = fmt.Sprintf("the type changes from %s to %s", was, is)
		v.report(report.Error, p.next, "type", "type", fixNewVersion, f)
		return
	}
	v.defaults(p)
	v.merging(p)
	v.constraints(p)
	v.removedRules(p)
	v.required(p)
	v.members(p)
}

func typeName(n *model.Node) string {
	if n.Schema.XIntOrString {
		return "int-or-string"
	}
	return cmp.Or(n.Schema.Type, "any")
}

func (v *versions) defaults(p pair) {
	var f report.Finding
	switch was, is := p.old.Schema.Default, p.next.Schema.Default; {
	case was == nil && is == nil:
	case was == nil && p.old.Required: // no stored object leaves the field out
	case was == nil:
		f.Message = fmt.Sprintf("the default %s is added, also to stored objects that leave the field out", is.Raw)
	case is == nil:
		f.Message = fmt.Sprintf("the default %s is removed", was.Raw)
	case !reflect.DeepEqual(synth.Decode(*was), synth.Decode(*is)):
		f.Message = fmt.Sprintf("the default changes from %s to %s", was.Raw, is.Raw)
	}
	if f.Message != "" {
		if p.old.Parent != nil && p.old.Name != model.Each {
			v.show(&f, v.old.Without(p.old))
		}
		v.report(report.Error, p.next, "default", "default", fixNewVersion, f)
	}
	if p.old.Schema.Nullable && !p.next.Schema.Nullable && p.old.Parent != nil {
		f := report.Finding{}
		f.Value, f.Message = "null", "null is no longer a value: it is dropped from an object and refused in a list"
		v.show(&f, v.old.With(p.old, nil))
		v.report(report.Error, p.next, "", "nullable", fixNewVersion, f)
	}
}

// merging compares how server-side apply merges a list or a map, and which items count as the same.
func (v *versions) merging(p pair) {
	was, is := topology(p.old), topology(p.next)
	if was == is {
		return
	}
	keyword, message := "x-kubernetes-map-type", fmt.Sprintf("the merge type changes from %s to %s", was, is)
	if p.old.IsList() {
		keyword = "x-kubernetes-list-type"
		if f, ok := v.search(p, v.uniquenessCheck(p), v.repeatedItems(p)); ok {
			f.Message = message + ", so repeated items are refused"
			v.report(report.Error, p.next, keyword, "list-type", fixNarrowing, f)
			return
		}
	}
	var f report.Finding
	f.Message = message + "; whether that upsets the owners of fields under server-side apply cannot be decided from CRDs"
	v.report(report.Warning, p.next, keyword, strings.TrimPrefix(keyword, "x-kubernetes-"), "check the clients that use server-side apply", f)
}

func topology(n *model.Node) string {
	if !n.IsList() {
		return cmp.Or(ptr.Deref(n.Schema.XMapType, ""), "granular")
	}
	if keys := n.Schema.XListMapKeys; len(keys) > 0 {
		return "map by " + strings.Join(slices.Sorted(slices.Values(keys)), " and ")
	}
	return cmp.Or(ptr.Deref(n.Schema.XListType, ""), "atomic")
}

func (v *versions) required(p pair) {
	for _, name := range p.next.Schema.Required {
		was, is := p.old.Child(name), p.next.Child(name)
		always := p.next.Parent == nil && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
		if is == nil || always || is.Schema.Default != nil || slices.Contains(p.old.Schema.Required, name) {
			continue
		}
		f := report.Finding{}
		f.Message = "the new field is required"
		placed, _ := v.old.Around(p.old)
		if placed.At = placed.At.Field(name); was != nil {
			f.Message, placed = "the field becomes required", v.old.Without(was)
		}
		if w, ok := v.confirm(placed, nil, ""); ok {
			f.Witness, f.Refusal = w.Witness, w.Refusal
			v.report(report.Error, is, "", "required", "make it optional, or give it a default", f)
		} else {
			f.Message += undecided
			v.report(report.Warning, is, "", "required", "make it optional, or give it a default", f)
		}
	}
}

func keepsUnknown(n *model.Node) bool {
	extra := n.Schema.AdditionalProperties
	return ptr.Deref(n.Schema.XPreserveUnknownFields, false) || extra != nil && extra.Allows && extra.Schema == nil
}

func (v *versions) members(p pair) {
	for _, was := range p.old.Fields {
		switch is := cmp.Or(p.next.Child(was.Name), p.next.Elem); {
		case is != nil:
			v.node(pair{was, is})
		case !keepsUnknown(p.next):
			f := report.Finding{}
			f.Message = "the field is removed: its stored values are pruned, and kubectl refuses a manifest that has it"
			f.Pos = v.before.NodePos(v.old.Kind(), was, "")
			placed, _ := v.old.Around(was)
			v.show(&f, placed)
			v.report(report.Error, was, "", "removed-field", "keep the field and mark it deprecated, or remove it in a new version", f)
		}
	}
	switch {
	case p.old.Elem != nil && p.next.Elem != nil:
		v.node(pair{p.old.Elem, p.next.Elem})
	case p.old.IsMap() || keepsUnknown(p.old):
		v.openMembers(p)
	}
}

// openMembers compares an object whose keys were free with one that may describe them.
func (v *versions) openMembers(p pair) {
	with := func(key string, value any) map[string]any {
		object := map[string]any{}
		if ordinary, ok := v.old.Value(p.old).(map[string]any); ok {
			maps.Copy(object, ordinary)
		}
		object[key] = value
		return object
	}
	if p.next.Elem == nil && !keepsUnknown(p.next) {
		f := report.Finding{}
		f.Message = "keys that the schema does not name are no longer kept: they are pruned from stored objects"
		placed := v.old.With(p.old, with("other", "a"))
		if p.old.IsMap() {
			placed = v.old.WithKey(p.old, "other")
		}
		v.show(&f, placed)
		v.report(report.Error, p.next, "", "pruning", fixNewVersion, f)
	}
	for _, is := range append(slices.Clone(p.next.Fields), p.next.Elem) {
		switch {
		case is == nil || p.old.Child(is.Name) != nil:
		case p.old.IsMap():
			v.node(pair{p.old.Elem, is})
		default:
			key := strings.ReplaceAll(is.Name, model.Each, "other")
			refuses := check{violated: func(s sample) bool { return !v.next.Valid(is, s.value.(map[string]any)[key]) }}
			var tries []sample
			for _, s := range anyValues {
				tries = append(tries, sample{value: with(key, s.value)})
			}
			if f, ok := v.search(p, refuses, tries); ok {
				f.Message = "any value was kept here, and now it must be of type " + typeName(is)
				v.report(report.Error, is, "", "type", fixNarrowing, f)
			}
		}
	}
}
