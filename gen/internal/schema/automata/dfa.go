package automata

import (
	"slices"
	"sync/atomic"

	"github.com/crdsmith/crdsmith/internal/memo"
)

// dfa is a complete deterministic automaton that starts in state 0.
type dfa struct {
	alphabet
	next   []int32 // next[state*classes+class]
	accept []bool

	opposite atomic.Pointer[dfa]
	walkers  [runeSets]lazyWalker
	products memo.Fallible[productKey, *dfa] // an API repeats a few patterns on many fields
}

var (
	nothing    = &dfa{alphabet: oneClass(), next: []int32{0}, accept: []bool{false}}
	everything = &dfa{alphabet: oneClass(), next: []int32{0}, accept: []bool{true}}
)

func (d *dfa) step(state int32, class int) int32 { return d.next[int(state)*d.classes+class] }

func (d *dfa) accepts(s string) bool {
	var state int32
	for _, r := range s {
		state = d.step(state, d.classOf(r))
	}
	return d.accept[state]
}

func (d *dfa) complement() *dfa {
	switch d {
	case nothing:
		return everything
	case everything:
		return nothing
	}
	if known := d.opposite.Load(); known != nil {
		return known
	}
	accept := slices.Clone(d.accept)
	for i := range accept {
		accept[i] = !accept[i]
	}
	d.opposite.CompareAndSwap(nil, &dfa{alphabet: d.alphabet, next: d.next, accept: accept})
	return d.opposite.Load()
}

// operator is a truth table: bit 2a+b holds the result for the operands a and b.
type operator uint8

const (
	opAnd   operator = 0b1000
	opOr    operator = 0b1110
	opMinus operator = 0b0100
	opXor   operator = 0b0110
)

func (op operator) apply(a, b bool) bool {
	if a {
		op >>= 2
	}
	if b {
		op >>= 1
	}
	return op&1 == 1
}

type productKey struct {
	other *dfa
	op    operator
}

// product returns the automaton that runs a and b side by side, and combines their answers by op.
func product(a, b *dfa, op operator) (*dfa, error) {
	switch {
	case len(a.accept) == 1:
		return b.mapped(op.apply(a.accept[0], false), op.apply(a.accept[0], true)), nil
	case len(b.accept) == 1:
		return a.mapped(op.apply(false, b.accept[0]), op.apply(true, b.accept[0])), nil
	case a == b:
		return a.mapped(op.apply(false, false), op.apply(true, true)), nil
	}
	return a.products.Get(productKey{b, op}, func() (*dfa, error) {
		letters, pairs := a.refine(b.alphabet)
		return explore(letters, [2]int32{},
			func(s [2]int32) bool { return op.apply(a.accept[s[0]], b.accept[s[1]]) },
			func(s [2]int32, class int) [2]int32 {
				return [2]int32{a.step(s[0], pairs[class][0]), b.step(s[1], pairs[class][1])}
			})
	})
}

// mapped returns the automaton that answers refused where d refuses and accepted where d accepts.
func (d *dfa) mapped(refused, accepted bool) *dfa {
	switch {
	case refused && accepted:
		return everything
	case accepted:
		return d
	case refused:
		return d.complement()
	}
	return nothing
}

// explore builds the minimal automaton of the states that step reaches from start.
func explore[S comparable](letters alphabet, start S, accept func(S) bool, step func(S, int) S) (*dfa, error) {
	d := &dfa{alphabet: letters}
	states, ids := []S{start}, map[S]int32{start: 0}
	for i := 0; i < len(states); i++ {
		d.accept = append(d.accept, accept(states[i]))
		for class := range letters.classes {
			to := step(states[i], class)
			id, seen := ids[to]
			if !seen {
				if len(states) == MaxStates {
					return nil, ErrTooLarge
				}
				id = int32(len(states))
				ids[to] = id
				states = append(states, to)
			}
			d.next = append(d.next, id)
		}
	}
	return d.minimal(), nil
}
