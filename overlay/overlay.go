package overlay

import (
	"cmp"
	"fmt"
)

// Overlay is one object's selector, weight and effects.
type Overlay struct {
	// Name is unique among the overlays of one evaluation.
	Name string
	// Weight orders overlays: the highest wins.
	Weight int64
	// Requirements must all hold. An empty list matches everything.
	Requirements []Requirement
	// Settings has at most one entry for each slot.
	Settings []Setting
	// Err, if set, is why the object could not be read. The overlay is then
	// reported as [Invalid] and claims nothing.
	Err error
	// WasInConflict says that an evaluation of more pools refused the overlay. It
	// stays refused beside any accepted overlay that it disagrees with, since
	// the two may meet in a pool that this evaluation lacks.
	WasInConflict bool
}

// Scope is what a slot belongs to.
type Scope uint8

const (
	// PerOffering gives each offering a slot of its own.
	PerOffering Scope = iota
	// PerType gives a type one slot, which any matching offering claims.
	PerType
)

// Slot names something that one overlay wins, such as the price of an offering.
type Slot struct {
	// Effect names a group of fields that share the slot, or a map field.
	Effect string
	// Key is the entry of a map field, and empty for a group.
	Key   string
	Scope Scope
}

// String returns "effect" or "effect[key]".
func (s Slot) String() string {
	if s.Key == "" {
		return s.Effect
	}
	return fmt.Sprintf("%s[%s]", s.Effect, s.Key)
}

func (s Slot) compare(t Slot) int {
	return cmp.Or(cmp.Compare(s.Scope, t.Scope), cmp.Compare(s.Effect, t.Effect), cmp.Compare(s.Key, t.Key))
}

// Setting is the value that an overlay gives a slot.
type Setting struct {
	Slot Slot
	// Field is the JSON name of the field that the value came from.
	Field string
	// Text is the value as the user spelled it.
	Text string
	// Canonical is the same string for values that mean the same, such as 1Gi
	// and 1024Mi. Only settings that differ in it conflict.
	Canonical string
	// Stacks says that the value applies on top of the slot's winner, and does not compete with it.
	Stacks bool
	// Form is the same string for stacked values that give one result in any
	// order, such as two percentages. Only stacked settings that differ in it conflict.
	Form string
}

// disagrees reports whether two settings of one slot and weight leave the result ambiguous.
func (s *Setting) disagrees(t *Setting) bool {
	switch {
	case s.Stacks != t.Stacks:
		return false
	case s.Stacks:
		return s.Form != t.Form
	default:
		return s.Canonical != t.Canonical
	}
}

// Win is a setting in force, with the overlay that it belongs to. One snapshot
// returns the same pointer for a setting wherever it wins.
type Win struct {
	Setting
	// Overlay is the winner's name.
	Overlay string
	// Index is the winner's position in [Input.Overlays].
	Index int
}
