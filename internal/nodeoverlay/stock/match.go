package stock

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
)

// rows is a set of a pool's offerings and a set of its types, indexed by overlay.Scope.
type rows [2]big.Int

// values is what one side says about a key: nil for nothing, empty for "absent".
type values []string

func (v values) narrow(w values) values {
	switch {
	case v == nil:
		return w
	case w == nil:
		return v
	default:
		return slices.DeleteFunc(slices.Clone(v), func(s string) bool { return !slices.Contains(w, s) })
	}
}

// keyTest is an overlay's requirements on one key.
type keyTest struct {
	key          string
	requirements []overlay.Requirement
	// absent and stockAbsent say whether a missing key passes, for us and for Karpenter.
	absent, stockAbsent bool
}

func newSelector(rules *overlay.Rules, o *overlay.Overlay) []keyTest {
	var tests []keyTest
	for _, r := range o.Requirements {
		key := rules.StableKey(r.Key)
		at := slices.IndexFunc(tests, func(k keyTest) bool { return k.key == key })
		if at < 0 {
			at, tests = len(tests), append(tests, keyTest{key: key, absent: true})
		}
		tests[at].requirements = append(tests[at].requirements, r)
		tests[at].absent = tests[at].absent && (r.Operator == overlay.NotIn || r.Operator == overlay.DoesNotExist)
	}
	for i := range tests {
		tests[i].stockAbsent = tests[i].mergesToNegative()
	}
	return tests
}

// mergesToNegative reports whether Karpenter, which merges a key's requirements
// into one, is left with a NotIn or a DoesNotExist.
func (k *keyTest) mergesToNegative() bool {
	negative, least := false, int64(math.MinInt64)
	for _, r := range k.requirements {
		switch r.Operator {
		case overlay.In:
			return !slices.ContainsFunc(r.Values, k.allows)
		case overlay.NotIn:
			// The merge drops an excluded value that a comparison rules out anyway.
			negative = negative || slices.ContainsFunc(r.Values, k.withinBounds)
		case overlay.Gt, overlay.Gte:
			n, _ := strconv.ParseInt(r.Values[0], 10, 64) // the overlay is valid
			if r.Operator == overlay.Gt && n < math.MaxInt64 {
				n++
			}
			least = max(least, n)
		default:
		}
	}
	return negative || !k.allows(strconv.FormatInt(least, 10))
}

func (k *keyTest) withinBounds(value string) bool {
	return !slices.ContainsFunc(k.requirements, func(r overlay.Requirement) bool { return r.Operator != overlay.NotIn && !r.Allows(value) })
}

func (k *keyTest) allows(value string) bool {
	for _, r := range k.requirements {
		if !r.Allows(value) {
			return false
		}
	}
	return true
}

// keyView is a keyTest in one pool, under some switches.
type keyView struct {
	*keyTest
	absentPasses    bool
	stated, implied values
}

func (k keyView) passes(v values) bool {
	if len(v) == 0 {
		return k.absentPasses
	}
	return slices.ContainsFunc(v, k.allows)
}

// matcher walks the catalog, and keeps its answers: pools and switches rarely change them.
type matcher struct {
	rules   overlay.Rules
	pools   []overlay.Pool
	listing []int        // for each pool, the first pool with the same types
	custom  [][][]string // by listing and offering, its custom keys; cut off after the last
	columns map[columnKey]*column
	known   map[matchKey]*rows
}

type columnKey struct {
	listing int
	key     string
}

// column has one key's values for each type and offering of a listing.
type column struct {
	ofType, ofOffering []values
	hasGaps            bool
}

type matchKey struct {
	overlay *overlay.Overlay
	listing int
	facts   string
}

func newMatcher(in overlay.Input) *matcher {
	m := &matcher{rules: in.Rules, pools: in.Pools, columns: map[columnKey]*column{}, known: map[matchKey]*rows{}}
	wellKnown := karpenterrules.WellKnownLabels()
	for p, pool := range in.Pools {
		first := slices.IndexFunc(in.Pools, func(q overlay.Pool) bool { return slices.Equal(q.Types, pool.Types) })
		m.listing, m.custom = append(m.listing, first), append(m.custom, nil)
		if first != p {
			continue
		}
		row := 0
		for _, t := range pool.Types {
			for _, offering := range t.Offerings {
				for _, l := range offering {
					if key := m.rules.StableKey(l.Key); len(l.Values) > 0 && !slices.Contains(wellKnown, key) && !isProviderLabel(key) {
						m.custom[p] = append(m.custom[p], make([][]string, row+1-len(m.custom[p]))...)
						m.custom[p][row] = append(m.custom[p][row], key)
					}
				}
				row++
			}
		}
	}
	return m
}

