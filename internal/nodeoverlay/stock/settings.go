package stock

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/overlay"
)

// valid yields the overlays that are not known to be invalid, to be rewritten in place.
func (a *Answer) valid(yield func(*overlay.Overlay) bool) {
	for i := range a.in.Overlays {
		if o := &a.in.Overlays[i]; o.Err == nil && !yield(o) {
			return
		}
	}
}

// editSettings changes a copy of an overlay's settings.
func editSettings(o *overlay.Overlay, edit func(*overlay.Setting)) {
	o.Settings = slices.Clone(o.Settings)
	for i := range o.Settings {
		edit(&o.Settings[i])
	}
}

func stacks(o *overlay.Overlay) bool {
	return slices.ContainsFunc(o.Settings, func(s overlay.Setting) bool { return s.Stacks })
}

func (a *Answer) ignoreStacking() (changed bool) {
	for o := range a.valid {
		changed = changed || stacks(o)
		editSettings(o, func(s *overlay.Setting) { s.Stacks, s.Form = false, "" })
	}
	return changed
}

func isUnsigned(o *overlay.Overlay) bool {
	return slices.ContainsFunc(o.Settings, func(s overlay.Setting) bool {
		change, err := v1alpha1.ParsePriceAdjustment(s.Text)
		return s.Field == "priceAdjustment" && err == nil && change.Op == v1alpha1.PriceSet
	})
}

func (a *Answer) refuseUnsigned() (changed bool) {
	for o := range a.valid {
		if isUnsigned(o) {
			o.Err = errors.New(unsignedMessage)
			changed = true
		}
	}
	return changed
}

// claim is a value that an overlay of some weight gives to a slot.
type claim struct {
	weight int64
	slot   overlay.Slot
	value  string
}

// tellEqualValuesApart makes any two overlays that set one slot conflict.
func (a *Answer) tellEqualValuesApart() (changed bool) {
	seen := sets.New[claim]()
	for o := range a.valid {
		editSettings(o, func(s *overlay.Setting) {
			c := claim{o.Weight, s.Slot, s.Canonical}
			changed = changed || seen.Has(c)
			seen.Insert(c)
			s.Canonical = o.Name
		})
	}
	return changed
}

func isCapacity(s overlay.Setting) bool { return s.Slot.Scope == overlay.PerType }

func isPrice(s overlay.Setting) bool { return !isCapacity(s) }

// setCapacityValue sets what the engine compares an overlay's capacity by. Equal values never conflict.
func setCapacityValue(o *overlay.Overlay, value string) {
	editSettings(o, func(s *overlay.Setting) {
		if isCapacity(*s) {
			s.Canonical = value
		}
	})
}

// checkOnlyTheLastCapacity follows Karpenter, which remembers for each type only the last overlay that set any
// capacity. All capacity is first made equal, so that none conflicts. Then the overlays are taken in order, and each
// that Karpenter would refuse is given values of its own, for which the engine refuses it too.
func (a *Answer) checkOnlyTheLastCapacity() (changed bool) {
	contested := a.weightsThatShareAResource()
	if a.in.NoCatalog || len(contested) == 0 {
		return false
	}
	for o := range a.valid {
		setCapacityValue(o, "")
	}
	groups := a.typeGroups(contested)
	for done := false; !done; {
		a.evaluate()
		done = a.refuseCapacity(groups)
	}
	return true
}

func (a *Answer) weightsThatShareAResource() sets.Set[int64] {
	seen, weights := sets.New[claim](), sets.New[int64]()
	for o := range a.valid {
		for _, s := range o.Settings {
			c := claim{weight: o.Weight, slot: s.Slot}
			if isCapacity(s) && seen.Has(c) {
				weights.Insert(o.Weight)
			}
			seen.Insert(c)
		}
	}
	return weights
}

// typeGroups numbers the groups of types, in any pool, that the same capacity overlays of the given weights match.
// It returns the groups that each overlay matches, by the overlay's position.
func (a *Answer) typeGroups(weights sets.Set[int64]) map[int][]int {
	// With a slot of its own, an overlay wins wherever it matches.
	in := a.in
	in.Overlays = slices.Clone(in.Overlays)
	for i, o := range in.Overlays {
		in.Overlays[i].Settings = nil
		if weights.Has(o.Weight) && slices.ContainsFunc(o.Settings, isCapacity) {
			own := overlay.Slot{Effect: "match", Key: o.Name, Scope: overlay.PerType}
			in.Overlays[i].Settings = []overlay.Setting{{Slot: own}}
		}
	}
	snapshot := overlay.Evaluate(in)
	seen, groups := sets.New[string](), map[int][]int{}
	for _, pool := range in.Pools {
		view := snapshot.View(pool)
		for t := range pool.Types {
			var members []int
			for _, win := range view.Type(t) {
				members = append(members, win.Index)
			}
			key := fmt.Sprint(members)
			if seen.Has(key) {
				continue
			}
			seen.Insert(key)
			for _, member := range members {
				groups[member] = append(groups[member], len(seen))
			}
		}
	}
	return groups
}

// refuseCapacity goes through the accepted overlays. It stops early, and is not done, once it has refused one that
// also sets a price: that can end the conflicts of later ones, so the input must be evaluated again.
func (a *Answer) refuseCapacity(groups map[int][]int) (done bool) {
	last := map[int]*overlay.Overlay{}
	for _, result := range a.Results() {
		o := &a.in.Overlays[result.Index]
		clashes := func(group int) bool { return last[group] != nil && shareAResource(o, last[group]) }
		switch {
		case result.State != overlay.Accepted:
		case slices.ContainsFunc(groups[result.Index], clashes):
			setCapacityValue(o, o.Name)
			if slices.ContainsFunc(o.Settings, isPrice) {
				return false
			}
		default:
			for _, group := range groups[result.Index] {
				last[group] = o
			}
		}
	}
	return true
}

func shareAResource(o, other *overlay.Overlay) bool {
	return o.Weight == other.Weight && slices.ContainsFunc(o.Settings, func(s overlay.Setting) bool {
		return isCapacity(s) && slices.ContainsFunc(other.Settings, func(t overlay.Setting) bool {
			return t.Slot == s.Slot
		})
	})
}
