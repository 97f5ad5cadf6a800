package automata

import (
	"slices"
	"sync"
)

// walker finds paths of a wanted length through an automaton, over some of its letters.
type walker struct {
	*dfa
	usable []letter

	mu sync.Mutex
	// rows[k] is the set of states that accept after exactly k more letters. The sequence repeats
	// sooner or later; from then on period is set, and the last period rows stand for the rest.
	rows    []stateSet
	rowAt   map[stateSet]int
	period  int
	sources [][]int32 // for each state, those that lead to it
}

// stateSet has a bit for each state.
type stateSet string

func (s stateSet) has(state int32) bool { return s[state/8]&(1<<(state%8)) != 0 }

type lazyWalker struct {
	once sync.Once
	*walker
}

func (d *dfa) walker(set runeSet) *walker {
	lazy := &d.walkers[set]
	lazy.once.Do(func() {
		w := &walker{dfa: d, usable: d.letters(set), sources: make([][]int32, len(d.accept))}
		first := make([]byte, len(d.accept)/8+1)
		for state := range int32(len(d.accept)) {
			if d.accept[state] {
				first[state/8] |= 1 << (state % 8)
			}
			for _, l := range w.usable {
				to := d.step(state, l.class)
				if from := w.sources[to]; len(from) == 0 || from[len(from)-1] != state {
					w.sources[to] = append(from, state)
				}
			}
		}
		w.rows = []stateSet{stateSet(first)}
		w.rowAt = map[stateSet]int{stateSet(first): 0}
		lazy.walker = w
	})
	return lazy.walker
}

// row returns the states that accept after exactly k more letters. The result's period is 0 until
// k is in the part of the sequence that repeats.
func (w *walker) row(k int) (row stateSet, period int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.period == 0 && k >= len(w.rows) {
		last := w.rows[len(w.rows)-1]
		next := make([]byte, len(last))
		for state, sources := range w.sources {
			if last.has(int32(state)) {
				for _, source := range sources {
					next[source/8] |= 1 << (source % 8)
				}
			}
		}
		row := stateSet(next)
		if at, seen := w.rowAt[row]; seen {
			w.period = len(w.rows) - at
			break
		}
		w.rowAt[row] = len(w.rows)
		w.rows = append(w.rows, row)
	}
	if start := len(w.rows) - w.period; w.period > 0 && k >= start {
		return w.rows[start+(k-start)%w.period], w.period
	}
	return w.rows[k], 0
}

// distance returns the least k in [lo, hi] such that state accepts after exactly k more letters.
func (w *walker) distance(state int32, lo, hi int) (int, bool) {
	lo = max(lo, 0)
	repeated := 0
	// A path longer than the number of states has a loop, and so a shorter one that also does.
	for k := lo; k <= hi && k-lo <= len(w.accept); k++ {
		row, period := w.row(k)
		if row.has(state) {
			return k, true
		}
		if period > 0 {
			repeated++
			if repeated >= period {
				break
			}
		}
	}
	return 0, false
}

// chooser picks one of the letters that can come next, and the code point to write for it.
type chooser func(options []letter) (letter, rune)

func nicest(options []letter) (letter, rune) { return options[0], options[0].nice }

func lowest(options []letter) (letter, rune) {
	l := slices.MinFunc(options, func(a, b letter) int { return digitsFirst(a.low, 1) - digitsFirst(b.low, 1) })
	return l, l.low
}

func highest(options []letter) (letter, rune) {
	l := slices.MinFunc(options, func(a, b letter) int { return digitsFirst(a.high, -1) - digitsFirst(b.high, -1) })
	return l, l.high
}

// digitsFirst ranks digits in the given direction, and everything else alike after them.
func digitsFirst(r rune, direction int) int {
	if r < '0' || r > '9' {
		return 10
	}
	return direction * int(r-'0')
}

// finish appends exactly k letters that lead from state to acceptance, which must be possible.
func (w *walker) finish(word []rune, state int32, k int, choose chooser) string {
	var options []letter
	for ; k > 0; k-- {
		row, _ := w.row(k - 1)
		options = options[:0]
		for _, l := range w.usable {
			if row.has(w.step(state, l.class)) {
				options = append(options, l)
			}
		}
		l, r := choose(options)
		word = append(word, r)
		state = w.step(state, l.class)
	}
	return string(word)
}
