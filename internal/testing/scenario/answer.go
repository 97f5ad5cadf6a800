package scenario

import "github.com/crdsmith/crdsmith/overlay"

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
	// Winners has the overlay that wins each slot that is set. Where some stack, it has all their names.
	Winners map[Position]string
}

// Evaluation is the engine's snapshot, or the answer of its stand-in for stock Karpenter.
type Evaluation interface {
	Results() []overlay.Result
	View(overlay.Pool) *overlay.View
}

// AnswerOf writes out an evaluation of in, so that two can be compared.
func AnswerOf(in overlay.Input, e Evaluation) Answer {
	a := Answer{Ready: map[string]bool{}, Winners: map[Position]string{}}
	for _, r := range e.Results() {
		if r.State != overlay.Invalid {
			a.Ready[r.Name] = r.State == overlay.Accepted
		}
	}
	for _, pool := range in.Pools {
		view := e.View(pool)
		for t, typ := range pool.Types {
			for _, w := range view.Type(t) {
				a.Winners[Position{pool.Name, typ.Name, -1, w.Slot}] = w.Overlay
			}
			for o := range typ.Offerings {
				for _, w := range view.Offering(t, o) {
					a.Winners[Position{pool.Name, typ.Name, o, w.Slot}] += w.Overlay
				}
			}
		}
	}
	return a
}
