package overlay

import (
	"slices"
	"sort"
	"strings"
)

// coverage is what each valid overlay matches in each pool. It lives for one evaluation.
type coverage struct {
	index   *index
	pools   []Pool
	members []*selection // by pool
	reaches [][]reach    // by valid overlay
}

// reach is one selection, and the pools in which an overlay matches it.
type reach struct {
	*selection
	pools bitset
}

func newCoverage(s *Snapshot, pools []Pool) *coverage {
	c := &coverage{index: s.index, pools: pools, reaches: make([][]reach, len(s.valid))}
	for p, pool := range pools {
		if repeatsTypes(pools, p) {
			c.members = append(c.members, c.members[p-1])
		} else {
			c.members = append(c.members, s.index.members(pool))
		}
		labels := s.rules.poolLabels(pool)
		for i, o := range s.valid {
			matched := o.matchAndKeep(s.index, labels)
			if matched == nil {
				continue
			}
			at := slices.IndexFunc(c.reaches[i], func(r reach) bool { return r.selection == matched })
			if at < 0 {
				at = len(c.reaches[i])
				c.reaches[i] = append(c.reaches[i], reach{matched, newBitset(len(pools))})
			}
			c.reaches[i][at].pools.set(p)
		}
	}
	return c
}

// narrow implements [meetings]. Testing two selections is cheap, so it rules nothing out.
func (c *coverage) narrow(bitset, int, Scope) {}

// meet implements [meetings].
func (c *coverage) meet(a, b int, scope Scope) (Place, bool) {
	for _, x := range c.reaches[a] {
		for _, y := range c.reaches[b] {
			xs, ys := x.selection[scope], y.selection[scope]
			shareAType := x.selection[PerType].intersects(y.selection[PerType])
			if !shareAType || !x.pools.intersects(y.pools) || !xs.intersects(ys) {
				continue
			}
			for p := range c.pools {
				if !x.pools.has(p) || !y.pools.has(p) {
					continue
				}
				if at := firstCommon(xs, ys, c.members[p][scope]); at >= 0 {
					return c.place(p, scope, at, xs, ys), true
				}
			}
		}
	}
	return Place{}, false
}

func (c *coverage) place(pool int, scope Scope, at int, xs, ys bitset) Place {
	if scope == PerType {
		return Place{Pool: c.pools[pool].Name, Type: c.index.types[at].Name}
	}
	t := sort.Search(len(c.index.types), func(t int) bool { return int(c.index.firstRow[t+1]) > at })
	typ := c.index.types[t]
	from, to := c.index.rows(t)
	// Take the least offering, so that a status does not change with the provider's order.
	least := typ.Offerings[at-from]
	for row := at + 1; row < to; row++ {
		other := typ.Offerings[row-from]
		if xs.has(row) && ys.has(row) && compareLabels(other, least) < 0 {
			least = other
		}
	}
	return Place{Pool: c.pools[pool].Name, Type: typ.Name, Offering: least}
}

// compareLabels is a total order that, unlike Labels.String, allocates nothing.
func compareLabels(a, b Labels) int {
	return slices.CompareFunc(a, b, func(x, y *Label) int {
		if x.Key != y.Key {
			return strings.Compare(x.Key, y.Key)
		}
		return slices.Compare(x.Values, y.Values)
	})
}

// count fills in what each overlay matches and wins.
func (c *coverage) count(valid []*compiled) {
	types := make([]bitset, len(valid))
	for i, o := range valid {
		types[i] = newBitset(len(c.index.types))
		o.result.Matched = &Counts{}
	}
	taken := map[Slot]bitset{}
	for p, members := range c.members {
		for _, slots := range taken {
			clear(slots)
		}
		for i, o := range valid {
			at := slices.IndexFunc(c.reaches[i], func(r reach) bool { return r.pools.has(p) })
			if at < 0 {
				continue
			}
			matched, result := c.reaches[i][at].selection, o.result
			offerings := matched[PerOffering].countIn(members[PerOffering])
			if offerings == 0 {
				continue
			}
			result.Matched.Pools++
			result.Matched.Offerings += offerings
			types[i].addCommon(matched[PerType], members[PerType])
			if result.State != Accepted {
				continue
			}
			for _, w := range o.wins {
				scope := w.Slot.Scope
				if w.Stacks {
					result.Wins += matched[scope].countIn(members[scope])
					continue
				}
				if taken[w.Slot] == nil {
					taken[w.Slot] = newBitset(c.index.size(scope))
				}
				result.Wins += taken[w.Slot].addCommon(matched[scope], members[scope])
			}
		}
	}
	for i, o := range valid {
		o.result.Matched.Types = c.distinctNames(types[i])
	}
}

// distinctNames counts a type once, even where pools have their own variants of it.
func (c *coverage) distinctNames(types bitset) int {
	n, last := 0, ""
	for t := range types.members() {
		if name := c.index.types[t].Name; n == 0 || name != last {
			n++
			last = name
		}
	}
	return n
}
