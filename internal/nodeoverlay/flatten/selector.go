package flatten

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/overlay"
)

// place is one offering of one type in one pool, by their positions.
type place struct{ pool, typ, offering int }

func sortedPlaces[T any](m map[place]T) []place {
	return slices.SortedFunc(maps.Keys(m), func(a, b place) int {
		return cmp.Or(a.pool-b.pool, a.typ-b.typ, a.offering-b.offering)
	})
}

// split groups places by a key, in the order in which the keys first appear.
func split[K comparable](places []place, keyOf func(place) K) [][]place {
	var groups [][]place
	position := map[K]int{}
	for _, at := range places {
		key := keyOf(at)
		if _, seen := position[key]; !seen {
			position[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], at)
	}
	return groups
}

// labelAt returns what the pool and the type together say about a key, and what the offering does.
func (c *compiler) labelAt(at place, key string) (outer, own []string) {
	find := func(labels overlay.Labels) (values []string) {
		for _, l := range labels {
			if l.Key == key || c.source.Rules.Aliases[l.Key] == key {
				values = narrow(values, append([]string{}, l.Values...))
			}
		}
		return values
	}
	pool := c.source.Pools[at.pool]
	typ := pool.Types[at.typ]
	return narrow(c.stated(pool, key), find(typ.Labels)), find(typ.Offerings[at.offering])
}

func (c *compiler) matches(at place, r overlay.Requirement) bool {
	outer, own := c.labelAt(at, r.Key)
	onKey := stock.OnKey{r}
	if outer == nil && own == nil {
		return meets(nil, onKey)
	}
	return (outer == nil || meets(outer, onKey)) && (own == nil || meets(own, onKey))
}

// valueAt returns the one value that an offering has for a key, or "".
func (c *compiler) valueAt(at place, key string) string {
	values, own := c.labelAt(at, key)
	if own != nil {
		values = own
	}
	if len(values) != 1 {
		return ""
	}
	return values[0]
}

// isUnlisted reports whether an offering is in a zone that its type or its pool
// does not list, as one without a subnet is. No requirement selects it by that zone alone.
func (c *compiler) isUnlisted(at place) bool {
	outer, own := c.labelAt(at, karpenterrules.ZoneLabel)
	return outer != nil && len(own) > 0 && len(narrow(outer, own)) == 0
}

// placeIndex finds places by their instance type.
type placeIndex struct {
	places []place
	byType map[string][]place
	typeOf func(place) string
}

func (c *compiler) index(places []place) placeIndex {
	ix := placeIndex{places: places, byType: map[string][]place{}}
	ix.typeOf = func(at place) string { return c.valueAt(at, karpenterrules.InstanceTypeLabel) }
	for _, at := range places {
		name := ix.typeOf(at)
		ix.byType[name] = append(ix.byType[name], at)
	}
	return ix
}

// near returns the places that pass keep, and that naming the targets' instance types does not rule out.
func (ix placeIndex) near(targets []place, keep func(place) bool) []place {
	var found []place
	for _, ofType := range split(targets, ix.typeOf) {
		name := ix.typeOf(ofType[0])
		if name == "" {
			found = slices.Clone(ix.places)
			break
		}
		found = append(found, ix.byType[name]...)
	}
	return slices.DeleteFunc(found, func(at place) bool { return !keep(at) })
}

// selector is requirements that name some places. A loose one also matches others, so it must lie below theirs.
type selector struct {
	requirements []overlay.Requirement
	loose        bool
}

// selectors returns few selectors that together match all the targets, and where possible none of the others.
func (c *compiler) selectors(targets, others []place, scope overlay.Scope) []selector {
	keys := []string{
		karpenterrules.CapacityTypeLabel, karpenterrules.InstanceTypeLabel, karpenterrules.ZoneLabel,
		karpenterrules.PoolLabel,
	}
	keys = append(keys, sets.List(c.known.InCatalog.Difference(sets.New(keys...)))...)
	keys = slices.DeleteFunc(keys, func(key string) bool {
		refused := c.source.Rules.CheckLabel != nil && c.source.Rules.CheckLabel(key) != nil
		return refused || scope == overlay.PerType && c.known.OnOfferings.Has(key)
	})
	var found []selector
	// Stock Karpenter skips an offering unless the overlay names each of its custom labels.
	for _, alike := range split(targets, func(at place) string { return fmt.Sprint(c.customLabels(at)) }) {
		for _, s := range c.cover(alike, others, keys) {
			for _, custom := range c.customLabels(alike[0]) {
				if !slices.ContainsFunc(s.requirements, func(r overlay.Requirement) bool { return r.Key == custom }) {
					s.requirements = append(s.requirements, overlay.Requirement{Key: custom, Operator: overlay.Exists})
				}
			}
			found = append(found, s)
		}
	}
	return found
}

