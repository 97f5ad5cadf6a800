// Package vocabulary lists the labels that an overlay could meet in some pools and their types.
package vocabulary

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/overlay"
)

// Vocabulary holds labels by their stable keys.
type Vocabulary struct {
	// Values has what each key can be. An open label lists no values.
	Values map[string]sets.Set[string]
	// InCatalog has the keys that some type or offering mentions, and OnOfferings those that an offering does.
	InCatalog, OnOfferings sets.Set[string]
	// Open has the keys that can also have values which are not listed.
	Open sets.Set[string]
}

// Of collects the labels of the pools in an input, and of their types.
func Of(in overlay.Input) Vocabulary {
	v := Vocabulary{
		Values:    map[string]sets.Set[string]{},
		InCatalog: sets.New[string](), OnOfferings: sets.New[string](), Open: sets.New[string](),
	}
	add := func(key string, values ...string) {
		key = in.Rules.StableKey(key)
		if v.Values[key] == nil && len(values) > 0 {
			v.Values[key] = sets.New[string]()
		}
		v.Values[key].Insert(values...)
	}
	// A catalog shares equal labels, so these sets stay small.
	ofTypes, ofOfferings := sets.New[*overlay.Label](), sets.New[*overlay.Label]()
	for t := range Types(in.Pools) {
		ofTypes.Insert(t.Labels...)
		for _, offering := range t.Offerings {
			ofOfferings.Insert(offering...)
		}
	}
	for label := range ofTypes.Union(ofOfferings) {
		add(label.Key, label.Values...)
		v.InCatalog.Insert(in.Rules.StableKey(label.Key))
		if len(label.Open) > 0 {
			v.Open.Insert(in.Rules.StableKey(label.Key))
		}
	}
	for label := range ofOfferings {
		v.OnOfferings.Insert(in.Rules.StableKey(label.Key))
	}
	for _, pool := range in.Pools {
		add(in.Rules.PoolLabel, pool.Name)
		for key, value := range pool.Labels {
			add(key, value)
		}
		for _, r := range pool.Requirements {
			if FixesValue(r) && !v.InCatalog.Has(in.Rules.StableKey(r.Key)) {
				add(r.Key, r.Values...)
			}
		}
	}
	return v
}

// Types returns the distinct types of some pools.
func Types(pools []overlay.Pool) sets.Set[*overlay.Type] {
	types := sets.New[*overlay.Type]()
	for _, pool := range pools {
		types.Insert(pool.Types...)
	}
	return types
}

// FixesValue reports whether a pool's requirement allows one value only, and so can stand for a label.
func FixesValue(r overlay.Requirement) bool { return r.Operator == overlay.In && len(r.Values) == 1 }
