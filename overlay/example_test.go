package overlay_test

import (
	"fmt"

	"github.com/crdsmith/crdsmith/overlay"
)

// A tool for an overlay API of one's own can tell its users why a value is what it is.
func ExampleSnapshot_Explain() {
	van := &overlay.Type{
		Name:      "van",
		Labels:    overlay.LabelsOf(map[string]string{"model": "van"}),
		Offerings: []overlay.Labels{overlay.LabelsOf(map[string]string{"shift": "day"})},
	}
	atNight := overlay.Requirement{Key: "turn", Operator: overlay.In, Values: []string{"night"}}
	depot := overlay.Pool{Name: "north", Types: []*overlay.Type{van}, Requirements: []overlay.Requirement{atNight}}
	rules := overlay.Rules{Aliases: map[string]string{"turn": "shift"}}
	fee := func(amount string) []overlay.Setting {
		return []overlay.Setting{{Slot: overlay.Slot{Effect: "fee"}, Text: amount, Canonical: amount}}
	}
	snapshot := overlay.Evaluate(overlay.Input{Rules: rules, Pools: []overlay.Pool{depot}, Overlays: []overlay.Overlay{
		{Name: "base", Weight: 1, Settings: fee("5")},
		{Name: "promotion", Weight: 2, Settings: fee("3")},
		{Name: "late", Weight: 3, Settings: fee("9"), Requirements: []overlay.Requirement{atNight}},
	}})

	day := snapshot.Explain(depot, van).Offerings[0]
	fmt.Println(day.Slots[0].Winner.Overlay, "wins")
	for _, loss := range day.Slots[0].Losers {
		fmt.Println(loss.Overlay, "loses:", loss.Why)
	}
	for _, miss := range day.Misses {
		fmt.Println(miss.Overlay, "misses:", rules.StableKey(miss.Requirement.Key), "is", miss.Found)
		fmt.Println("night would do:", miss.Requirement.Allows("night"))
	}
	fmt.Println("the depot runs it by day:", rules.Launchable(depot)(van, 0))
	// Output:
	// promotion wins
	// base loses: weight 1 is below the 2 of promotion
	// late misses: shift is [day]
	// night would do: true
	// the depot runs it by day: false
}
