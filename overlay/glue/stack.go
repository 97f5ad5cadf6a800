package glue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/overlay"
)

// Stackable is a value that can apply on top of others to a B, such as a fee to a price.
type Stackable[B any] interface {
	// Apply gives a final result, within whatever limits a B has.
	Apply(B) B
	// ApplyUnclamped gives a result that another value will change further.
	ApplyUnclamped(B) B
}

// Policy describes the field by which an overlay asks to stack.
type Policy struct {
	Path, Effect string
	// When is the value that asks for it.
	When string
	// Enum lists the values that the schema admits. Nil admits any.
	Enum []string
}

// StackIf makes the setting of an effect a stacked one, if the field asks for
// that. form is the StackForm method of the effect's value, which has been read.
func StackIf[S ~string](r *Reader, policy Policy, field *S, form func() (string, error)) {
	if field == nil {
		return
	}
	value := string(*field)
	if policy.Enum != nil && !slices.Contains(policy.Enum, value) {
		r.refuse(policy.Path, fmt.Errorf("%.64q is not one of %s", value, strings.Join(policy.Enum, ", ")))
		return
	}
	if value != policy.When {
		return
	}
	at := slices.IndexFunc(r.Settings, func(s overlay.Setting) bool { return s.Slot.Effect == policy.Effect })
	if at < 0 {
		r.refuse(policy.Path, fmt.Errorf("the overlay has no %s to stack", policy.Effect))
		return
	}
	name, err := form()
	if err != nil {
		r.refuse(policy.Path, err)
		return
	}
	r.Settings[at].Stacks = true
	r.Settings[at].Form = name
}

// Only returns the wins of one effect. The caller must not change the result.
func Only(wins []*overlay.Win, effect string) []*overlay.Win {
	other := func(w *overlay.Win) bool { return w.Slot.Effect != effect }
	if !slices.ContainsFunc(wins, other) {
		return wins
	}
	return slices.DeleteFunc(slices.Clone(wins), other)
}

// ApplyAll applies the wins of one slot in order. Limits hold after the winner
// and at the end, but not between stacked values, whose order would then matter.
// valueOf takes an [overlay.Win.Index].
func ApplyAll[B any, V Stackable[B]](base B, wins []*overlay.Win, valueOf func(index int) V) B {
	for i, w := range wins {
		if w.Stacks && i < len(wins)-1 {
			base = valueOf(w.Index).ApplyUnclamped(base)
		} else {
			base = valueOf(w.Index).Apply(base)
		}
	}
	return base
}

// First reduces wins to the first of them, or nil.
func First[V any](value V, wins []*overlay.Win) (V, *overlay.Win) {
	if len(wins) == 0 {
		return value, nil
	}
	return value, wins[0]
}

// Winners reduces wins to their overlays' names, with a comma between them.
func Winners[V any](value V, wins []*overlay.Win) (V, string) {
	names := make([]string, len(wins))
	for i, w := range wins {
		names[i] = w.Overlay
	}
	return value, strings.Join(names, ",")
}
