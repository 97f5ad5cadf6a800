package overlay

import (
	"slices"
	"strconv"
)

// compiled is a valid overlay, ready to be matched.
type compiled struct {
	*Overlay
	constraints []*constraint // one for each stable key
	wins        []*Win        // its settings, by slot
	result      *Result
}

func compile(rules *Rules, o *Overlay, position int, result *Result) *compiled {
	c := &compiled{Overlay: o, constraints: rules.constraints(o.Requirements), result: result}
	for _, con := range c.constraints {
		if !con.satisfiable() {
			result.Contradictions = append(result.Contradictions, con.key)
		}
	}
	for _, s := range sortedSettings(o) {
		c.wins = append(c.wins, &Win{Setting: s, Overlay: o.Name, Index: position})
	}
	return c
}

func (c *compiled) contradictory() bool { return len(c.result.Contradictions) > 0 }

// matcher finds what one overlay matches in one index.
type matcher struct {
	overlay *compiled
	index   *index
	// known holds earlier answers. Most pools say nothing about the keys that
	// the overlay looks up in the catalog, and so share one.
	known map[string]*selection
}

// match returns what the overlay matches under a pool's labels, whether or not
// the pool offers it, or nil. Only with remember does it write to the matcher.
func (m *matcher) match(pool map[string]poolLabel, remember bool) *selection {
	if m.overlay.contradictory() {
		return nil
	}
	var signature []byte
	for i, c := range m.overlay.constraints {
		col, label := m.index.columns[c.key], pool[c.key]
		switch {
		case col.empty():
			if !c.holds(label, nil, nil) {
				return nil
			}
		case label.stated != nil:
			signature = sign(signature, i, "="+label.stated.String())
		case label.implied != nil && col.hasGaps:
			signature = sign(signature, i, strconv.FormatBool(c.admits(label.implied)))
		}
	}
	s, ok := m.known[string(signature)]
	if !ok {
		s = m.scan(pool)
		if remember {
			m.known[string(signature)] = s
		}
	}
	return s
}

func sign(signature []byte, constraint int, fact string) []byte {
	return strconv.AppendQuote(strconv.AppendInt(signature, int64(constraint), 10), fact)
}

// scan tests each distinct label once, then walks the numbered columns.
func (m *matcher) scan(pool map[string]poolLabel) *selection {
	ix := m.index
	var tests []columnTest
	for _, c := range m.overlay.constraints {
		if col := ix.columns[c.key]; !col.empty() {
			tests = append(tests, newColumnTest(c, col, pool[c.key]))
		}
	}
	s, found := ix.newSelection(), false
	for t := range ix.types {
		if slices.ContainsFunc(tests, func(test columnTest) bool { return test.rejectsType(t) }) {
			continue
		}
		from, to := ix.rows(t)
		s[PerOffering].setRange(from, to)
		left := to - from
		for _, test := range tests {
			if test.ofOffering == nil {
				continue
			}
			for row := from; row < to; row++ {
				if test.rejectsOffering(t, row) && s[PerOffering].has(row) {
					s[PerOffering].unset(row)
					left--
				}
			}
		}
		if left > 0 {
			s[PerType].set(t)
			found = true
		}
	}
	if !found {
		return nil
	}
	return s
}

// columnTest is constraint.holds, tabulated for each label of a column.
type columnTest struct {
	*column
	asType     []bool // the verdict if a type has the label, and its offering none
	asOffering []bool
	poolStates bool
}

func newColumnTest(c *constraint, col *column, pool poolLabel) columnTest {
	test := columnTest{column: col, asType: make([]bool, len(col.labels)), poolStates: pool.stated != nil}
	for i, l := range col.labels {
		test.asType[i] = c.holds(pool, l, nil)
	}
	if col.ofOffering != nil {
		test.asOffering = make([]bool, len(col.labels))
		for i, l := range col.labels {
			test.asOffering[i] = c.admits(l)
		}
	}
	return test
}

func (c *columnTest) rejectsType(t int) bool {
	label := c.ofType[t]
	offeringsDecide := label == 0 && !c.poolStates && c.ofOffering != nil
	return !offeringsDecide && !c.asType[label]
}

func (c *columnTest) rejectsOffering(t, row int) bool {
	if label := c.ofOffering[row]; label != 0 {
		return !c.asOffering[label]
	}
	return !c.asType[c.ofType[t]]
}
