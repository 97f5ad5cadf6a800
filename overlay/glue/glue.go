// Package glue is what generated overlay code calls: it reads typed objects
// into the engine's inputs, pairs a snapshot with the typed values of its
// overlays, and turns a verdict into status. It needs no Kubernetes client.
package glue

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/overlay"
)

// The oldest and the newest generated code that this module's overlay packages
// support. Generated files do not compile outside that range.
const (
	MinVersion = 1
	MaxVersion = 2
)

// ErrUnevaluated means that no evaluation has finished yet. Try again later.
var ErrUnevaluated = errors.New("overlays have not been evaluated yet")

// Snapshot is an evaluation with the typed effects of its overlays. It never changes.
type Snapshot[E any] struct {
	*overlay.Snapshot
	// Effects is indexed by [overlay.Win.Index].
	Effects []E
}

// A Source gives hooks the evaluation in force.
type Source[E any] interface {
	// Current returns the latest snapshot, or [ErrUnevaluated].
	Current(ctx context.Context) (*Snapshot[E], error)
}

// Current makes a snapshot a [Source] of itself, for hooks without a controller.
func (s *Snapshot[E]) Current(context.Context) (*Snapshot[E], error) { return s, nil }

// Evaluate adapts objects, and judges them together with the invalid overlays in in.Overlays.
func Evaluate[O, E any](in overlay.Input, objects []*O, adapt func(*O) (overlay.Overlay, E)) *Snapshot[E] {
	overlays, effects := make([]overlay.Overlay, len(objects)), make([]E, len(objects)+len(in.Overlays))
	for i, object := range objects {
		overlays[i], effects[i] = adapt(object)
	}
	in.Overlays = slices.Concat(overlays, in.Overlays)
	return &Snapshot[E]{Snapshot: overlay.Evaluate(in), Effects: effects}
}

// CheckOfferings returns an error unless t has n offerings.
func CheckOfferings(t *overlay.Type, n int) error {
	if len(t.Offerings) != n {
		return fmt.Errorf("type %s has labels for %d offerings, but values for %d", t.Name, len(t.Offerings), n)
	}
	return nil
}

// Winner reduces a win to its overlay's name, which is empty for none.
func Winner[V any](value V, win *overlay.Win) (V, string) {
	if win == nil {
		return value, ""
	}
	return value, win.Overlay
}

// Find returns the winner of a group's slot, or nil.
func Find(wins []*overlay.Win, effect string) *overlay.Win {
	for _, w := range wins {
		if w.Slot.Effect == effect {
			return w
		}
	}
	return nil
}

// Entry is one key of a map effect, with the value in force.
type Entry[K ~string, V any] struct {
	Key   K
	Value V
	Win   *overlay.Win
}

// Entries yields the winners of a map effect. pick finds that map among an overlay's effects.
func Entries[E any, K ~string, V any](
	wins []*overlay.Win, effect string, effects []E, pick func(*E) map[K]V,
) iter.Seq[Entry[K, V]] {
	return func(yield func(Entry[K, V]) bool) {
		for _, w := range wins {
			if w.Slot.Effect != effect {
				continue
			}
			key := K(w.Slot.Key)
			if !yield(Entry[K, V]{Key: key, Value: pick(&effects[w.Index])[key], Win: w}) {
				return
			}
		}
	}
}

// Merge applies entries to a copy of base, and names the overlay behind each
// key that it set. Without entries it returns base itself and nil.
func Merge[K ~string, V, B any](
	base map[K]B, entries iter.Seq[Entry[K, V]], apply func(V, B) B,
) (map[K]B, map[K]string) {
	merged := base
	var winners map[K]string
	for e := range entries {
		if winners == nil {
			merged, winners = make(map[K]B, len(base)+1), map[K]string{}
			maps.Copy(merged, base)
		}
		merged[e.Key], winners[e.Key] = apply(e.Value, base[e.Key]), e.Win.Overlay
	}
	return merged, winners
}

// Replace is the way to apply a value that has no Apply method. The result
// shares nothing with the snapshot if V has a DeepCopy method.
func Replace[V any](value, _ V) V {
	if copier, ok := any(value).(interface{ DeepCopy() V }); ok {
		return copier.DeepCopy()
	}
	return value
}
