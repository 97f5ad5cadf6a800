package overlay

import "slices"

// overlaps tells where overlays may meet when there is no catalog: wherever one
// set of labels could meet the requirements of both.
//
// Testing every pair would be quadratic, so the overlays are indexed by the
// values that they list. With a price for each of 2,000 types, "type In [m5]"
// is tested only against the overlays that list m5 too, or that list no type.
type overlaps struct {
	rules *Rules
	valid []*compiled
	// pools has, for each overlay, the pools whose own labels let it match.
	pools []bitset
	// listing has, for each key, the overlays that allow only values that they list.
	listing map[string]bitset
	listers map[keyValue][]int
}

type keyValue struct{ key, value string }

func newOverlaps(s *Snapshot, pools []Pool) *overlaps {
	if len(pools) == 0 {
		pools = []Pool{{}} // one that says nothing stands for any
	}
	labels := make([]map[string]poolLabel, len(pools))
	for p, pool := range pools {
		labels[p] = s.rules.poolLabels(pool)
	}
	v := &overlaps{rules: &s.rules, valid: s.valid, listing: map[string]bitset{}, listers: map[keyValue][]int{}}
	for i, o := range s.valid {
		possible := newBitset(len(pools))
		for p := range pools {
			if o.possibleIn(labels[p]) {
				possible.set(p)
			}
		}
		v.pools = append(v.pools, possible)
		for _, c := range o.constraints {
			v.index(i, c)
		}
	}
	return v
}

// possibleIn reports whether the labels that a pool states leave the overlay
// something to match. A pool's requirements rule nothing out, since overlays
// also apply to types that the pool cannot launch.
func (o *compiled) possibleIn(pool map[string]poolLabel) bool {
	return !o.contradictory() && !slices.ContainsFunc(o.constraints, func(c *constraint) bool {
		stated := pool[c.key].stated
		return stated != nil && !c.admits(stated)
	})
}

func (v *overlaps) index(overlay int, c *constraint) {
	if len(c.only) == 0 {
		return
	}
	if v.listing[c.key] == nil {
		v.listing[c.key] = newBitset(len(v.valid))
	}
	v.listing[c.key].set(overlay)
	for value := range c.only {
		listed := keyValue{c.key, value}
		v.listers[listed] = append(v.listers[listed], overlay)
	}
}

// separates reports whether different values of a key mean different slots.
// A type has offerings in many zones, so two zones do not mean two types.
func (v *overlaps) separates(key string, scope Scope) bool {
	return scope == PerOffering || v.rules.OfferingKeys != nil && !slices.Contains(v.rules.OfferingKeys, key)
}

// narrow implements [meetings].
func (v *overlaps) narrow(rivals bitset, a int, scope Scope) {
	for _, c := range v.valid[a].constraints {
		if len(c.only) == 0 || !v.separates(c.key, scope) {
			continue
		}
		apart := slices.Clone(v.listing[c.key])
		for value := range c.only {
			for _, other := range v.listers[keyValue{c.key, value}] {
				apart.unset(other)
			}
		}
		rivals.remove(apart)
	}
}

// meet implements [meetings].
func (v *overlaps) meet(a, b int, scope Scope) (Place, bool) {
	if !v.pools[a].intersects(v.pools[b]) {
		return Place{}, false
	}
	for _, x := range v.valid[a].constraints {
		for _, y := range v.valid[b].constraints {
			if x.key == y.key && v.separates(x.key, scope) && !x.and(y.requirements).satisfiable() {
				return Place{}, false
			}
		}
	}
	return Place{}, true
}
