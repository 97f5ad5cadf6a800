package karpenter

import (
	"maps"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/overlay"
)

// Merging a capacity map for every type would be half the cost of a read. So
// types with equal capacity share a shape, which keeps its latest merges.

// shape is the content of a provider's capacity map.
type shape struct {
	amounts []amount // by name
	merges  recent[merged]
}

type amount struct {
	name     corev1.ResourceName
	quantity resource.Quantity
}

// merged is a shape with some overlays applied. Nobody may change it.
type merged struct {
	wins     []*overlay.Win
	capacity corev1.ResourceList
}

// shapeTable makes shapes, one for each content.
type shapeTable map[string]*shape

func (t shapeTable) of(capacity corev1.ResourceList) *shape {
	s, key := &shape{amounts: make([]amount, 0, len(capacity))}, ""
	for _, name := range slices.Sorted(maps.Keys(capacity)) {
		quantity := capacity[name].DeepCopy()
		s.amounts = append(s.amounts, amount{name, quantity})
		key += string(name) + "=" + quantity.String() + ","
	}
	if t[key] == nil || !t[key].describes(capacity) {
		t[key] = s
	}
	return t[key]
}

// describes compares content, so that a map edited in place is never served stale.
func (s *shape) describes(capacity corev1.ResourceList) bool {
	if len(capacity) != len(s.amounts) {
		return false
	}
	for i := range s.amounts {
		// Equal has a value receiver. Cmp could change the shared quantity.
		want := &s.amounts[i]
		if got, ok := capacity[want.name]; !ok || got != want.quantity && (got.Format != want.quantity.Format || !got.Equal(want.quantity)) {
			return false
		}
	}
	return true
}

// overlaidCapacity returns base with the wins applied. e is nil for a type that no evaluation has seen.
func overlaidCapacity(snapshot *nodeoverlay.Snapshot, e *entry, base corev1.ResourceList, wins []*overlay.Win) corev1.ResourceList {
	s := e.shapeOf(base)
	if s != nil {
		for _, m := range s.merges.load() {
			if slices.Equal(m.wins, wins) {
				return m.capacity
			}
		}
	}
	capacity := make(corev1.ResourceList, len(base)+len(wins))
	maps.Copy(capacity, base)
	for _, w := range wins {
		name := corev1.ResourceName(w.Slot.Key)
		capacity[name] = snapshot.Effects[w.Index].Capacity[name].DeepCopy()
	}
	if s != nil {
		s.merges.add(merged{slices.Clone(wins), capacity})
	}
	return capacity
}

func (e *entry) shapeOf(capacity corev1.ResourceList) *shape {
	if e == nil {
		return nil
	}
	for _, s := range e.shapes.load() {
		if s.describes(capacity) {
			return s
		}
	}
	return nil
}

// maxRecent bounds the caches by the size of the catalog, however many pools there are.
const maxRecent = 4

// recent holds the last few values that were added. It takes no lock, so of two concurrent adds one may be lost.
type recent[T any] struct{ values atomic.Pointer[[]T] }

func (r *recent[T]) load() []T {
	if values := r.values.Load(); values != nil {
		return *values
	}
	return nil
}

func (r *recent[T]) add(value T) {
	older := r.load()
	r.values.Store(new(slices.Concat([]T{value}, older[:min(len(older), maxRecent-1)])))
}

func (r *recent[T]) clear() { r.values.Store(nil) }
