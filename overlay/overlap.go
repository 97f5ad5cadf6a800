package overlay

import "slices"

// overlaps tells where overlays may meet when there is no catalog: wherever one
// set of labels could meet the requirements of both.
//
// Different values of a key mostly keep two overlays apart, but not where one
// slot can have both. A type with offerings in two zones has one capacity, and
// one that runs linux and windows has one price for both.
//
// Testing every pair would be quadratic, so the overlays are indexed by the
// values that they list. With a price for each of 2,000 types, "type In [m5]"
// is tested only against the overlays that list m5 too, or that list no type.
type overlaps struct {
	rules *Rules
	valid []*compiled
	// labels has what each pool says about each key.
	labels []map[string]poolLabel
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
	v := &overlaps{rules: &s.rules, valid: s.valid, listing: map[string]bitset{}, listers: map[keyValue][]int{}}
	for _, pool := range pools {
		v.labels = append(v.labels, s.rules.poolLabels(pool))
	}
	for i, o := range s.valid {
		possible := newBitset(len(pools))
		for p := range pools {
			ruledOut := func(c *constraint) bool { return !v.poolAllows(p, c, c) }
			if !o.contradictory() && !slices.ContainsFunc(o.constraints, ruledOut) {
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

// poolAllows reports whether the label that a pool states, if any, lets two constraints on its key hold together.
// A pool's requirements rule nothing out, since overlays also apply to types that the pool cannot launch.
func (v *overlaps) poolAllows(pool int, x, y *constraint) bool {
	stated := v.labels[pool][x.key].stated
	if stated == nil || x.admits(stated) && y.admits(stated) {
		return true
	}
	// An amd64 type in a pool labelled arm64 is left with no value.
	return v.typeMayHave(x.key) && x.admits(nil) && y.admits(nil)
}

func (v *overlaps) typeMayHave(key string) bool {
	return key != v.rules.PoolLabel && (v.rules.TypeMayHave == nil || v.rules.TypeMayHave(key))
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
func (v *overlaps) separates(key string, scope Scope) bool {
	return !v.differsWithinSlot(key, scope) && !slices.Contains(v.rules.MultiValuedKeys, key)
}

// differsWithinSlot reports whether the offerings that share a slot may each have their own label for a key.
func (v *overlaps) differsWithinSlot(key string, scope Scope) bool {
	return scope == PerType && (v.rules.OfferingKeys == nil || slices.Contains(v.rules.OfferingKeys, key))
}

// slotAllows reports whether the labels of one slot can meet two constraints on a key, each of which can be met.
func (v *overlaps) slotAllows(x, y *constraint, scope Scope) bool {
	switch {
	case v.differsWithinSlot(x.key, scope):
		return true
	case slices.Contains(v.rules.MultiValuedKeys, x.key):
		return x.admits(nil) && y.admits(nil) || x.allowsSomeValue() && y.allowsSomeValue()
	default:
		return x.and(y.requirements).satisfiable()
	}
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
	common := slices.Clone(v.pools[a])
	common.keep(v.pools[b])
	for _, x := range v.valid[a].constraints {
		for _, y := range v.valid[b].constraints {
			if x.key != y.key {
				continue
			}
			if !v.slotAllows(x, y, scope) {
				return Place{}, false
			}
			for p := range common.members() {
				if !v.poolAllows(p, x, y) {
					common.unset(p)
				}
			}
		}
	}
	return Place{}, !common.empty()
}
