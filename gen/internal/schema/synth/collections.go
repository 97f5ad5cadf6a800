package synth

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Sized returns a value of n with size items, keys or fields, valid but for its size where that can be.
func (b *Builder) Sized(n *model.Node, size int) any { return b.search().sized(n, size) }

func (s search) sized(n *model.Node, size int) any {
	switch {
	case n.IsMap():
		return s.entries(n, size)
	case n.Elem == nil:
		return s.fields(n, size)
	}
	spread := alike
	if slices.Contains([]string{"set", "map"}, ptr.Deref(n.Schema.XListType, "")) {
		spread = distinctKeys
	}
	if size > 1 && len(s.facts(n).rules) > 0 {
		// The list's own rules may ask for more distinct items than its type does.
		broken := func(v variety) int { return len(s.broken(n, s.Defaulted(n, s.items(n, 2, v)))) }
		if broken(distinctFields) < broken(spread) {
			spread = distinctFields
		}
	}
	return s.items(n, size, spread)
}

// fields returns an object with up to size fields, the required ones first.
func (b *Builder) fields(n *model.Node, size int) map[string]any {
	fields := slices.Clone(n.Fields)
	slices.SortStableFunc(fields, func(a, b *model.Node) int { return FalseFirst(!a.Required, !b.Required) })
	object := map[string]any{}
	for _, field := range fields[:min(size, len(fields))] {
		object[field.Name] = b.Value(field)
	}
	return object
}

// variety is how much the items of a list differ.
type variety int

const (
	alike variety = iota
	// distinctKeys varies the keys of a map list, and is distinctFields in any other.
	distinctKeys
	// distinctFields also varies each scalar that the items have, but for enums.
	distinctFields
)

// Items returns valid items of the list n of several sorts: one for each member of a required enum.
func (b *Builder) Items(n *model.Node) (items []any) {
	if n.Elem == nil {
		return nil
	}
	for _, field := range n.Elem.Fields {
		if !field.Required {
			continue
		}
		for _, member := range field.Schema.Enum {
			e := edit{node: field, change: set(model.Decode(member))}
			item, _ := b.search().applyAndRepair(n.Elem, b.Value(n.Elem), e)
			items = append(items, item)
		}
	}
	return items
}

// items returns a value of the list n.
func (s search) items(n *model.Node, size int, spread variety) []any {
	first := s.Value(n.Elem)
	if list, _ := s.facts(n).value.([]any); len(list) > 0 {
		first = list[0] // it suits the list's rules as well
	}
	if spread == alike || size < 2 {
		return slices.Repeat([]any{first}, size)
	}
	keys := n.Schema.XListMapKeys
	if len(keys) == 0 {
		spread = distinctFields
	}
	return s.series(n.Elem, first, size, keys, spread)
}

// series returns size values of n like first, as distinct as n allows. keys are those of the map list that n is in.
func (s search) series(n *model.Node, first any, size int, keys []string, spread variety) []any {
	object, isObject := first.(map[string]any)
	if !isObject || n.Elem != nil {
		return s.distinct(n, first, size)
	}
	values := make([]any, size)
	for i := range values {
		values[i] = maps.Clone(object)
	}
	for _, field := range n.Fields {
		_, present := object[field.Name]
		varies := spread == distinctFields && present && isScalar(field) && len(field.Schema.Enum) == 0
		if !varies && !slices.Contains(keys, field.Name) {
			continue
		}
		for i, value := range s.series(field, s.Value(field), size, nil, distinctFields) {
			values[i].(map[string]any)[field.Name] = value
		}
	}
	return values
}

// distinct is series for a scalar, a list or a map. It repeats the last value once it knows no other.
func (s search) distinct(n *model.Node, first any, size int) []any {
	values := make([]any, size)
	pool := s.Values(n)
	if isScalar(n) {
		_, firstIsValid := s.numbered(n, 1)
		_, lastIsValid := s.numbered(n, size)
		if firstIsValid && lastIsValid {
			for i := range values {
				values[i], _ = s.numbered(n, i+1)
			}
			return values
		}
		pool = append(s.scalars(n, size), first)
	}
	for i := range values {
		values[i] = pool[min(i, len(pool)-1)]
	}
	return values
}

// Entry returns a smallest value of the map n that has key.
func (b *Builder) Entry(n *model.Node, key string) map[string]any {
	least, _ := n.SizeRange()
	entries := b.entries(n, max(least-1, 0))
	entries[key] = b.Value(n.Elem)
	return entries
}

// entries returns a value of the map n.
func (b *Builder) entries(n *model.Node, size int) map[string]any {
	entries := make(map[string]any, size)
	for i := range size {
		key := b.key(n)
		if size > 1 {
			key += strconv.Itoa(i + 1)
		}
		entries[key] = b.Value(n.Elem)
	}
	if size < 2 || size > maxListedKeys || b.allowsKey(n, b.key(n)+"1") {
		return entries
	}
	// A key cannot be numbered, as where a rule lists the keys.
	keys := Likely(admitted.ElementsOf(n.Schema)).Members(size)
	if len(keys) < size {
		return entries
	}
	clear(entries)
	for _, key := range keys[:size] {
		entries[key] = b.Value(n.Elem)
	}
	return entries
}

// maxListedKeys is the largest map whose keys are each looked for in what its rules allow.
const maxListedKeys = 64

// allowsKey reports whether a key breaks no more rules of the map n than the usual one does.
func (b *Builder) allowsKey(n *model.Node, key string) bool {
	return b.brokenByKey(n, key) <= b.brokenByKey(n, b.key(n))
}

func (b *Builder) brokenByKey(n *model.Node, key string) int {
	return len(b.search().broken(n, b.Defaulted(n, map[string]any{key: b.Value(n.Elem)})))
}

// key returns a key that the rules of the map n allow, or else the one that breaks the fewest.
func (b *Builder) key(n *model.Node) string {
	f := b.facts(n)
	if f.key != nil {
		return *f.key
	}
	f.key = new("a")
	if len(f.rules) == 0 {
		return *f.key
	}
	fewest := math.MaxInt
	members := Likely(admitted.ElementsOf(n.Schema)).Members(4)
	for _, key := range append([]string{"a", "example.com/a"}, members...) {
		broken := b.brokenByKey(n, key)
		if broken < fewest {
			f.key, fewest = &key, broken
		}
	}
	return *f.key
}
