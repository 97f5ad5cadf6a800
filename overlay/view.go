package overlay

// View holds the winners for the types of one pool. It is computed on demand
// and the snapshot does not keep it, so memory does not grow with pools × types.
type View struct {
	index    *index
	position []int32 // in the index, of each of the pool's types
	tables   [2]table
}

// fewTypes is the size up to which indexing a pool's types afresh is cheaper
// than resolving the whole catalog.
const fewTypes = 4

// View resolves the accepted overlays for pool.Types. Neither the pool nor its
// types need have been evaluated: the same overlays apply to newcomers.
func (s *Snapshot) View(pool Pool) *View {
	v := &View{index: s.index, position: make([]int32, len(pool.Types))}
	if len(pool.Types) <= fewTypes || !v.locate(pool.Types) {
		v.index = newIndex(&s.rules, []Pool{pool}, s.keys, nil)
		v.locate(pool.Types)
	}
	labels := s.rules.poolLabels(pool)
	var claims [2][]claim
	for _, o := range s.accepted {
		known := o.selections
		if v.index != s.index {
			known = nil
		}
		if matched := o.match(v.index, labels, known); matched != nil {
			for _, w := range o.wins {
				claims[w.Slot.Scope] = append(claims[w.Slot.Scope], claim{w, matched[w.Slot.Scope]})
			}
		}
	}
	for _, scope := range []Scope{PerOffering, PerType} {
		v.tables[scope] = newTable(v.index.size(scope), claims[scope])
	}
	return v
}

func (v *View) locate(types []*Type) bool {
	for i, t := range types {
		at, ok := v.index.position[t]
		if !ok {
			return false
		}
		v.position[i] = at
	}
	return true
}

// Offering returns the winner of each [PerOffering] slot that is set for
// pool.Types[t].Offerings[o], and then the stacked settings, in the order in
// which they apply. The caller must not change the result.
func (v *View) Offering(t, o int) []*Win {
	return v.tables[PerOffering].at(int(v.index.firstRow[v.position[t]]) + o)
}

// Type is [View.Offering] for the [PerType] slots of pool.Types[t].
func (v *View) Type(t int) []*Win {
	return v.tables[PerType].at(int(v.position[t]))
}

// claim is a setting and the rows that its overlay matches.
type claim struct {
	win  *Win
	rows bitset
}

// table lists the wins of each row, back to back.
type table struct {
	end  []int32
	wins []*Win
}

// newTable gives each slot of each row to the first claim on it, and then adds the claims that stack.
func newTable(rows int, claims []claim) table {
	if len(claims) == 0 {
		return table{}
	}
	t := table{end: make([]int32, rows+1)}
	award := func(to func(row int, w *Win)) {
		taken := map[Slot]bitset{}
		for _, c := range claims {
			if c.win.Stacks {
				continue
			}
			if taken[c.win.Slot] == nil {
				taken[c.win.Slot] = newBitset(rows)
			}
			for row := range taken[c.win.Slot].takeFrom(c.rows) {
				to(row, c.win)
			}
		}
		for _, c := range claims {
			if !c.win.Stacks {
				continue
			}
			for row := range c.rows.members() {
				to(row, c.win)
			}
		}
	}
	// A counting sort: end[row] is first the row's start, and moves on as the row fills.
	award(func(row int, _ *Win) { t.end[row+1]++ })
	for row := range rows {
		t.end[row+1] += t.end[row]
	}
	t.wins = make([]*Win, t.end[rows])
	award(func(row int, w *Win) {
		t.wins[t.end[row]] = w
		t.end[row]++
	})
	return t
}

func (t table) at(row int) []*Win {
	if t.end == nil {
		return nil
	}
	from, to := int32(0), t.end[row]
	if row > 0 {
		from = t.end[row-1]
	}
	return t.wins[from:to:to]
}
