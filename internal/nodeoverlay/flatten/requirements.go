package flatten

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/vocabulary"
	"github.com/crdsmith/crdsmith/overlay"
)

// forStock joins the requirements on each key, and rewrites those that stock
// Karpenter would read otherwise than we do. possible is false if no label can meet them.
func (c *compiler) forStock(requirements []overlay.Requirement) (rewritten []overlay.Requirement, possible bool) {
	var visible []overlay.Requirement
	for _, onKey := range stock.ByKey(&c.source.Rules, requirements) {
		visible = append(visible, c.byPoolName(onKey)...)
	}
	for _, onKey := range stock.ByKey(&c.source.Rules, visible) {
		joined := c.join(onKey)
		if joined[0].Operator == overlay.In && len(joined[0].Values) == 0 {
			return nil, false
		}
		rewritten = append(rewritten, joined...)
	}
	return rewritten, true
}

// join returns one In where there is any, or where Karpenter would misread the
// requirements. Otherwise it drops repeats.
func (c *compiler) join(onKey stock.OnKey) stock.OnKey {
	listOf := func(candidates []string) stock.OnKey {
		allowed := slices.DeleteFunc(slices.Clone(candidates), func(value string) bool { return !onKey.Allows(value) })
		return stock.OnKey{{Key: onKey.Key(), Operator: overlay.In, Values: allowed}}
	}
	var distinct stock.OnKey
	for _, r := range onKey {
		if r.Operator == overlay.In {
			return listOf(r.Values)
		}
		if !slices.ContainsFunc(distinct, func(other overlay.Requirement) bool { return reflect.DeepEqual(r, other) }) {
			distinct = append(distinct, r)
		}
	}
	if onKey.Misread() {
		return listOf(sets.List(c.known.Values[onKey.Key()]))
	}
	return distinct
}

// byPoolName replaces requirements on a key that a pool's requirement defines, which
// stock Karpenter does not see as a label, by the names of the pools that meet them.
func (c *compiler) byPoolName(onKey stock.OnKey) stock.OnKey {
	if c.known.InCatalog.Has(onKey.Key()) {
		return onKey
	}
	byName := overlay.Requirement{Key: karpenterrules.PoolLabel, Operator: overlay.In}
	needed := false
	for _, pool := range c.source.Pools {
		values := c.stated(pool, onKey.Key())
		for _, r := range pool.Requirements {
			if values == nil && vocabulary.FixesValue(r) && c.source.Rules.StableKey(r.Key) == onKey.Key() {
				values = r.Values
				needed = true
			}
		}
		if meets(values, onKey) {
			byName.Values = append(byName.Values, pool.Name)
		}
	}
	if !needed {
		return onKey
	}
	return stock.OnKey{byName}
}

// meets reports whether a label with these values, or an absent one if there are none, meets the requirements.
func meets(values []string, onKey stock.OnKey) bool {
	if len(values) == 0 {
		return !onKey.NeedsKey()
	}
	return slices.ContainsFunc(values, onKey.Allows)
}

// stated returns the value that a pool's name or labels give a key, or nil.
func (c *compiler) stated(pool overlay.Pool, key string) []string {
	if key == karpenterrules.PoolLabel {
		return []string{pool.Name}
	}
	var values []string
	for name, value := range pool.Labels {
		if c.source.Rules.StableKey(name) == key {
			values = narrow(values, []string{value})
		}
	}
	return values
}

// narrow returns the values that two sides agree on. Nil says nothing about a key, and an empty list says it is absent.
func narrow(a, b []string) []string {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	default:
		return slices.DeleteFunc(slices.Clone(a), func(value string) bool { return !slices.Contains(b, value) })
	}
}
