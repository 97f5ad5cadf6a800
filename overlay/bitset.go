package overlay

import (
	"iter"
	"math/bits"
)

// bitset is a set of small integers. Sets that are combined have the same length.
type bitset []uint64

func newBitset(n int) bitset { return make(bitset, (n+63)/64) }

func (b bitset) has(i int) bool { return b[i>>6]&(1<<(i&63)) != 0 }
func (b bitset) set(i int)      { b[i>>6] |= 1 << (i & 63) }
func (b bitset) unset(i int)    { b[i>>6] &^= 1 << (i & 63) }

func (b bitset) setRange(from, to int) {
	for from < to {
		n := min(to-from, 64-from&63)
		b[from>>6] |= ^uint64(0) >> (64 - n) << (from & 63)
		from += n
	}
}

func (b bitset) empty() bool { return !b.intersects(b) }

func (b bitset) intersects(c bitset) bool {
	for i, w := range b {
		if w&c[i] != 0 {
			return true
		}
	}
	return false
}

// countIn returns the size of the intersection.
func (b bitset) countIn(c bitset) int {
	n := 0
	for i, w := range b {
		n += bits.OnesCount64(w & c[i])
	}
	return n
}

// addCommon adds the members that x and y share, and returns how many were new.
func (b bitset) addCommon(x, y bitset) int {
	n := 0
	for i, w := range x {
		fresh := w & y[i] &^ b[i]
		b[i] |= fresh
		n += bits.OnesCount64(fresh)
	}
	return n
}

// add adds the members of c.
func (b bitset) add(c bitset) {
	for i, w := range c {
		b[i] |= w
	}
}

// remove removes the members of c.
func (b bitset) remove(c bitset) {
	for i, w := range c {
		b[i] &^= w
	}
}

// keep removes the members that c lacks, and reports whether any are left.
func (b bitset) keep(c bitset) bool {
	var left uint64
	for i, w := range c {
		b[i] &= w
		left |= b[i]
	}
	return left != 0
}

// members yields the members, least first.
func (b bitset) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range b {
			for ; w != 0; w &= w - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

// takeFrom adds the members of x, and yields those that were new.
func (b bitset) takeFrom(x bitset) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range x {
			fresh := w &^ b[i]
			b[i] |= fresh
			for ; fresh != 0; fresh &= fresh - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(fresh)) {
					return
				}
			}
		}
	}
}

// firstCommon returns the least member of all three sets, or -1.
func firstCommon(x, y, z bitset) int {
	for i, w := range x {
		if common := w & y[i] & z[i]; common != 0 {
			return i<<6 + bits.TrailingZeros64(common)
		}
	}
	return -1
}
