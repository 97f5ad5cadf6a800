package marker

import (
	"fmt"
	"go/token"
	"slices"
)

// OverlayPool makes a kind an overlay API, and names the kind whose types it adjusts.
type OverlayPool struct {
	Kind string
	// Group is the pool's API group, if that is not the overlay's.
	Group string `marker:",optional"`
	// Labels is the path, in the pool, of the labels that its types gain.
	Labels string `marker:",optional"`
	// Requirements is the path, in the pool, of a list shaped like the overlay's selector.
	Requirements string `marker:",optional"`
}

// OverlaySelector marks the list of requirements that says where an overlay
// applies. Its arguments rename the JSON fields of an entry.
type OverlaySelector struct {
	Key      string `marker:",optional"`
	Operator string `marker:",optional"`
	Values   string `marker:",optional"`
}

// OverlayWeight marks the integer that orders overlays.
type OverlayWeight struct{}

// OverlayEffect marks a field that sets something on what the overlay matches.
type OverlayEffect struct {
	// Slot names the effect; the default is the field's JSON name. Fields that
	// name the same slot share it, and a map has a slot for each key.
	Slot string `marker:",optional"`
	// Per is PerOffering, the default, or PerType.
	Per string `marker:",optional"`
	// Parse names a function in the marker's package that checks the field, and
	// may turn it into the effect's value.
	Parse string `marker:",optional"`
}

// The values of [OverlayEffect.Per].
const (
	PerOffering = "offering"
	PerType     = "type"
)

// Validate checks what does not depend on the field.
func (e OverlayEffect) Validate() error {
	if e.Per != "" && e.Per != PerOffering && e.Per != PerType {
		return fmt.Errorf("per must be %s or %s, not %q", PerOffering, PerType, e.Per)
	}
	if e.Parse != "" && (!token.IsIdentifier(e.Parse) || !token.IsExported(e.Parse)) {
		return fmt.Errorf("parse must name an exported function of this package, not %q", e.Parse)
	}
	return nil
}

// OverlayStack marks the string by which an overlay asks that its value apply
// on top of the winner's, in place of competing with it.
type OverlayStack struct {
	// Slot names the effect that stacks.
	Slot string
	// When is the value of the string that asks for it.
	When string
}

// OverlayCount marks a status field that counts the pools, types or offerings that an overlay matches.
type OverlayCount string

// Validate checks that c is something that can be counted.
func (c OverlayCount) Validate() error {
	if !slices.Contains([]OverlayCount{"pools", "types", "offerings"}, c) {
		return fmt.Errorf("want pools, types or offerings, not %q", string(c))
	}
	return nil
}
