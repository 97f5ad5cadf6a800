package automata

import "encoding/binary"

// minimal returns the smallest automaton with the language of d, whose states are all reachable.
func (d *dfa) minimal() *dfa {
	blockOf, blocks := d.equivalentStates()
	if blocks == 1 {
		return everything.mapped(false, d.accept[0])
	}

	// Number the blocks by their first state, which keeps the start at 0.
	ids := make([]int32, blocks)
	var kept []int32
	for state, block := range blockOf {
		if ids[block] == 0 {
			kept = append(kept, int32(state))
			ids[block] = int32(len(kept))
		}
	}
	target := func(state int32, class int) int32 { return ids[blockOf[d.step(state, class)]] - 1 }

	columns := make([]string, d.classes)
	classOfColumn := map[string]int{}
	for class := range columns {
		var column []byte
		for _, state := range kept {
			column = binary.AppendUvarint(column, uint64(target(state, class)))
		}
		columns[class] = string(column)
		classOfColumn[columns[class]] = class
	}
	letters, oldClasses := partition(d.starts, func(r rune) int { return classOfColumn[columns[d.classOf(r)]] })

	out := &dfa{alphabet: letters}
	for _, state := range kept {
		out.accept = append(out.accept, d.accept[state])
		for _, class := range oldClasses {
			out.next = append(out.next, target(state, class))
		}
	}
	return out
}

// equivalentStates is Hopcroft's algorithm. It returns each state's block and the number of blocks.
func (d *dfa) equivalentStates() ([]int32, int) {
	offsets, sources := d.reversed()
	p := newBlocks(len(d.accept))
	for state, accepting := range d.accept {
		if accepting {
			p.mark(int32(state))
		}
	}
	p.split()
	// A split gives the new number to the smaller half, so the blocks from 1 up are the work list.
	var splitter []int32
	for block := 1; block < len(p.spans); block++ {
		splitter = append(splitter[:0], p.states[p.spans[block].from:p.spans[block].to]...)
		for class := range d.classes {
			for _, state := range splitter {
				edge := int(state)*d.classes + class
				for _, source := range sources[offsets[edge]:offsets[edge+1]] {
					p.mark(source)
				}
			}
			p.split()
		}
	}
	return p.blockOf, len(p.spans)
}

// reversed lists the states that lead to a state by a class, at
// sources[offsets[i]:offsets[i+1]] for i = state*classes+class.
func (d *dfa) reversed() (offsets, sources []int32) {
	offsets, sources = make([]int32, len(d.next)+1), make([]int32, len(d.next))
	for edge, to := range d.next {
		offsets[int(to)*d.classes+edge%d.classes]++
	}
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	for edge, to := range d.next {
		i := int(to)*d.classes + edge%d.classes
		offsets[i]--
		sources[offsets[i]] = int32(edge / d.classes)
	}
	return offsets, sources
}

// blocks is a partition of states that can be refined in time linear in the states marked.
type blocks struct {
	states, index, blockOf []int32
	spans                  []span
	touched                []int32
}

// span locates a block in states; its marked states are those in [from, marked).
type span struct{ from, marked, to int32 }

func newBlocks(n int) *blocks {
	p := &blocks{blockOf: make([]int32, n), spans: []span{{to: int32(n)}}}
	for i := range int32(n) {
		p.states = append(p.states, i)
		p.index = append(p.index, i)
	}
	return p
}

// mark moves a state to the front of its block, among the marked ones.
func (p *blocks) mark(state int32) {
	s := &p.spans[p.blockOf[state]]
	if s.marked == s.from {
		p.touched = append(p.touched, p.blockOf[state])
	}
	other := p.states[s.marked]
	p.states[s.marked], p.states[p.index[state]] = state, other
	p.index[other], p.index[state] = p.index[state], s.marked
	s.marked++
}

// split parts the marked states of each block from the others, and clears the marks.
func (p *blocks) split() {
	for _, block := range p.touched {
		s := p.spans[block]
		small, large := span{s.from, s.from, s.marked}, span{s.marked, s.marked, s.to}
		if small.to-small.from > large.to-large.from {
			small, large = large, small
		}
		p.spans[block] = large
		if small.from == small.to {
			continue
		}
		for _, state := range p.states[small.from:small.to] {
			p.blockOf[state] = int32(len(p.spans))
		}
		p.spans = append(p.spans, small)
	}
	p.touched = p.touched[:0]
}
