package converter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// Difference is a place at which two objects of one version differ.
type Difference struct {
	// At is the place in the first object, and Node the nearest that describes it.
	At   location.Location
	Node *model.Node
	// Before and After are nil for no value.
	Before, After any
	// Respelt reports that the two mean the same to the Go type.
	Respelt bool
}

// String says what became of the value.
func (d Difference) String() string {
	switch {
	case d.Before == nil:
		return "an unset field comes back as " + report.Quote(d.After)
	case d.After == nil:
		return report.Quote(d.Before) + " is lost"
	}
	return report.Quote(d.Before) + " comes back as " + report.Quote(d.After)
}

// Compare returns how two objects of From differ. These are no difference: more labels or annotations, another order
// in a set or a map list, a default, and an empty value for none where Go cannot tell the two apart.
func (r Route) Compare(before, after request.Object) (all []Difference) {
	root := r.From.Root
	for _, name := range []string{"labels", "annotations"} {
		at := location.Location{}.Field("metadata").Field(name)
		value, _ := at.Get(before)
		entries, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if now, _ := at.Key(key).Get(after); now != entries[key] {
				n := cmp.Or(root.Child("metadata"), root)
				all = append(all, Difference{At: at.Key(key), Node: n, Before: entries[key], After: now})
			}
		}
	}
	return append(all, r.compareFields(root, nil, before, after)...)
}

// CompareAt is Compare for two values of n.
func (r Route) CompareAt(n *model.Node, at location.Location, before, after any) []Difference {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	beforeFields, wasObject := before.(map[string]any)
	afterFields, isObject := after.(map[string]any)
	beforeItems, wasList := before.([]any)
	afterItems, isList := after.([]any)
	oneIsUnset := before == nil || after == nil
	emptyIsUnset := oneIsUnset && n.Name != model.Each && !isPointer(n)
	switch {
	case wasObject && isObject && !n.IsLeaf(), emptyIsUnset && (wasObject || isObject) && len(n.Fields) > 0:
		return r.compareFields(n, at, beforeFields, afterFields)
	case wasList && isList && n.Elem != nil && len(beforeItems) == len(afterItems):
		return r.compareItems(n, at, beforeItems, afterItems)
	case emptyIsUnset && isEmpty(before) && isEmpty(after):
		return nil
	case before == nil && n.Schema.Default != nil && reflect.DeepEqual(after, model.Decode(*n.Schema.Default)):
		return nil
	}
	respelt := n.Go != nil && n.Go.DecodesItself() && r.sameToGo(n, before, after)
	if respelt && oneIsUnset {
		return nil
	}
	return []Difference{{at, n, before, after, respelt}}
}

func (r Route) compareFields(n *model.Node, at location.Location, before, after map[string]any) (all []Difference) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		step := location.Step{Name: name, Element: n.IsMap()}
		inner := append(slices.Clip(at), step)
		switch child := n.At(location.Location{step}); {
		case n.Parent == nil && model.IsMeta(name):
		case child != nil:
			all = append(all, r.CompareAt(child, inner, before[name], after[name])...)
		case !reflect.DeepEqual(before[name], after[name]):
			all = append(all, Difference{At: inner, Node: n, Before: before[name], After: after[name]})
		}
	}
	return all
}

func (r Route) compareItems(n *model.Node, at location.Location, before, after []any) (all []Difference) {
	isOrdered := ptr.Deref(n.Schema.XListType, "atomic") == "atomic"
	moved := false
	for i, item := range before {
		j := slices.IndexFunc(after, func(other any) bool { return SameItem(n, item, other) })
		if isOrdered || j < 0 {
			j = i
		}
		found := r.CompareAt(n.Elem, at.Index(i), item, after[j])
		moved = moved || len(found) > 0 && slices.ContainsFunc(after, func(other any) bool {
			return reflect.DeepEqual(item, other)
		})
		all = append(all, found...)
	}
	if moved {
		// The fault is the order, and not each field of each item.
		return []Difference{{At: at, Node: n, Before: before, After: after}}
	}
	return all
}

// SameItem reports whether two items of a list have the same keys, or in a list without keys, are equal.
func SameItem(list *model.Node, a, b any) bool {
	keys := list.Schema.XListMapKeys
	if len(keys) == 0 {
		return reflect.DeepEqual(a, b)
	}
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	return !slices.ContainsFunc(keys, func(key string) bool { return !reflect.DeepEqual(first[key], second[key]) })
}

// sameToGo reports whether the Go type of n writes two values alike, and keeps the meaning of the first.
func (r Route) sameToGo(n *model.Node, before, after any) bool {
	set := r.converter.set
	part, _ := probe.PartOf(r.From, n)
	var written [2]json.RawMessage
	for i, value := range []any{before, after} {
		var input json.RawMessage
		if value != nil {
			input, _ = json.Marshal(value) // raw JSON always encodes
		}
		result, err := set.probe.DecodePart(set.ctx, part, input)
		if err != nil {
			set.fail(err)
		}
		if result.Outcome != probe.OK || result.Changed {
			return false
		}
		written[i] = result.Encoded
	}
	return bytes.Equal(written[0], written[1])
}

func isPointer(n *model.Node) bool {
	if n.Go == nil {
		return false
	}
	_, ok := types.Unalias(n.Go.Type).(*types.Pointer)
	return ok
}

// isEmpty is isZero for a map or a value that the schema does not describe, in which every key counts.
func isEmpty(value any) bool {
	if entries, ok := value.(map[string]any); ok {
		return len(entries) == 0
	}
	return isZero(value)
}

// isZero reports whether a raw JSON value is what Go writes for a zero value.
func isZero(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case []any:
		return len(value) == 0
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(v any) bool { return !isZero(v) })
	}
	return reflect.ValueOf(value).IsZero()
}
