package karpenter

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/overlay"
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
	next := 0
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

		var capacity corev1.ResourceList
		for entry := range view.CapacityEntries(t) {
			if capacity == nil {
				if capacity = maps.Clone(base.Capacity); capacity == nil {
					capacity = corev1.ResourceList{}
				}
			}
			capacity[entry.Key] = entry.Value.DeepCopy()
		}

		// Field by field, since the struct holds a sync.Once that has frozen the provider's offerings.
		own := &copies[t]
		if capacity != nil || base.IsCapacityOverlayApplied() {
			own.ApplyCapacityOverlay(nil) // sets the flag; its own merge is several times slower than a clone
		}
		if capacity == nil {
			capacity = base.Capacity
		}
		own.Name, own.Requirements, own.Capacity = base.Name, base.Requirements, capacity
		own.Overhead, own.DynamicResources = base.Overhead, base.DynamicResources
		own.Offerings = offeringPointers[first:next:next]
		pointers[t] = own
	}
	return pointers, allKnown
}
