package stock

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/overlay"
)

// departure is one way in which crdsmith differs from Karpenter.
type departure struct {
	// number is the one in the documentation.
	number  int
	message string
	// undo rewrites the input so that the engine does as Karpenter, and reports whether that could change the answer.
	undo func(*Answer) bool
	// actsOn tells the overlays that the departure is about from those that only gain or lose a slot by it.
	actsOn func(o *overlay.Overlay, before, after outcome) bool
	// byItself reports whether an overlay brings the departure out on some catalog. It may be nil.
	byItself func(*overlay.Rules, *overlay.Overlay) bool
}

const (
	unsignedMessage = "stock Karpenter's CRD refuses an unsigned priceAdjustment"
	lastCapacity    = 2
)

// departures are those that can change an answer. What is admitted comes first, then what matches, then what conflicts.
var departures = []departure{{
	number: 11,
	message: "stock Karpenter does not stack, and lets one overlay win; " +
		"kubectl overlay flatten writes plain overlays for it",
	undo:     (*Answer).ignoreStacking,
	actsOn:   func(o *overlay.Overlay, _, _ outcome) bool { return stacks(o) },
	byItself: func(_ *overlay.Rules, o *overlay.Overlay) bool { return stacks(o) },
}, {
	number:   4,
	message:  unsignedMessage,
	undo:     (*Answer).refuseUnsigned,
	actsOn:   func(o *overlay.Overlay, _, _ outcome) bool { return isUnsigned(o) },
	byItself: func(_ *overlay.Rules, o *overlay.Overlay) bool { return isUnsigned(o) },
}, {
	number: 3,
	message: "its requirements on one key rule out an absent label, " +
		"yet stock Karpenter matches types that lack that key",
	undo:   (*Answer).matchAbsentLabels,
	actsOn: changesMatches,
	byItself: func(rules *overlay.Rules, o *overlay.Overlay) bool {
		return slices.ContainsFunc(ByKey(rules, o.Requirements), OnKey.Misread)
	},
}, {
	number: 5,
	message: "it selects on a key that only a pool's requirement defines, " +
		"which stock Karpenter does not see as a label",
	undo:   (*Answer).ignorePoolRequirements,
	actsOn: changesMatches,
}, {
	number:  6,
	message: "it matches offerings with a custom label that it does not name, which stock Karpenter skips",
	undo:    (*Answer).skipCustomOfferings,
	actsOn:  changesMatches,
}, {
	number: 1,
	message: "stock Karpenter treats equal values at one weight as a conflict, " +
		"which changes whether this overlay is Ready",
	undo:   (*Answer).tellEqualValuesApart,
	actsOn: changesState,
}, {
	number: lastCapacity,
	message: "stock Karpenter checks capacity only against the overlay just before, " +
		"which changes whether this overlay is Ready",
	undo:   (*Answer).checkOnlyTheLastCapacity,
	actsOn: changesState,
}}

// Numbers returns the numbers of the departures that [Compare] can report.
func Numbers() []int {
	var numbers []int
	for _, d := range departures {
		numbers = append(numbers, d.number)
	}
	return slices.Sorted(slices.Values(numbers))
}

func changesMatches(_ *overlay.Overlay, before, after outcome) bool {
	return before.matched != after.matched
}

func changesState(_ *overlay.Overlay, before, after outcome) bool { return before.state != after.state }

// Departure is one reason why stock Karpenter would treat an overlay differently.
type Departure struct {
	Number  int
	Overlay string
	Message string
}

