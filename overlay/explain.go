package overlay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Explanation says why one type in one pool has the winners it has.
type Explanation struct {
	// Offerings is parallel to [Type.Offerings].
	Offerings []OfferingExplanation
	// Slots has the [PerType] slots that a matching overlay sets.
	Slots []SlotExplanation
	// Invalid names the overlays that were not tried.
	Invalid []string
}

// OfferingExplanation says what each valid overlay made of one offering.
type OfferingExplanation struct {
	// Slots has the [PerOffering] slots that a matching overlay sets.
	Slots []SlotExplanation
	// Misses has the overlays that do not match, in order of precedence.
	Misses []Miss
}

// SlotExplanation lists the matching overlays that set one slot.
type SlotExplanation struct {
	Slot Slot
	// Winner is nil if all of them stack or were refused.
	Winner *Win
	// Stacked has the settings that apply after the winner, in order.
	Stacked []*Win
	Losers  []Loss
}

// Loss is a setting that matches but is not in force.
type Loss struct {
	Setting
	Overlay string
	// Why is a phrase such as "weight 1 is below the 10 of b".
	Why string
}

// Miss is the first requirement that keeps an overlay from matching.
type Miss struct {
	Overlay string
	// Position is the index of Requirement in the overlay's list.
	Position    int
	Requirement Requirement
	// Found has the values in view for the key. It is empty if the key is absent.
	Found []string
}

// Explain tries every overlay on one type in a pool. It ignores pool.Types.
func (s *Snapshot) Explain(pool Pool, typ *Type) Explanation {
	var e Explanation
	for _, r := range s.results {
		if r.State == Invalid {
			e.Invalid = append(e.Invalid, r.Name)
		}
	}
	labels := s.rules.poolLabels(pool)
	matchesType := map[*compiled]bool{}
	for _, offering := range typ.Offerings {
		var oe OfferingExplanation
		matches := map[*compiled]bool{}
		for _, o := range s.valid {
			if miss := s.firstMiss(o, labels, typ.Labels, offering); miss != nil {
				oe.Misses = append(oe.Misses, *miss)
			} else {
				matches[o] = true
				matchesType[o] = true
			}
		}
		oe.Slots = s.explainSlots(PerOffering, matches)
		e.Offerings = append(e.Offerings, oe)
	}
	e.Slots = s.explainSlots(PerType, matchesType)
	return e
}

// firstMiss adds the requirements one by one, since those on one key must hold for one value.
func (s *Snapshot) firstMiss(o *compiled, pool map[string]poolLabel, typ, offering Labels) *Miss {
	soFar := map[string][]Requirement{}
	for i, written := range o.Requirements {
		req := s.rules.normalize(written)
		soFar[req.Key] = append(soFar[req.Key], req)
		find := s.rules.finder(req.Key)
		p, t, of := pool[req.Key], find(typ), find(offering)
		c := newConstraint(req.Key, soFar[req.Key])
		if c.satisfiable() && c.holds(p, t, of) {
			continue
		}
		miss := &Miss{Overlay: o.Name, Position: i, Requirement: written}
		upper := intersect(p.stated, t)
		// Show the label to blame: the offering's, unless only the type's or the pool's fails.
		if of != nil && upper != nil && c.admits(of) {
			of = nil
		}
		if blamed := cmp.Or(of, upper, p.implied); blamed != nil {
			miss.Found = blamed.Values
		}
		return miss
	}
	return nil
}

func (s *Snapshot) explainSlots(scope Scope, matches map[*compiled]bool) []SlotExplanation {
	slots := map[Slot]SlotExplanation{}
	winners := map[Slot]*compiled{}
	for _, o := range s.valid {
		for _, w := range o.wins {
			if !matches[o] || w.Slot.Scope != scope {
				continue
			}
			slot := slots[w.Slot]
			slot.Slot = w.Slot
			switch accepted := o.result.State == Accepted; {
			case accepted && w.Stacks:
				slot.Stacked = append(slot.Stacked, w)
			case accepted && slot.Winner == nil:
				slot.Winner = w
				winners[w.Slot] = o
			default:
				why := whyLost(o, winners[w.Slot])
				slot.Losers = append(slot.Losers, Loss{Setting: w.Setting, Overlay: o.Name, Why: why})
			}
			slots[w.Slot] = slot
		}
	}
	return slices.SortedFunc(maps.Values(slots), func(a, b SlotExplanation) int { return a.Slot.compare(b.Slot) })
}

func whyLost(o, winner *compiled) string {
	switch {
	case o.result.State == Conflict:
		return "refused for its conflict with " + text.Abridge(o.result.Rivals, maxCauses)
	case o.Weight < winner.Weight:
		return fmt.Sprintf("weight %d is below the %d of %s", o.Weight, winner.Weight, winner.Name)
	default:
		return fmt.Sprintf("%s has the same weight and comes later in the alphabet", winner.Name)
	}
}
