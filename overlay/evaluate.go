package overlay

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Input is everything that an evaluation depends on. The order of its lists plays no part.
type Input struct {
	Rules    Rules
	Overlays []Overlay
	Pools    []Pool
	// NoCatalog says that the pools' types are unknown. Two overlays then share
	// a slot if one set of labels could meet the requirements of both, and
	// nothing is counted.
	NoCatalog bool
	// Previous is an earlier snapshot under the same Rules. Its index is used
	// again if the pools still hold the same types.
	Previous *Snapshot
}

// Snapshot is the immutable outcome of one evaluation.
type Snapshot struct {
	rules    Rules
	results  []Result
	valid    []*matcher // in order of precedence
	accepted []*matcher // likewise
	keys     []string   // that valid overlays select on
	pools    []Pool     // by name
	index    *index
}

// Evaluate judges every overlay.
func Evaluate(in Input) *Snapshot {
	s := &Snapshot{rules: in.Rules}
	s.compile(in.Overlays)

	if !in.NoCatalog {
		s.pools = slices.SortedFunc(slices.Values(in.Pools), func(a, b Pool) int { return strings.Compare(a.Name, b.Name) })
	}
	var previous *index
	if in.Previous != nil {
		previous = in.Previous.index
	}
	s.index = newIndex(&s.rules, s.pools, s.keys, previous)
	for _, m := range s.valid {
		m.index = s.index
	}

	if in.NoCatalog {
		s.accept(func(a, b int, _ Slot) (Place, bool) {
			return Place{}, overlap(s.valid[a].overlay, s.valid[b].overlay)
		})
		return s
	}
	cov := newCoverage(s, s.pools)
	s.accept(cov.contested)
	cov.count(s.valid)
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
		if result.Err = s.rules.validate(o); result.Err != nil {
			result.State = Invalid
			continue
		}
		c := compile(&s.rules, o, i, result)
		for _, con := range c.constraints {
			keys.Insert(con.key)
		}
		s.valid = append(s.valid, &matcher{overlay: c, known: map[string]*selection{}})
	}
	s.keys = sets.List(keys)
}

// accept takes the valid overlays in order. contested tells whether two of
// them, by position, both reach some instance of a slot.
func (s *Snapshot) accept(contested func(a, b int, slot Slot) (Place, bool)) {
	type claim struct {
		by  int
		win *Win
	}
	claims := map[Slot][]claim{} // of the accepted overlays of the current weight
	for i, m := range s.valid {
		o := m.overlay
		if i > 0 && s.valid[i-1].overlay.Weight != o.Weight {
			clear(claims)
		}
		var contest *Contest
		var rivals []string
		for _, own := range o.wins {
			for _, rival := range claims[own.Slot] {
				if rival.win.Canonical == own.Canonical {
					continue
				}
				place, ok := contested(i, rival.by, own.Slot)
				if !ok {
					continue
				}
				rivals = append(rivals, rival.win.Overlay)
				if contest == nil {
					contest = &Contest{Place: place, Own: own.Setting, Rival: rival.win.Overlay, Theirs: rival.win.Setting}
				}
			}
		}
		if contest != nil {
			slices.Sort(rivals)
			o.result.State, o.result.Contest, o.result.Rivals = Conflict, contest, slices.Compact(rivals)
			continue
		}
		s.accepted = append(s.accepted, m)
		for _, own := range o.wins {
			claims[own.Slot] = append(claims[own.Slot], claim{i, own})
		}
	}
}

// overlap reports whether one set of labels could meet the requirements of both.
func overlap(a, b *compiled) bool {
	if a.contradictory() || b.contradictory() {
		return false
	}
	for _, x := range a.constraints {
		for _, y := range b.constraints {
			if x.key == y.key && !x.and(y.requirements).satisfiable() {
				return false
			}
		}
	}
	return true
}

// Results returns what became of each overlay, in order of precedence. The
// caller must not change it.
func (s *Snapshot) Results() []Result { return s.results }

// Types returns the distinct types that were evaluated, by name. The caller
// must not change it.
func (s *Snapshot) Types() []*Type { return s.index.types }

// Pool returns a pool as it was evaluated. The caller must not change it.
func (s *Snapshot) Pool(name string) (Pool, bool) {
	at, ok := slices.BinarySearchFunc(s.pools, name, func(p Pool, name string) int { return strings.Compare(p.Name, name) })
	if !ok {
		return Pool{}, false
	}
	return s.pools[at], true
}
