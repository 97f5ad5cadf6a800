package synth

import (
	"maps"
	"math"
	"slices"
	"strconv"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Name is the name of the objects built, unless the schema asks for another.
const Name = "example"

func isScalar(n *model.Node) bool { return n.IsLeaf() && n.Schema.Type != "object" && !n.IsList() }

// Value returns a small value that is valid for n, if one is found. A list or
// map gets one element where it may: omitempty would drop an empty one.
func (b *Builder) Value(n *model.Node) any {
	f := b.facts(n)
	if f.value != nil {
		return f.value
	}
	defer b.afresh()()
	// A repair may ask for the value that it is repairing, and gets the first draft.
	switch least, most := SizeRange(n); {
	case n.Parent == nil:
		f.value = b.manifest(n)
	case isScalar(n):
		f.value = append(b.scalars(n, 1), b.plain(n)[0])[0]
	case n.Elem != nil:
		f.value = b.Sized(n, min(max(least, 1), most))
	case n.IsList():
		f.value = []any{}
	default:
		f.value = b.object(n)
	}
	f.value = b.orExample(n, b.repair(n, f.value, nil, func(any) bool { return true }))
	return f.value
}

// Values returns a few distinct valid values of n, the first of which is Value.
func (b *Builder) Values(n *model.Node) []any {
	f := b.facts(n)
	if f.values != nil {
		return f.values
	}
	defer b.afresh()()
	f.values = []any{b.Value(n)}
	var others []any
	if isScalar(n) {
		others = b.scalars(n, 3)
	}
	for _, e := range b.variations(n) {
		other, _ := b.apply(n, b.Value(n), e, true)
		others = append(others, other)
	}
	if found := firstDistinct(slices.Concat(f.values, others), 3, func(v any) bool { return b.Valid(n, v) }); len(found) > 0 {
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
		return []edit{{node: n, change: func(any) any { return merged(b.Value(n), map[string]any{"a": "b"}) }}}
	}
	fields := slices.Clone(n.Fields)
	slices.SortStableFunc(fields, func(a, b *model.Node) int { return rank(!isScalar(a)) - rank(!isScalar(b)) })
	for _, field := range fields {
		if len(edits) >= 4 {
			break
		}
		if n.Parent == nil && slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, field.Name) {
			continue
		}
		values := b.Values(field)
		edits = append(edits, edit{node: field, change: set(values[min(1, len(values)-1)])})
	}
	return edits
}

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
	metadata := map[string]any{"name": Name}
	if name := root.Find(model.Path{"metadata", "name"}); name != nil && !b.Valid(name, Name) {
		metadata["name"] = b.Value(name)
	}
	return merged(object, map[string]any{"apiVersion": b.kind.APIVersion(), "kind": b.kind.Name, "metadata": metadata})
}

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
	return n.Go != nil && !n.Go.OmitEmpty && !n.Go.OmitZero && n.Go.Type == n.Go.Base() && isScalar(n) && n.Schema.Default == nil
}

// SizeRange returns the least and the most elements that a list or a map may have.
func SizeRange(n *model.Node) (least, most int) {
	low, high := n.Schema.MinProperties, n.Schema.MaxProperties
	if n.IsList() {
		low, high = n.Schema.MinItems, n.Schema.MaxItems
	}
	if high == nil {
		return int(ptr.Deref(low, 0)), math.MaxInt
	}
	return int(ptr.Deref(low, 0)), int(*high)
}

