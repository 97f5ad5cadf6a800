package decoding

import (
	"go/types"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// mistyped returns values of n that may be wrong for a part of the Go type of typed which no node below n stands
// for. It returns nil only if there is no such part, or the server stores nothing that would reach it.
func mistyped(v *rules.Version, n, typed *model.Node) (values []known.Value) {
	switch t := typed.Go.Base().Underlying().(type) {
	case *types.Slice:
		return mistypedItems(n, t.Elem())
	case *types.Array:
		return mistypedItems(n, t.Elem())
	case *types.Map:
		return mistypedEntries(v, n, t)
	case *types.Struct:
		if known.For(typed).Objects {
			return mistypedFields(v, n, t)
		}
	}
	return nil
}

func mistypedItems(n *model.Node, item types.Type) (values []known.Value) {
	mayBeList := n.IsList() || n.Schema.Type == "" && !n.Schema.XIntOrString
	if !mayBeList || n.Elem != nil {
		return nil
	}
	for _, value := range wrongFor(item) {
		values = append(values, []known.Value{value})
	}
	return values
}

func mistypedEntries(v *rules.Version, n *model.Node, t *types.Map) (values []known.Value) {
	if n.Elem != nil {
		return nil // the keys and the values each have a reader
	}
	keys := known.ForKey(t.Key())
	for _, field := range n.Fields {
		if keys.Strings == nil || !keys.Strings.Contains(field.Name) {
			values = append(values, having(v, n, field.Name, v.Builder.Value(field))...)
		}
	}
	if !v.KeepsUnknown(n) {
		return values
	}
	wrong := wrongFor(t.Elem())
	if wrong == nil && keys.Name != "string" {
		wrong = []known.Value{"a"} // the key may be wrong
	}
	return append(values, having(v, n, "a", wrong...)...)
}

func mistypedFields(v *rules.Version, n *model.Node, t *types.Struct) (values []known.Value) {
	isResource := n.Parent == nil || n.Schema.XEmbeddedResource
	for _, field := range model.StructFields(t) {
		undescribed := n.Child(field.Name) == nil && (v.KeepsUnknown(n) || n.IsMap())
		// The server keeps these three whatever the schema says.
		if isResource && model.IsMeta(field.Name) {
			undescribed = !IsServersOwn(field.Name, field.Go)
		}
		if !undescribed || len(field.Rivals) > 0 {
			continue
		}
		wrong := wrongFor(field.Go.Type)
		if field.Blocker != nil {
			wrong = append(wrong, "a")
		}
		if wrong != nil && n.IsMap() {
			wrong = append(wrong, v.Builder.Value(n.Elem))
		}
		values = append(values, having(v, n, field.Name, wrong...)...)
	}
	return values
}

// IsServersOwn reports whether apiVersion, kind or metadata has the Go type that the server itself reads it into.
func IsServersOwn(name string, g *model.Go) bool {
	if name == "metadata" {
		return g.Name() == known.ObjectMeta
	}
	return types.Identical(g.Base(), types.Typ[types.String])
}

// wrongFor returns values that t is likely to refuse, or nil if it takes any JSON, as a RawExtension does.
func wrongFor(t types.Type) []known.Value {
	d := known.ForType((&model.Go{Type: t}).Base())
	if d.Raw {
		return nil
	}
	// Few Go types take both a string and a number.
	return slices.Concat([]known.Value{"a", int64(1)}, d.Unsafe[:min(len(d.Unsafe), 1)])
}

// having returns a value of n for each value of one field or key.
func having(v *rules.Version, n *model.Node, name string, values ...known.Value) (objects []known.Value) {
	for _, value := range values {
		objects = append(objects, v.Builder.Having(n, map[string]known.Value{name: value}))
	}
	return objects
}