// Compare takes an input and our engine's evaluation of it. It returns stock Karpenter's answer and, by overlay and
// number, the departures that change which overlays are Ready or who wins a slot. Without a catalog it reports those
// that some catalog would bring out.
func Compare(in overlay.Input, ours *overlay.Snapshot) (*Answer, []Departure) {
	a := newAnswer(in)
	a.snapshot = ours

	// Walk from our answer to Karpenter's, one departure at a time.
	var (
		undone []departure
		stages [][]outcome
	)
	for _, d := range departures {
		before := *a
		if !d.undo(a) {
			continue
		}
		if stages == nil {
			stages = append(stages, before.outcomes(in.Pools))
		}
		a.evaluate()
		undone = append(undone, d)
		stages = append(stages, a.outcomes(in.Pools))
	}

	var found []Departure
	for step, d := range undone {
		for _, i := range d.blame(in.Overlays, stages, step) {
			found = append(found, Departure{d.number, in.Overlays[i].Name, d.message})
		}
	}
	if in.NoCatalog {
		found = append(found, onSomeCatalog(in, ours.Results())...)
	}
	slices.SortFunc(found, func(a, b Departure) int {
		return cmp.Or(strings.Compare(a.Overlay, b.Overlay), cmp.Compare(a.Number, b.Number))
	})
	return a, slices.Compact(found)
}

// blame returns the positions of the overlays to name for the step from stages[step] to the next.
// A step counts only if it changes an overlay that ends up different.
func (d departure) blame(overlays []overlay.Overlay, stages [][]outcome, step int) []int {
	ours, before, after, theirs := stages[0], stages[step], stages[step+1], stages[len(stages)-1]
	var changed, actedOn, both []int
	for i := range overlays {
		isChanged := !before[i].sameAnswer(after[i]) && !ours[i].sameAnswer(theirs[i])
		isActedOn := before[i].state != overlay.Invalid && d.actsOn(&overlays[i], before[i], after[i])
		if isChanged {
			changed = append(changed, i)
		}
		if isActedOn {
			actedOn = append(actedOn, i)
		}
		if isChanged && isActedOn {
			both = append(both, i)
		}
	}
	switch {
	case len(changed) == 0 || len(both) > 0:
		return both
	case len(actedOn) > 0:
		return actedOn
	default:
		return changed
	}
}

// onSomeCatalog returns the departures that no evaluation without a catalog shows.
func onSomeCatalog(in overlay.Input, ours []overlay.Result) []Departure {
	var found []Departure
	last := ""
	for _, r := range ours {
		if r.State == overlay.Invalid {
			continue
		}
		o := &in.Overlays[r.Index]
		skipsARival := r.State == overlay.Conflict && isCapacity(r.Contest.Own) && !slices.Contains(r.Rivals, last)
		for _, d := range departures {
			if d.number == lastCapacity && skipsARival || d.byItself != nil && d.byItself(&in.Rules, o) {
				found = append(found, Departure{d.number, r.Name, d.message})
			}
		}
		if r.State == overlay.Accepted && slices.ContainsFunc(o.Settings, isCapacity) {
			last = r.Name
		}
	}
	return found
}

// outcome is what became of an overlay.
type outcome struct {
	state   overlay.State
	matched overlay.Counts
	// wins is a digest of the slots where its value is in force.
	wins uint64
}

func (o outcome) sameAnswer(p outcome) bool { return o.state == p.state && o.wins == p.wins }

var digestSeed = maphash.MakeSeed()

// outcomes returns what became of each overlay, by its position in the input.
func (a *Answer) outcomes(pools []overlay.Pool) []outcome {
	outcomes := make([]outcome, len(a.in.Overlays))
	for _, r := range a.Results() {
		outcomes[r.Index].state = r.State
		if r.Matched != nil {
			outcomes[r.Index].matched = *r.Matched
		}
	}
	type place struct {
		pool, typ, offering int
		resource            string
		// stackHeight tells an overlay that applies alone from one that shares the slot.
		stackHeight int
	}
	for p, pool := range pools {
		view := a.View(pool)
		for t, typ := range pool.Types {
			for _, win := range view.Type(t) {
				outcomes[win.Index].wins += maphash.Comparable(digestSeed, place{p, t, -1, win.Slot.Key, 1})
			}
			for o := range typ.Offerings {
				wins := view.Offering(t, o)
				for _, win := range wins {
					outcomes[win.Index].wins += maphash.Comparable(digestSeed, place{p, t, o, "", len(wins)})
				}
			}
		}
	}
	return outcomes
}
