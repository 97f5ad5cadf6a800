package karpenter

import (
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// apply copies the types and overlays the copies, so that prices, availability
// and capacity are the provider's of this moment.
func (p *Provider) apply(snapshot *nodeoverlay.Snapshot, pool overlay.Pool, types []*cloudprovider.InstanceType) (_ []*cloudprovider.InstanceType, allKnown bool) {
	found, allKnown := p.types.find(types)
	pool.Types = make([]*overlay.Type, len(types))
	offerings := 0
	for t, f := range found {
		pool.Types[t] = f.typ
		offerings += len(types[t].Offerings)
	}
	view := snapshot.View(pool)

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
			if win := glue.Find(view.Offering(t, found[t].offering(o)), nodeoverlay.PriceEffect); win != nil && !own.IsPriceOverlaid() {
				own.ApplyPriceOverlay("") // sets the flag behind the NodeClaim's annotation, and parses nothing
				own.Price = snapshot.Effects[win.Index].Price.Apply(offering.Price)
			}
		}

		// Field by field, since the struct holds a sync.Once that has frozen the provider's offerings.
		own := &copies[t]
		capacity, wins := base.Capacity, view.Type(t)
		if len(wins) > 0 {
			capacity = overlaidCapacity(snapshot, found[t].entry, capacity, wins)
		}
		if len(wins) > 0 || base.IsCapacityOverlayApplied() {
			own.ApplyCapacityOverlay(nil) // sets the flag, while there is nothing to merge
		}
		own.Name, own.Requirements, own.Capacity = base.Name, base.Requirements, capacity
		own.Overhead, own.DynamicResources = base.Overhead, base.DynamicResources
		own.Offerings = offeringPointers[first:next:next]
		pointers[t] = own
	}
	return pointers, allKnown
}