func (c *compiler) customLabels(at place) []string {
	var keys []string
	for _, l := range c.source.Pools[at.pool].Types[at.typ].Offerings[at.offering] {
		if stock.IsCustom(&c.source.Rules, l) {
			keys = append(keys, l.Key)
		}
	}
	return keys
}

// cover lists the targets' values for one key after another, until no other place is left. If some stay, as where
// a is spot and b is on-demand at one price, it splits the targets by the first key in which they differ.
func (c *compiler) cover(targets, others []place, keys []string) []selector {
	var s selector
	if !slices.ContainsFunc(targets, func(at place) bool { return !c.isUnlisted(at) }) {
		// Selecting these also selects a listed zone, whose own overlay lies above.
		s.loose = true
		others = slices.DeleteFunc(slices.Clone(others), func(at place) bool { return !c.isUnlisted(at) })
	}
	left := others
	for _, key := range keys {
		// These two also keep a fixed price from types and offerings that appear later.
		always := key == karpenterrules.InstanceTypeLabel || key == karpenterrules.CapacityTypeLabel
		if !always && len(left) == 0 {
			continue
		}
		r, ok := c.naming(targets, key)
		if !ok {
			continue
		}
		matching := slices.DeleteFunc(slices.Clone(left), func(at place) bool { return !c.matches(at, r) })
		if always || len(matching) < len(left) {
			s.requirements = append(s.requirements, r)
			left = matching
		}
	}
	if len(left) == 0 {
		return []selector{s}
	}
	parts := split(targets, c.isUnlisted)
	for _, key := range keys {
		if len(parts) == 1 {
			parts = split(targets, func(at place) string { return c.valueAt(at, key) })
		}
	}
	if len(parts) == 1 {
		s.loose = true
		return []selector{s}
	}
	var found []selector
	for _, part := range parts {
		found = append(found, c.cover(part, others, keys)...)
	}
	return found
}

// naming returns a requirement on key that all the targets meet, and that allows as few other values as it can.
func (c *compiler) naming(targets []place, key string) (r overlay.Requirement, ok bool) {
	values, mustPassAbsent := sets.New[string](), false
	for _, at := range targets {
		outer, own := c.labelAt(at, key)
		both := narrow(outer, own)
		if len(both) > 0 {
			values.Insert(both[0])
			continue
		}
		// The two sides have nothing in common, so each must pass by a value of its own, or by being absent.
		values.Insert(outer[:min(len(outer), 1)]...)
		values.Insert(own...)
		mustPassAbsent = mustPassAbsent || len(outer) == 0 || len(own) == 0
	}
	r = overlay.Requirement{Key: key, Operator: overlay.In, Values: sets.List(values)}
	if mustPassAbsent {
		r.Operator = overlay.NotIn
		r.Values = sets.List(c.known.Values[key].Difference(values))
	}
	return r, len(r.Values) > 0
}

// pin is an overlay with a selector's requirements.
type pin struct {
	plain
	loose bool
}

// pack puts overlays for different instance types into one layer, and the loose ones below the rest.
func pack(pins []pin) []layer {
	var exact, loose []plain
	for _, p := range pins {
		if p.loose {
			loose = append(loose, p.plain)
		} else {
			exact = append(exact, p.plain)
		}
	}
	return slices.Concat(packDisjoint(exact), packDisjoint(loose))
}

func packDisjoint(overlays []plain) []layer {
	var (
		layers []layer
		// named has the instance types in each layer. It is nil for a layer that may match any.
		named []sets.Set[string]
	)
	for _, p := range overlays {
		var names sets.Set[string]
		for _, r := range p.requirements {
			if r.Key == karpenterrules.InstanceTypeLabel && r.Operator == overlay.In {
				names = sets.New(r.Values...)
			}
		}
		at := slices.IndexFunc(named, func(taken sets.Set[string]) bool {
			return taken != nil && names != nil && !taken.HasAny(names.UnsortedList()...)
		})
		if at < 0 {
			layers = append(layers, layer{p})
			named = append(named, names)
			continue
		}
		layers[at] = append(layers[at], p)
		named[at].Insert(names.UnsortedList()...)
	}
	return layers
}
