package stock

import (
	"hash/maphash"
	"math/big"
	"slices"

	"github.com/crdsmith/crdsmith/overlay"
)

// switches says, by number, which departures are on.
type switches [customOfferingLabels + 1]bool

func allOn() switches { return switches{true, true, true, true, true, true, true} }

// model evaluates one input under any switches.
type model struct {
	*matcher
	overlays []*overlay.Overlay // the valid ones, in order of precedence
	seed     maphash.Seed
}

func newModel(in overlay.Input) *model {
	m := &model{matcher: newMatcher(in), seed: maphash.MakeSeed()}
	for _, r := range overlay.Evaluate(overlay.Input{Rules: in.Rules, Overlays: in.Overlays}).Results() {
		if r.State != overlay.Invalid {
			m.overlays = append(m.overlays, &in.Overlays[r.Index])
		}
	}
	return m
}

// outcome is what became of an overlay, with digests of what it matched and won.
type outcome struct {
	state         overlay.State
	matches, wins uint64
}

func (o outcome) sameAnswer(p outcome) bool { return o.state == p.state && o.wins == p.wins }

// claimant is an overlay and what it matches in each pool.
type claimant struct {
	*overlay.Overlay
	matched []*rows
}

func (m *model) run(on switches) []outcome {
	outcomes := make([]outcome, len(m.overlays))
	m.resolve(on,
		func(i int, state overlay.State, c claimant) {
			outcomes[i].state = state
			for p, r := range c.matched {
				outcomes[i].matches += m.digest(p, overlay.Slot{}, &r[overlay.PerOffering])
			}
		},
		func(i, pool int, slot overlay.Slot, won *big.Int) { outcomes[i].wins += m.digest(pool, slot, won) })
	return outcomes
}

func (m *model) digest(pool int, slot overlay.Slot, set *big.Int) uint64 {
	type entry struct {
		at   int
		word big.Word
		base uint64
	}
	base, sum := maphash.Comparable(m.seed, slot)+uint64(pool), uint64(0)
	for at, word := range set.Bits() {
		if word != 0 {
			sum += maphash.Comparable(m.seed, entry{at, word, base})
		}
	}
	return sum
}

// resolve takes the overlays in order, and reports each one's state and the slots it wins.
func (m *model) resolve(on switches, judged func(i int, state overlay.State, c claimant), wins func(i, pool int, slot overlay.Slot, won *big.Int)) {
	type poolSlot struct {
		pool int
		slot overlay.Slot
	}
	taken := map[poolSlot]*big.Int{}
	var peers []claimant // accepted at the current weight
	var won big.Int
	for i, o := range m.overlays {
		if !on[unsignedAdjustment] && isUnsigned(o) {
			judged(i, overlay.Invalid, claimant{})
			continue
		}
		if len(peers) > 0 && peers[0].Weight != o.Weight {
			peers = nil
		}
		c := claimant{o, m.match(o, on)}
		if c.conflicts(peers, on) {
			judged(i, overlay.Conflict, c)
			continue
		}
		judged(i, overlay.Accepted, c)
		peers = append(peers, c)
		for p, r := range c.matched {
			for _, s := range o.Settings {
				key := poolSlot{p, s.Slot}
				if taken[key] == nil {
					taken[key] = new(big.Int)
				}
				wins(i, p, s.Slot, won.AndNot(&r[s.Slot.Scope], taken[key]))
				taken[key].Or(taken[key], &won)
			}
		}
	}
}

func (c claimant) conflicts(peers []claimant, on switches) bool {
	clashes := make([][2]bool, len(peers)) // by scope
	for i, peer := range peers {
		for _, own := range c.Settings {
			clashes[i][own.Slot.Scope] = clashes[i][own.Slot.Scope] || slices.ContainsFunc(peer.Settings, func(s overlay.Setting) bool {
				return s.Slot == own.Slot && (s.Canonical != own.Canonical || !on[equalValues])
			})
		}
	}
	var open rows
	var both big.Int
	for p, own := range c.matched {
		if p > 0 && own == c.matched[p-1] && !slices.ContainsFunc(peers, func(q claimant) bool { return q.matched[p] != q.matched[p-1] }) {
			continue
		}
		for scope := range open {
			open[scope].Set(&own[scope])
		}
		for i, peer := range slices.Backward(peers) {
			theirs := peer.matched[p]
			for scope, clash := range clashes[i] {
				if clash && both.And(&open[scope], &theirs[scope]).Sign() != 0 {
					return true
				}
			}
			// For each type, Karpenter remembers only the last overlay that set any capacity.
			if !on[everyCapacityRival] && setsCapacity(peer.Overlay) {
				open[overlay.PerType].AndNot(&open[overlay.PerType], &theirs[overlay.PerType])
			}
		}
	}
	return false
}

// Position is one slot in one pool. Offering is -1 for a slot of the type.
type Position struct {
	Pool, Type string
	Offering   int
	Slot       overlay.Slot
}

// Answer is the whole outcome of an evaluation.
type Answer struct {
	// Ready has the valid overlays, and is false for those in conflict.
	Ready map[string]bool
	// Winners has the name of the overlay that wins each slot that is set.
	Winners map[Position]string
}

// Predict returns the model's answer with every departure on, or every one off.
// It is how tests hold the model to the engine and to Karpenter.
func Predict(in overlay.Input, departures bool) Answer {
	var on switches
	if departures {
		on = allOn()
	}
	m := newModel(in)
	answer := Answer{Ready: map[string]bool{}, Winners: map[Position]string{}}
	m.resolve(on,
		func(i int, state overlay.State, _ claimant) {
			if state != overlay.Invalid {
				answer.Ready[m.overlays[i].Name] = state == overlay.Accepted
			}
		},
		func(i, pool int, slot overlay.Slot, won *big.Int) {
			row := 0
			for t, typ := range m.pools[pool].Types {
				at := Position{Pool: m.pools[pool].Name, Type: typ.Name, Offering: -1, Slot: slot}
				if slot.Scope == overlay.PerType && won.Bit(t) == 1 {
					answer.Winners[at] = m.overlays[i].Name
				}
				for at.Offering = range typ.Offerings {
					if slot.Scope == overlay.PerOffering && won.Bit(row) == 1 {
						answer.Winners[at] = m.overlays[i].Name
					}
					row++
				}
			}
		})
	return answer
}