// isProviderLabel recognises the keys that providers register as well known. A
// catalog does not list them, but they are under karpenter.* or topology.*.
func isProviderLabel(key string) bool {
	return strings.Contains(key, "/") && (strings.HasPrefix(key, "karpenter.") || strings.HasPrefix(key, "topology."))
}

func (m *matcher) column(listing int, key string) *column {
	if col := m.columns[columnKey{listing, key}]; col != nil {
		return col
	}
	find := func(labels overlay.Labels) (found values) {
		for _, l := range labels {
			if m.rules.StableKey(l.Key) == key {
				found = found.narrow(append(values{}, l.Values...))
			}
		}
		return found
	}
	col := &column{}
	for _, t := range m.pools[listing].Types {
		ofType := find(t.Labels)
		col.ofType = append(col.ofType, ofType)
		for _, offering := range t.Offerings {
			ofOffering := find(offering)
			col.ofOffering = append(col.ofOffering, ofOffering)
			col.hasGaps = col.hasGaps || ofType == nil && ofOffering == nil
		}
	}
	m.columns[columnKey{listing, key}] = col
	return col
}

// match returns what an overlay matches in each pool.
func (m *matcher) match(o *overlay.Overlay, on switches) []*rows {
	tests := newSelector(&m.rules, o)
	matched := make([]*rows, len(m.pools))
	for p, listing := range m.listing {
		skipCustom := !on[customOfferingLabels] && len(m.custom[listing]) > 0
		views, facts := make([]keyView, len(tests)), fmt.Append(nil, skipCustom)
		for i := range tests {
			views[i] = m.view(&tests[i], p, on)
			facts = fmt.Appendf(facts, "%t %#v %t", views[i].absentPasses, views[i].stated, views[i].passes(views[i].implied))
		}
		key := matchKey{o, listing, string(facts)}
		if m.known[key] == nil {
			m.known[key] = m.scan(listing, views, skipCustom)
		}
		matched[p] = m.known[key]
	}
	return matched
}

func (m *matcher) view(k *keyTest, p int, on switches) keyView {
	pool := m.pools[p]
	v := keyView{keyTest: k, absentPasses: k.absent || !on[contradictions] && k.stockAbsent}
	if k.key == m.rules.PoolLabel {
		v.stated = values{pool.Name}
	}
	for key, value := range pool.Labels {
		if m.rules.StableKey(key) == k.key {
			v.stated = v.stated.narrow(values{value})
		}
	}
	if on[impliedLabels] && m.column(m.listing[p], k.key).hasGaps {
		for _, r := range pool.Requirements {
			if r.Operator == overlay.In && len(r.Values) == 1 && m.rules.StableKey(r.Key) == k.key {
				v.implied = v.implied.narrow(r.Values)
			}
		}
	}
	return v
}

func (m *matcher) scan(listing int, views []keyView, skipCustom bool) *rows {
	columns := make([]*column, len(views))
	for i, v := range views {
		columns[i] = m.column(listing, v.key)
	}
	unnamed := func(key string) bool {
		return !slices.ContainsFunc(views, func(v keyView) bool { return v.key == key })
	}
	var words [2][]big.Word
	add := func(scope overlay.Scope, i int) {
		words[scope] = append(words[scope], make([]big.Word, i/bits.UintSize+1-len(words[scope]))...)
		words[scope][i/bits.UintSize] |= 1 << (i % bits.UintSize)
	}
	uppers, end := make([]values, len(views)), 0
types:
	for t, typ := range m.pools[listing].Types {
		end += len(typ.Offerings)
		for i, v := range views {
			if uppers[i] = v.stated.narrow(columns[i].ofType[t]); uppers[i] != nil && !v.passes(uppers[i]) {
				continue types
			}
		}
	offerings:
		for row := end - len(typ.Offerings); row < end; row++ {
			if skipCustom && row < len(m.custom[listing]) && slices.ContainsFunc(m.custom[listing][row], unnamed) {
				continue
			}
			for i, v := range views {
				own := columns[i].ofOffering[row]
				if own != nil && !v.passes(own) || own == nil && uppers[i] == nil && !v.passes(v.implied) {
					continue offerings
				}
			}
			add(overlay.PerOffering, row)
			add(overlay.PerType, t)
		}
	}
	r := &rows{}
	for scope := range r {
		r[scope].SetBits(words[scope])
	}
	return r
}
