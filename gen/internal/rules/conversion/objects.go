package conversion

import (
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/location"
)

// place is a value within an object.
type place struct {
	node  *model.Node
	at    location.Location
	value any
}

// places returns all that lies below a value of n, parents first, but for the metadata.
func places(n *model.Node, at location.Location, value any) (all []place) {
	for part := range n.Parts(value) {
		if !part.Node.InMeta() {
			inner := append(slices.Clip(at), part.Step)
			all = append(all, place{part.Node, inner, part.Value})
			all = append(all, places(part.Node, inner, part.Value)...)
		}
	}
	return all
}

// withFields returns an object of n with as many of some more fields as leave it valid.
func withFields(b *synth.Builder, n *model.Node, value any, more map[string]any) any {
	object, ok := value.(map[string]any)
	if !ok || len(more) == 0 {
		return value
	}
	all := maps.Clone(object)
	maps.Copy(all, more)
	if b.Valid(n, all) {
		return all
	}
	for _, name := range slices.Sorted(maps.Keys(more)) {
		next := maps.Clone(object)
		next[name] = more[name]
		if b.Valid(n, next) {
			object = next
		}
	}
	return object
}

// withScalars returns an object of n with its unset scalars set, which gives a list's item something to be known by.
func withScalars(b *synth.Builder, n *model.Node, value any) any {
	object, _ := value.(map[string]any)
	more := map[string]any{}
	for _, field := range n.Fields {
		if _, isSet := object[field.Name]; !isSet && isScalar(field) {
			more[field.Name] = b.Value(field)
		}
	}
	return withFields(b, n, value, more)
}

// full returns a value of n with every field set that can be, at every depth.
func full(b *synth.Builder, n *model.Node) any {
	value := b.Value(n)
	more := map[string]any{}
	for _, field := range n.Fields {
		if !field.InMeta() {
			more[field.Name] = full(b, field)
		}
	}
	if n.Elem == nil {
		return withFields(b, n, value, more)
	}
	for first := range n.Parts(value) {
		if filled := (location.Location{first.Step}).Set(value, full(b, n.Elem)); b.Valid(n, filled) {
			return filled
		}
		break
	}
	return value
}

// another returns a valid value of a scalar that is none of the given ones, or nil.
func another(b *synth.Builder, n *model.Node, taken ...any) any {
	for _, value := range b.Values(n) {
		if !slices.ContainsFunc(taken, func(t any) bool { return reflect.DeepEqual(t, value) }) {
			return value
		}
	}
	return nil
}

// newItem returns an item for a list that is like its first, and differs from each in as many scalars as it can.
func newItem(b *synth.Builder, list *model.Node, items []any) any {
	n, item := list.Elem, items[0]
	for _, p := range append(places(n, nil, item), place{node: n}) {
		if !isScalar(p.node) {
			continue
		}
		var taken []any
		for _, other := range items {
			value, _ := p.at.Get(other)
			taken = append(taken, value)
		}
		if value := another(b, p.node, taken...); value != nil && b.Valid(n, p.at.Set(item, value)) {
			item = p.at.Set(item, value)
		}
	}
	return item
}

// distinctItems returns a list that starts with first, and has up to size items.
func distinctItems(b *synth.Builder, list *model.Node, first any, size int) []any {
	items := []any{first}
	_, most := list.SizeRange()
	for len(items) < min(size, most) {
		item := newItem(b, list, items)
		if slices.ContainsFunc(items, func(other any) bool { return converter.SameItem(list, item, other) }) {
			break
		}
		items = append(items, item)
	}
	return items
}
