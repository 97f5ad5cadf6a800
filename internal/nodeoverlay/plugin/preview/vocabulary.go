package preview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// vocabulary has every label that an overlay could meet: its values, by stable key.
type vocabulary map[string]sets.Set[string]

func newVocabulary(e *evaluation) vocabulary {
	v, rules := vocabulary{}, &e.input.Rules
	add := func(key string, values ...string) {
		if key = rules.StableKey(key); v[key] == nil {
			v[key] = sets.New[string]()
		}
		v[key].Insert(values...)
	}
	seen := sets.New[*overlay.Label]()
	addAll := func(labels overlay.Labels) {
		for _, l := range labels {
			if !seen.Has(l) && len(l.Values) > 0 {
				seen.Insert(l)
				add(l.Key, l.Values...)
			}
		}
	}
	types := sets.New[*overlay.Type]()
	for _, pool := range e.input.Pools {
		types.Insert(pool.Types...)
	}
	for t := range types {
		addAll(t.Labels)
		for _, offering := range t.Offerings {
			addAll(offering)
		}
	}
	inCatalog := sets.KeySet(v)
	for _, pool := range e.input.Pools {
		add(rules.PoolLabel, pool.Name)
		for key, value := range pool.Labels {
			add(key, value)
		}
		for _, req := range pool.Requirements {
			if req.Operator == overlay.In && len(req.Values) == 1 && !inCatalog.Has(rules.StableKey(req.Key)) {
				add(req.Key, req.Values...)
			}
		}
	}
	return v
}

// nearestKey suggests a key for one that is misspelt, or that has the wrong domain or none.
func (v vocabulary) nearestKey(key string) string {
	keys := slices.Sorted(maps.Keys(v))
	name := func(key string) string { return key[strings.LastIndex(key, "/")+1:] }
	if i := slices.IndexFunc(keys, func(k string) bool { return name(k) == name(key) }); i >= 0 {
		return fmt.Sprintf("; did you mean %q?", keys[i])
	}
	// A long domain in common would make any two keys look alike.
	return text.DidYouMean(key, slices.DeleteFunc(keys, func(k string) bool {
		_, near := text.Nearest(name(key), []string{name(k)})
		return !near
	}))
}
