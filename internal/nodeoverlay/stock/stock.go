// Package stock judges overlays as Karpenter v1.14's own controller does, and says why that differs from crdsmith.
//
// It has no engine of its own. For each departure that can change an answer, it rewrites the input so that our engine
// behaves as Karpenter's. For example, Karpenter refuses one of two overlays that both set -30%, so each overlay's
// value is made to count as different from all others. Tests in the karpenter module hold the result to the real
// controller.
package stock

import (
	"slices"

	"github.com/crdsmith/crdsmith/overlay"
)

// Answer is what stock Karpenter makes of an input. Its overlays have the positions that they have in that input.
type Answer struct {
	// in is the input, as rewritten so far.
	in       overlay.Input
	snapshot *overlay.Snapshot

	ignoresPoolRequirements bool
	// markers has, for each custom key of an offering, the key of the label that marks such an offering.
	markers map[string]string
	// marked has the stand-in, with markers, of each type that has been seen.
	marked map[*overlay.Type]*overlay.Type
}

// Evaluate judges every overlay.
func Evaluate(in overlay.Input) *Answer {
	a := newAnswer(in)
	for _, d := range departures {
		d.undo(a)
	}
	a.evaluate()
	return a
}

// newAnswer copies the overlays, so that they can be rewritten, and makes sure that the invalid ones stay so.
func newAnswer(in overlay.Input) *Answer {
	in.Overlays = slices.Clone(in.Overlays)
	in.Pools = slices.Clone(in.Pools)
	bare := slices.Clone(in.Overlays)
	for i := range bare {
		// Without a weight in common, no time goes into conflicts.
		bare[i].Weight = int64(i)
	}
	for _, result := range overlay.Evaluate(overlay.Input{Rules: in.Rules, Overlays: bare}).Results() {
		in.Overlays[result.Index].Err = result.Err
	}
	return &Answer{in: in, snapshot: in.Previous, marked: map[*overlay.Type]*overlay.Type{}}
}

func (a *Answer) evaluate() {
	in := a.in
	// A snapshot keeps the lists that it is given, and later steps write to ours.
	in.Overlays = slices.Clone(in.Overlays)
	in.Pools = slices.Clone(in.Pools)
	in.Previous = a.snapshot
	a.snapshot = overlay.Evaluate(in)
}

// Results returns what became of each overlay, in order of precedence.
func (a *Answer) Results() []overlay.Result { return a.snapshot.Results() }

// Snapshot returns the engine's evaluation of the rewritten input. Ask it only about pools that [Answer.Pool] returned.
func (a *Answer) Snapshot() *overlay.Snapshot { return a.snapshot }

// Pool rewrites a pool for the snapshot. Its types and their offerings keep their order.
func (a *Answer) Pool(pool overlay.Pool) overlay.Pool {
	if a.ignoresPoolRequirements {
		pool.Requirements = nil
	}
	if len(a.markers) > 0 {
		pool.Types = slices.Clone(pool.Types)
		for i, t := range pool.Types {
			pool.Types[i] = a.mark(t)
		}
	}
	return pool
}

// View returns the winners in a pool.
func (a *Answer) View(pool overlay.Pool) *overlay.View { return a.snapshot.View(a.Pool(pool)) }

// Explain tries every overlay on one type in a pool.
func (a *Answer) Explain(pool overlay.Pool, typ *overlay.Type) overlay.Explanation {
	pool.Types = []*overlay.Type{typ}
	pool = a.Pool(pool)
	e := a.snapshot.Explain(pool, pool.Types[0])
	for key, marker := range a.markers {
		for _, offering := range e.Offerings {
			for i := range offering.Misses {
				if missed := &offering.Misses[i].Requirement; missed.Key == marker {
					missed.Key = key
				}
			}
		}
	}
	return e
}
