package synth

import (
	"maps"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// objectName is the name of the objects built, unless the schema asks for another.
const objectName = "example"

func isScalar(n *model.Node) bool { return n.IsLeaf() && n.Schema.Type != "object" && !n.IsList() }

// Value returns a small value that is valid for n, if one is found. A list or
// map gets one element where it may: omitempty would drop an empty one.
func (b *Builder) Value(n *model.Node) any {
	f := b.facts(n)
	if f.value != nil {
		return f.value
	}
	// A repair may ask for the value that it is repairing, and gets the first draft.
	f.value = b.firstDraft(n)
	repaired := b.search().repair(n, f.value, nil, func(any) bool { return true })
	f.value = b.orExample(n, repaired)
	return f.value
}

// firstDraft returns a small value that suits the keywords of n, but perhaps not its rules.
func (b *Builder) firstDraft(n *model.Node) any {
	switch {
	case n.Parent == nil:
		return b.manifest(n)
	case isScalar(n):
		if valid := b.search().scalars(n, 1); len(valid) > 0 {
			return valid[0]
		}
		return ordinary(n)[0]
	case n.Elem != nil:
		least, most := n.SizeRange()
		return b.Sized(n, min(max(least, 1), most))
	case n.IsList():
		return []any{}
	default:
		return b.object(n)
	}
}

// Values returns a few distinct valid values of n, the first of which is Value.
func (b *Builder) Values(n *model.Node) []any {
	f := b.facts(n)
	if f.values != nil {
		return f.values
	}
	f.values = []any{b.Value(n)}
	var others []any
	if isScalar(n) {
		others = b.search().scalars(n, 3)
	}
	for _, e := range b.variations(n) {
		other, _ := b.search().applyAndRepair(n, b.Value(n), e)
		others = append(others, other)
	}
	found := firstDistinct(slices.Concat(f.values, others), 3, func(v any) bool { return b.Valid(n, v) })
	if len(found) > 0 {
		f.values = found
	}
	return f.values
}

// variations returns a few edits that each make a value of n differ.
func (b *Builder) variations(n *model.Node) (edits []edit) {
	if n.Elem != nil {
		values := b.Values(n.Elem)
		for _, value := range values[min(1, len(values)-1):] {
			edits = append(edits, edit{node: n.Elem, change: set(value)})
		}
		return append(edits, edit{node: n, change: set(b.Sized(n, 2))})
	}
	if n.Schema.Type == "object" && ptr.Deref(n.Schema.XPreserveUnknownFields, false) && n.IsLeaf() {
		addField := func(search, any) any { return merged(b.Value(n), map[string]any{"a": "b"}) }
		return []edit{{node: n, change: addField}}
	}
	fields := slices.Clone(n.Fields)
	slices.SortStableFunc(fields, func(a, b *model.Node) int { return FalseFirst(!isScalar(a), !isScalar(b)) })
	for _, field := range fields {
		if len(edits) >= 4 {
			break
		}
		if n.Parent == nil && (model.IsMeta(field.Name) || field.Name == "status") {
			continue
		}
		values := b.Values(field)
		edits = append(edits, edit{node: field, change: set(values[min(1, len(values)-1)])})
	}
	return edits
}

// Having returns Value of n with more fields or keys, whether or not n admits them.
func (b *Builder) Having(n *model.Node, more map[string]any) map[string]any {
	return merged(b.Value(n), more)
}

// merged returns a copy of object with more fields, which win over its own.
func merged(object any, more map[string]any) map[string]any {
	out := map[string]any{}
	if fields, ok := object.(map[string]any); ok {
		maps.Copy(out, fields)
	}
	maps.Copy(out, more)
	return out
}

func (b *Builder) manifest(root *model.Node) map[string]any {
	object := b.object(root)
	// Go writes a spec whether or not it is required, so an empty one has to be valid.
	if spec := root.Child("spec"); spec != nil {
		object["spec"] = b.Value(spec)
	}
	metadata := map[string]any{"name": objectName}
	name := root.Find(model.Path{"metadata", "name"})
	if name != nil && !b.Valid(name, objectName) {
		metadata["name"] = b.Value(name)
	}
	object["apiVersion"] = b.kind.APIVersion()
	object["kind"] = b.kind.Name
	object["metadata"] = metadata
	return object
}

// object returns the fields that a value of n must have.
func (b *Builder) object(n *model.Node) map[string]any {
	names := slices.Clone(n.Schema.Required)
	for _, alternatives := range [][]apiextv1.JSONSchemaProps{n.Schema.OneOf, n.Schema.AnyOf} {
		if len(alternatives) > 0 {
			names = append(names, alternatives[0].Required...)
		}
	}
	for _, part := range n.Schema.AllOf {
		names = append(names, part.Required...)
	}
	object := map[string]any{}
	for _, field := range n.Fields {
		if slices.Contains(names, field.Name) || alwaysWritten(field) {
			object[field.Name] = b.Value(field)
		}
	}
	for _, field := range n.Fields {
		if int64(len(object)) < ptr.Deref(n.Schema.MinProperties, 0) {
			object[field.Name] = b.Value(field)
		}
	}
	if n.Schema.XEmbeddedResource {
		object["apiVersion"], object["kind"] = "v1", "ConfigMap"
	}
	return object
}

// alwaysWritten reports whether Go writes an optional scalar back as its zero
// value, so that leaving it out would change the object on its way through Go.
func alwaysWritten(n *model.Node) bool {
	if n.Go == nil || n.Go.OmitEmpty || n.Go.OmitZero {
		return false
	}
	return n.Go.Type == n.Go.Base() && isScalar(n) && n.Schema.Default == nil
}
