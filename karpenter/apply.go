package karpenter

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// apply copies the types and overlays the copies. Nothing of the result is
// cached: prices, availability and capacity are the provider's of this moment.
func (p *Provider) apply(snapshot *nodeoverlay.Snapshot, pool overlay.Pool, types []*cloudprovider.InstanceType) (_ []*cloudprovider.InstanceType, allKnown bool) {
	found, allKnown := p.types.find(types)
	pool.Types = make([]*overlay.Type, len(types))
	offerings := 0
	for t, f := range found {
		pool.Types[t] = f.typ
		offerings += len(types[t].Offerings)
	}
	view := nodeoverlay.NewView(snapshot, pool)

	// Four allocations for the whole pool, rather than one for each offering.
	copies, pointers := make([]cloudprovider.InstanceType, len(types)), make([]*cloudprovider.InstanceType, len(types))
	offeringCopies, offeringPointers := make([]cloudprovider.Offering, offerings), make(cloudprovider.Offerings, offerings)
	merger, next := newCapacityMerger(), 0
	for t, base := range types {
		first := next
		for o, offering := range base.Offerings {
			own := &offeringCopies[next]
			*own, offeringPointers[next] = *offering, own
			next++
			if price, win := view.Price(t, found[t].offering(o), own.Price); win != nil && !own.IsPriceOverlaid() {
				own.ApplyPriceOverlay("") // sets the flag behind the NodeClaim's annotation, and parses nothing
				own.Price = price
			}
		}

		// Field by field, since the struct holds a sync.Once that has frozen the provider's offerings.
		own := &copies[t]
		capacity := merger.merge(view, t, base.Capacity)
		if merger.changed || base.IsCapacityOverlayApplied() {
			own.ApplyCapacityOverlay(nil) // sets the flag; its own merge is several times slower than a clone
		}
		own.Name, own.Requirements, own.Capacity = base.Name, base.Requirements, capacity
		own.Overhead, own.DynamicResources = base.Overhead, base.DynamicResources
		own.Offerings = offeringPointers[first:next:next]
		pointers[t] = own
	}
	return pointers, allKnown
}

// capacityMerger applies capacity overlays to one type after another. It keeps
// one callback, since ranging over the entries allocates several for each type.
type capacityMerger struct {
	capacity corev1.ResourceList
	changed  bool
	set      func(glue.Entry[corev1.ResourceName, resource.Quantity]) bool
}

func newCapacityMerger() *capacityMerger {
	m := &capacityMerger{}
	m.set = func(e glue.Entry[corev1.ResourceName, resource.Quantity]) bool {
		if !m.changed {
			if m.capacity, m.changed = maps.Clone(m.capacity), true; m.capacity == nil {
				m.capacity = corev1.ResourceList{}
			}
		}
		m.capacity[e.Key] = e.Value.DeepCopy()
		return true
	}
	return m
}

// merge returns base itself if no overlay changes it.
func (m *capacityMerger) merge(view nodeoverlay.View, t int, base corev1.ResourceList) corev1.ResourceList {
	m.capacity, m.changed = base, false
	view.CapacityEntries(t)(m.set)
	return m.capacity
}
