package overlay

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Input is everything that an evaluation depends on. The order of its lists plays no part.
type Input struct {
	Rules    Rules
	Overlays []Overlay
	Pools    []Pool
	// NoCatalog says that the pools' types are unknown. Two overlays then share
	// a slot if one set of labels could meet the requirements of both, in one of
	// the pools if there are any. Nothing is counted.
	NoCatalog bool
	// Previous is an earlier snapshot under the same Rules. Its index is used
	// again if the pools still hold the same types.
	Previous *Snapshot
}

// Snapshot is the immutable outcome of one evaluation.
type Snapshot struct {
	rules    Rules
	results  []Result
	valid    []*compiled // in order of precedence
	accepted []*compiled // likewise
	keys     []string    // that valid overlays select on
	pools    []Pool      // by name
	index    *index
	// byKey is built for the first [Matcher].
	byKey func() *keyTables
}

// Evaluate judges every overlay.
func Evaluate(in Input) *Snapshot {
	s := &Snapshot{rules: in.Rules}
	s.byKey = sync.OnceValue(func() *keyTables { return newKeyTables(s.accepted) })
	s.compile(in.Overlays)

	if in.NoCatalog {
		s.index = newIndex(&s.rules, nil, s.keys, nil)
		s.accept(newOverlaps(s, in.Pools))
		return s
	}
	s.pools = slices.Clone(in.Pools)
	slices.SortFunc(s.pools, func(a, b Pool) int { return strings.Compare(a.Name, b.Name) })
	var previous *index
	if in.Previous != nil {
		previous = in.Previous.index
	}
	s.index = newIndex(&s.rules, s.pools, s.keys, previous)
	covered := newCoverage(s, s.pools)
	s.accept(covered)
	covered.count(s.valid)
	return s
}

// compile orders the overlays, and sets the invalid ones aside.
func (s *Snapshot) compile(overlays []Overlay) {
	order := make([]int, len(overlays))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &overlays[i], &overlays[j]
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(b.Name, a.Name))
	})
	keys := sets.New[string]()
	s.results = make([]Result, len(overlays))
	for rank, i := range order {
		o, result := &overlays[i], &s.results[rank]
		*result = Result{Name: o.Name, Index: i}
		result.Err = s.rules.validate(o)
		if result.Err != nil {
			result.State = Invalid
			continue
		}
		c := compile(&s.rules, o, i, result)
		for _, con := range c.constraints {
			keys.Insert(con.key)
		}
		s.valid = append(s.valid, c)
	}
	s.keys = sets.List(keys)
}

// Results returns what became of each overlay, in order of precedence. The
// caller must not change it.
func (s *Snapshot) Results() []Result { return s.results }

// Pool returns a pool as it was evaluated. The caller must not change it.
func (s *Snapshot) Pool(name string) (Pool, bool) {
	byName := func(p Pool, name string) int { return strings.Compare(p.Name, name) }
	at, ok := slices.BinarySearchFunc(s.pools, name, byName)
	if !ok {
		return Pool{}, false
	}
	return s.pools[at], true
}
