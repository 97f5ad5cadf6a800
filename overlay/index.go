package overlay

import (
	"maps"
	"slices"
	"strings"
)

// index numbers the types of all pools, and their offerings, so that what an
// overlay matches is a bitset that the pools share.
type index struct {
	types    []*Type // by name
	position map[*Type]int32
	firstRow []int32 // type t has the rows from firstRow[t] up to firstRow[t+1]
	columns  map[string]*column
}

// column holds one key's label for every type and offering, as numbers into
// labels. Number 0 means that the key is not mentioned.
type column struct {
	labels     []*Label
	ofType     []int32
	ofOffering []int32 // nil if no offering mentions the key
	hasGaps    bool    // for some offering, neither it nor its type mentions the key
}

func (c *column) empty() bool { return len(c.labels) == 1 }

// newIndex indexes the given keys of the pools' types. It takes over the work of
// a previous index, if there is one of the same types.
func newIndex(rules *Rules, pools []Pool, keys []string, previous *index) *index {
	ix := &index{columns: make(map[string]*column, len(keys))}
	var known map[string]*column
	if previous != nil && previous.holdsExactly(pools) {
		ix.types, ix.position, ix.firstRow = previous.types, previous.position, previous.firstRow
		known = previous.columns
	} else {
		ix.number(pools)
	}
	for _, key := range keys {
		ix.columns[key] = known[key]
		if ix.columns[key] == nil {
			ix.columns[key] = ix.newColumn(rules.finder(key))
		}
	}
	return ix
}

func (ix *index) holdsExactly(pools []Pool) bool {
	seen := newBitset(len(ix.types))
	for p, pool := range pools {
		if repeatsTypes(pools, p) {
			continue
		}
		for _, t := range pool.Types {
			at, ok := ix.position[t]
			if !ok {
				return false
			}
			seen.set(int(at))
		}
	}
	return seen.countIn(seen) == len(ix.types)
}

// repeatsTypes reports whether a pool has the same types as the one before it, as most have.
func repeatsTypes(pools []Pool, p int) bool {
	return p > 0 && slices.Equal(pools[p].Types, pools[p-1].Types)
}

func (ix *index) number(pools []Pool) {
	ix.position = map[*Type]int32{}
	for _, pool := range pools {
		for _, t := range pool.Types {
			ix.position[t] = 0
		}
	}
	ix.types = slices.Collect(maps.Keys(ix.position))
	slices.SortFunc(ix.types, func(a, b *Type) int { return strings.Compare(a.Name, b.Name) })
	ix.firstRow = make([]int32, len(ix.types)+1)
	for i, t := range ix.types {
		ix.position[t] = int32(i)
		ix.firstRow[i+1] = ix.firstRow[i] + int32(len(t.Offerings))
	}
}

func (ix *index) rows(t int) (from, to int) { return int(ix.firstRow[t]), int(ix.firstRow[t+1]) }

// size returns the number of slots that one effect has in the scope.
func (ix *index) size(scope Scope) int {
	if scope == PerType {
		return len(ix.types)
	}
	return int(ix.firstRow[len(ix.types)])
}

func (ix *index) newColumn(find func(Labels) *Label) *column {
	col := &column{labels: []*Label{nil}, ofType: make([]int32, len(ix.types))}
	numbers := map[*Label]int32{}
	number := func(l *Label) int32 {
		if l != nil && numbers[l] == 0 {
			numbers[l] = int32(len(col.labels))
			col.labels = append(col.labels, l)
		}
		return numbers[l]
	}
	for t, typ := range ix.types {
		col.ofType[t] = number(find(typ.Labels))
		for o, offering := range typ.Offerings {
			l := find(offering)
			if l == nil {
				col.hasGaps = col.hasGaps || col.ofType[t] == 0
				continue
			}
			if col.ofOffering == nil {
				col.ofOffering = make([]int32, ix.size(PerOffering))
			}
			col.ofOffering[int(ix.firstRow[t])+o] = number(l)
		}
	}
	return col
}

// selection is a set of offerings and of the types that have one of them,
// indexed by Scope.
type selection [2]bitset

func (ix *index) newSelection() *selection {
	return &selection{PerOffering: newBitset(ix.size(PerOffering)), PerType: newBitset(ix.size(PerType))}
}

func (ix *index) addType(s *selection, t int) {
	if from, to := ix.rows(t); from < to {
		s[PerType].set(t)
		s[PerOffering].setRange(from, to)
	}
}

// members returns the part of the index that a pool offers.
func (ix *index) members(pool Pool) *selection {
	s := ix.newSelection()
	for _, t := range pool.Types {
		ix.addType(s, int(ix.position[t]))
	}
	return s
}
