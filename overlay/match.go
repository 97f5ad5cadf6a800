package overlay

import (
	"slices"
	"strconv"
)

// compiled is a valid overlay, ready to be matched.
type compiled struct {
	*Overlay
	constraints []*constraint // one for each stable key, in the order of the keys
	wins        []*Win        // its settings, by slot
	result      *Result
	// selections holds what it matched in the snapshot's index, by what a pool says
	// about its keys. Most pools say nothing about them, and so share one entry.
	// Only the evaluation writes to it.
	selections map[string]*selection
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

func (o *compiled) contradictory() bool { return len(o.result.Contradictions) > 0 }

// winFor returns the overlay's setting for a slot that it is known to set.
func (o *compiled) winFor(slot Slot) *Win {
	at, _ := slices.BinarySearchFunc(o.wins, slot, func(w *Win, slot Slot) int { return w.Slot.compare(slot) })
	return o.wins[at]
}

// signature sums up what a pool says that bears on the overlay's matches in an
// index. possible is false if the overlay matches nothing in that pool.
func (o *compiled) signature(ix *index, pool map[string]poolLabel) (signature string, possible bool) {
	if o.contradictory() {
		return "", false
	}
	var facts []byte
	note := func(constraint int, fact string) {
		facts = strconv.AppendInt(facts, int64(constraint), 10)
		facts = strconv.AppendQuote(facts, fact)
	}
	for i, c := range o.constraints {
		col, label := ix.columns[c.key], pool[c.key]
		switch {
		case col.empty():
			if !c.holds(label, nil, nil) {
				return "", false
			}
		case label.stated != nil:
			note(i, "="+label.stated.String())
		case label.implied != nil && col.hasGaps:
			note(i, strconv.FormatBool(c.admits(label.implied)))
		}
	}
	return string(facts), true
}

// match returns what the overlay matches in an index under a pool's labels,
// whether or not the pool offers it, or nil. known holds earlier answers for that index.
func (o *compiled) match(ix *index, pool map[string]poolLabel, known map[string]*selection) *selection {
	signature, possible := o.signature(ix, pool)
	if !possible {
		return nil
	}
	if s, ok := known[signature]; ok {
		return s
	}
	return o.scan(ix, pool)
}

// matchAndKeep is match for the evaluation, which keeps the answers.
func (o *compiled) matchAndKeep(ix *index, pool map[string]poolLabel) *selection {
	signature, possible := o.signature(ix, pool)
	if !possible {
		return nil
	}
	if o.selections == nil {
		o.selections = map[string]*selection{}
	}
	if _, ok := o.selections[signature]; !ok {
		o.selections[signature] = o.scan(ix, pool)
	}
	return o.selections[signature]
}

// scan tests each distinct label once, then walks the numbered columns.
func (o *compiled) scan(ix *index, pool map[string]poolLabel) *selection {
	var tests []columnTest
	for _, c := range o.constraints {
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
