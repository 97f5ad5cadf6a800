// Package stock tells where crdsmith's answer differs from that of Karpenter
// v1.14's own overlay controller.
//
// It holds a model of that controller in which each of departures 1 to 6 can be
// switched on. Tests hold the model to Karpenter with all of them off, and to
// the engine with all of them on.
package stock

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/overlay"
)

// The departures that can change an answer, by their numbers in the documentation.
const (
	equalValues = iota + 1
	everyCapacityRival
	contradictions
	unsignedAdjustment
	impliedLabels
	customOfferingLabels
)

var messages = [...]string{
	equalValues:          "stock Karpenter treats equal values at one weight as a conflict, which changes whether this overlay is Ready",
	everyCapacityRival:   "stock Karpenter checks capacity only against the overlay just before, which changes whether this overlay is Ready",
	contradictions:       "its requirements on one key rule out an absent label, yet stock Karpenter matches types that lack that key",
	unsignedAdjustment:   "stock Karpenter's CRD refuses an unsigned priceAdjustment",
	impliedLabels:        "it selects on a key that only a pool's requirement defines, which stock Karpenter does not see as a label",
	customOfferingLabels: "it matches offerings with a custom label that it does not name, which stock Karpenter skips",
}

// Departure is one reason why stock Karpenter would treat an overlay differently.
type Departure struct {
	Number  int
	Overlay string
	Message string
}

// Departures lists, by overlay and number, the departures that change which
// overlays are Ready or who wins a slot. Without a catalog it reports those of
// 1 to 4 that some catalog would bring out.
func Departures(in overlay.Input) []Departure {
	var found []Departure
	report := func(number int, name string) {
		found = append(found, Departure{Number: number, Overlay: name, Message: messages[number]})
	}
	if in.NoCatalog {
		withoutCatalog(in, report)
	} else {
		newModel(in).attribute(report)
	}
	slices.SortFunc(found, func(a, b Departure) int {
		return cmp.Or(strings.Compare(a.Overlay, b.Overlay), cmp.Compare(a.Number, b.Number))
	})
	return found
}

// attribute walks from our answer to Karpenter's, a departure at a time. A step
// counts if it changes an overlay that ends up different.
func (m *model) attribute(report func(number int, name string)) {
	on := allOn()
	ours, theirs := m.run(on), m.run(switches{})
	if slices.EqualFunc(ours, theirs, outcome.sameAnswer) {
		return
	}
	before := ours
	// What is admitted comes first, then what matches, then what conflicts.
	for _, number := range []int{unsignedAdjustment, contradictions, impliedLabels, customOfferingLabels, equalValues, everyCapacityRival} {
		on[number] = false
		after := m.run(on)
		var changed, causes []int
		for i := range after {
			if !before[i].sameAnswer(after[i]) && !ours[i].sameAnswer(theirs[i]) {
				changed = append(changed, i)
			}
			if before[i].actedOnBy(number, after[i]) {
				causes = append(causes, i)
			}
		}
		// Name the overlays that the departure acts on, rather than those that only inherit a slot.
		direct := slices.DeleteFunc(slices.Clone(causes), func(i int) bool { return !slices.Contains(changed, i) })
		if len(direct) == 0 && len(changed) > 0 {
			direct = causes
		}
		for _, i := range direct {
			report(number, m.overlays[i].Name)
		}
		before = after
	}
}

func (o outcome) actedOnBy(number int, after outcome) bool {
	if number == equalValues || number == everyCapacityRival {
		return o.state != after.state
	}
	return o.matches != after.matches || (o.state == overlay.Invalid) != (after.state == overlay.Invalid)
}

func withoutCatalog(in overlay.Input, report func(number int, name string)) {
	ours := overlay.Evaluate(in).Results()

	strict := in
	strict.Overlays = slices.Clone(in.Overlays)
	for i := range strict.Overlays {
		o := &strict.Overlays[i]
		o.Settings = slices.Clone(o.Settings)
		for s := range o.Settings {
			o.Settings[s].Canonical = o.Name
		}
	}
	theirs := overlay.Evaluate(strict).Results()

	lastCapacity := ""
	for rank, r := range ours {
		o := &in.Overlays[r.Index]
		if r.State == overlay.Invalid {
			continue
		}
		if isUnsigned(o) {
			report(unsignedAdjustment, r.Name)
			continue
		}
		if slices.ContainsFunc(newSelector(&in.Rules, o), func(k keyTest) bool { return k.stockAbsent != k.absent }) {
			report(contradictions, r.Name)
		}
		switch {
		case theirs[rank].State != r.State:
			report(equalValues, r.Name)
		case r.State == overlay.Conflict && r.Contest.Own.Slot.Scope == overlay.PerType && !slices.Contains(r.Rivals, lastCapacity):
			report(everyCapacityRival, r.Name)
		}
		if r.State == overlay.Accepted && setsCapacity(o) {
			lastCapacity = r.Name
		}
	}
}

func isUnsigned(o *overlay.Overlay) bool {
	return slices.ContainsFunc(o.Settings, func(s overlay.Setting) bool {
		return s.Field == "priceAdjustment" && strings.TrimLeft(s.Text, "+-") == s.Text
	})
}

func setsCapacity(o *overlay.Overlay) bool {
	return slices.ContainsFunc(o.Settings, func(s overlay.Setting) bool { return s.Slot.Scope == overlay.PerType })
}
