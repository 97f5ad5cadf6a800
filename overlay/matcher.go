package overlay

import "slices"

// LiveLabels is the labels of a type or an offering, read where the provider
// keeps them. Its keys and values must be stable ones, not aliases.
type LiveLabels interface {
	// Label returns nil if the key is not mentioned.
	Label(key string) LiveLabel
}

// LiveLabel is a [Label] that is read in place.
type LiveLabel interface {
	// Len returns the number of values, or -1 for an open label.
	Len() int
	Has(value string) bool
	// Values is called only if Len is above 0, and Open only if it is -1.
	Values() []string
	Open() []Requirement
}

// Matcher names the same winners as a [View], but remembers nothing about
// types: it looks up the keys that overlays select on, in the labels of this
// moment. It serves one pool and one goroutine.
//
// It keeps a set of the overlays that are still in play, and each key takes some
// out. Suppose that a selects "family In [m5]", b "zone In [east]" and c
// "team In [ml]". In a pool with team=web, c is out from the start. For a type
// with family=c7 and zone=[west], a and b go too, and its offerings are never
// visited. For one with family=m5 and zone=[east, west], both stay, and each
// offering's own zone decides about b.
type Matcher struct {
	tables *keyTables
	keys   []poolKey
	// The overlays in play in the pool, for the current type, and for the current offering.
	inPool, inType, inOffering bitset
	// inSomeOffering has those that matched an offering of the current type.
	inSomeOffering bitset
	// offeringKeys are the keys that an overlay in play for the current type selects on.
	offeringKeys []*poolKey
	scratch      bitset

	latest    [2]resolved // by Scope
	claimants []claimant  // by the number of the slot
	contested bool
}

// poolKey is a key's table, with what the pool says about the key.
type poolKey struct {
	*keyTable
	stated *Label
	// byPool is who passes if only the pool mentions the key.
	byPool bitset
	// leftToOfferings says that neither the pool's labels nor the current type mention it.
	leftToOfferings bool
}

// resolved is the wins among a set of overlays. Neighbours in a catalog mostly match the same set.
type resolved struct {
	among bitset
	wins  []*Win
}

// claimant is the latest overlay to have set a slot.
type claimant struct {
	win    *Win
	weight int64
}

// Matcher returns the matcher for a pool, or nil if no overlay can apply in it. It ignores pool.Types.
func (s *Snapshot) Matcher(pool Pool) *Matcher {
	tables := s.byKey()
	n := len(tables.overlays)
	if n == 0 {
		return nil
	}
	m := &Matcher{tables: tables, inPool: newBitset(n), claimants: make([]claimant, tables.slotCount)}
	m.inPool.setRange(0, n)
	labels := s.rules.poolLabels(pool)
	for _, table := range tables.keys {
		label := labels[table.key]
		key := poolKey{keyTable: table, stated: label.stated, byPool: table.passing(label.implied)}
		if label.stated != nil {
			key.byPool = table.passing(label.stated)
			// A type with another value leaves the key absent, which some overlays allow.
			possible := slices.Clone(key.byPool)
			possible.add(table.absent)
			if !m.inPool.keep(possible) {
				return nil
			}
		}
		m.keys = append(m.keys, key)
	}
	for _, set := range []*bitset{
		&m.inType, &m.inOffering, &m.inSomeOffering, &m.scratch, &m.latest[PerOffering].among, &m.latest[PerType].among,
	} {
		*set = newBitset(n)
	}
	return m
}

// StartType moves on to a type, and reports whether any overlay may match it.
// If so, call [Matcher.Offering] for each of its offerings, and then [Matcher.Type].
func (m *Matcher) StartType(labels LiveLabels) bool {
	copy(m.inType, m.inPool)
	for i := range m.keys {
		key := &m.keys[i]
		if !key.selectors.intersects(m.inType) {
			continue
		}
		label := labels.Label(key.key)
		key.leftToOfferings = label == nil && key.stated == nil
		if !key.leftToOfferings && !m.inType.keep(m.passingType(key, label)) {
			return false
		}
	}
	m.offeringKeys = m.offeringKeys[:0]
	for i := range m.keys {
		if m.keys[i].selectors.intersects(m.inType) {
			m.offeringKeys = append(m.offeringKeys, &m.keys[i])
		}
	}
	clear(m.inSomeOffering)
	return true
}

// passingType returns who passes with the values that both the pool and the type allow.
func (m *Matcher) passingType(key *poolKey, label LiveLabel) bitset {
	switch {
	case key.stated == nil:
		return key.passingLive(label, m.scratch)
	case label == nil || slices.ContainsFunc(key.stated.Values, label.Has):
		return key.byPool
	default:
		return key.absent
	}
}

// Offering is [View.Offering] for an offering of the current type. The result holds until the next call.
func (m *Matcher) Offering(labels LiveLabels) []*Win {
	matching := m.inType
	if len(m.offeringKeys) > 0 {
		matching = m.inOffering
		copy(matching, m.inType)
	}
	for _, key := range m.offeringKeys {
		if label := labels.Label(key.key); label != nil {
			matching.keep(key.passingLive(label, m.scratch))
		} else if key.leftToOfferings {
			matching.keep(key.byPool)
		}
	}
	m.inSomeOffering.add(matching)
	return m.resolve(PerOffering, matching)
}

// Type is [View.Type] for the current type. The result holds until the next call.
func (m *Matcher) Type() []*Win { return m.resolve(PerType, m.inSomeOffering) }

// Contested reports whether two overlays of one weight have disagreed on a slot.
// The evaluation would have refused one of them, so the labels have changed
// since. It may miss two that a higher weight hides.
func (m *Matcher) Contested() bool { return m.contested }

func (m *Matcher) resolve(scope Scope, matching bitset) []*Win {
	latest := &m.latest[scope]
	if !slices.Equal(latest.among, matching) {
		copy(latest.among, matching)
		latest.wins = m.appendWins(latest.wins[:0], scope, matching)
	}
	return latest.wins
}

func (m *Matcher) appendWins(wins []*Win, scope Scope, matching bitset) []*Win {
	clear(m.claimants)
	copy(m.scratch, matching)
	m.scratch.keep(m.tables.setters[scope])
	winners := 0
	var lowestWinning int64
	for i := range m.scratch.members() {
		o := m.tables.overlays[i]
		if winners == m.tables.slotsIn[scope] && o.Weight < lowestWinning {
			break // every slot is won and none stacks, so the rest are hidden
		}
		for j, w := range o.wins {
			if w.Slot.Scope != scope {
				continue
			}
			earlier := &m.claimants[m.tables.slots[i][j]]
			if earlier.win != nil && earlier.weight == o.Weight && w.disagrees(&earlier.win.Setting) {
				m.contested = true
			}
			if w.Stacks {
				wins = append(wins, w)
			} else if earlier.win == nil {
				wins = slices.Insert(wins, winners, w)
				winners++
				lowestWinning = o.Weight
			}
			*earlier = claimant{w, o.Weight}
		}
	}
	return wins
}