// Sized returns a value of n with size items, keys or fields, valid but for its size where that can be.
func (b *Builder) Sized(n *model.Node, size int) any {
	switch {
	case n.IsMap():
		return b.entries(n, size)
	case n.Elem == nil:
		fields := slices.Clone(n.Fields)
		slices.SortStableFunc(fields, func(a, b *model.Node) int { return rank(!a.Required) - rank(!b.Required) })
		object := map[string]any{}
		for _, field := range fields[:min(size, len(fields))] {
			object[field.Name] = b.Value(field)
		}
		return object
	}
	spread := alike
	if slices.Contains([]string{"set", "map"}, ptr.Deref(n.Schema.XListType, "")) {
		spread = distinctKeys
	}
	if size > 1 && len(b.facts(n).rules) > 0 {
		// The list's own rules may ask for more distinct items than its type does.
		broken := func(s variety) int { return len(b.broken(n, b.defaulted(n, b.items(n, 2, s)))) }
		if broken(distinctFields) < broken(spread) {
			spread = distinctFields
		}
	}
	return b.items(n, size, spread)
}

// variety is how much the items of a list differ.
type variety int

const (
	alike variety = iota
	// distinctKeys varies the keys of a map list, and is distinctFields in any other.
	distinctKeys
	distinctFields
)

// Items returns valid items of the list n of several sorts: one for each member of a required enum.
func (b *Builder) Items(n *model.Node) (items []any) {
	if n.Elem == nil {
		return nil
	}
	for _, field := range n.Elem.Fields {
		for _, member := range field.Schema.Enum {
			if field.Required {
				item, _ := b.apply(n.Elem, b.Value(n.Elem), edit{node: field, change: set(Decode(member))}, true)
				items = append(items, item)
			}
		}
	}
	return items
}

func (b *Builder) items(n *model.Node, size int, spread variety) []any {
	first := b.Value(n.Elem)
	if list, _ := b.facts(n).value.([]any); len(list) > 0 {
		first = list[0] // it suits the list's rules as well
	}
	if spread == alike || size < 2 {
		return slices.Repeat([]any{first}, size)
	}
	return b.series(n.Elem, first, size, n.Schema.XListMapKeys, spread == distinctFields || len(n.Schema.XListMapKeys) == 0)
}

// series returns size values of n like first, as distinct as n allows. Objects differ in their keys,
// and if all is set, in the other scalars that they have.
func (b *Builder) series(n *model.Node, first any, size int, keys []string, all bool) []any {
	values := make([]any, size)
	if object, ok := first.(map[string]any); ok && n.Elem == nil {
		for i := range values {
			values[i] = maps.Clone(object)
		}
		for _, field := range n.Fields {
			key := slices.Contains(keys, field.Name)
			if _, ok := object[field.Name]; key || ok && all && isScalar(field) && len(field.Schema.Enum) == 0 {
				for i, value := range b.series(field, b.Value(field), size, nil, true) {
					values[i].(map[string]any)[field.Name] = value
				}
			}
		}
		return values
	}
	pool := b.Values(n)
	if isScalar(n) {
		_, low := b.numbered(n, 1)
		if _, high := b.numbered(n, size); low && high {
			for i := range values {
				values[i], _ = b.numbered(n, i+1)
			}
			return values
		}
		pool = append(b.scalars(n, size), first)
	}
	for i := range values {
		values[i] = pool[min(i, len(pool)-1)]
	}
	return values
}

func (b *Builder) entries(n *model.Node, size int) map[string]any {
	entries := make(map[string]any, size)
	for i := range size {
		key := b.Key(n)
		if size > 1 {
			key += strconv.Itoa(i + 1)
		}
		entries[key] = b.Value(n.Elem)
	}
	return entries
}

// Key returns a key that the rules of the map n allow.
func (b *Builder) Key(n *model.Node) string {
	f := b.facts(n)
	if f.key != nil {
		return *f.key
	}
	f.key = new("a")
	if len(f.rules) == 0 {
		return *f.key
	}
	defer b.afresh()()
	fewest := math.MaxInt
	for _, key := range append([]string{"a", "example.com/a"}, Likely(automata.OfElements(n.Schema)).Members(4)...) {
		if broken := b.broken(n, b.defaulted(n, map[string]any{key: b.Value(n.Elem)})); len(broken) < fewest {
			f.key, fewest = &key, len(broken)
		}
	}
	return *f.key
}
