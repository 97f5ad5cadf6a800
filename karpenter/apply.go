package karpenter

import (
	"runtime"
	"slices"
	"sync"

	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// apply copies the types and overlays the copies, so that prices, availability
// and capacity are the provider's of this moment.
func (p *Provider) apply(snapshot *nodeoverlay.Snapshot, pool overlay.Pool, types []*cloudprovider.InstanceType) (_ []*cloudprovider.InstanceType, allKnown bool) {
	found, overlaid := make([]match, len(types)), make([]*cloudprovider.InstanceType, len(types))
	pool.Types = make([]*overlay.Type, len(types))
	inParts(len(types), func(from, to int) {
		p.types.find(types[from:to], found[from:to])
		copyTypes(types[from:to], overlaid[from:to])
		for t := from; t < to; t++ {
			pool.Types[t] = found[t].typ
		}
	})
	view := snapshot.View(pool)
	inParts(len(types), func(from, to int) {
		for t := from; t < to; t++ {
			own, base := overlaid[t], types[t]
			for o, offering := range own.Offerings {
				if win := glue.Find(view.Offering(t, found[t].offering(o)), nodeoverlay.PriceEffect); win != nil && !offering.IsPriceOverlaid() {
					offering.ApplyPriceOverlay("") // sets the flag behind the NodeClaim's annotation, and parses nothing
					offering.Price = snapshot.Effects[win.Index].Price.Apply(offering.Price)
				}
			}
			wins := view.Type(t)
			if len(wins) > 0 || base.IsCapacityOverlayApplied() {
				own.ApplyCapacityOverlay(nil) // sets the flag, while there is nothing to merge
			}
			if own.Capacity = base.Capacity; len(wins) > 0 {
				own.Capacity = overlaidCapacity(snapshot, found[t].entry, base.Capacity, wins)
			}
		}
	})
	return overlaid, !slices.ContainsFunc(found, func(m match) bool { return m.entry == nil })
}

// copyTypes copies all but the capacity, in three allocations rather than one for each offering.
func copyTypes(types, into []*cloudprovider.InstanceType) {
	offerings := 0
	for _, base := range types {
		offerings += len(base.Offerings)
	}
	copies := make([]cloudprovider.InstanceType, len(types))
	offeringCopies, offeringPointers := make([]cloudprovider.Offering, offerings), make(cloudprovider.Offerings, offerings)
	next := 0
	for t, base := range types {
		first := next
		for _, offering := range base.Offerings {
			offeringCopies[next], offeringPointers[next] = *offering, &offeringCopies[next]
			next++
		}
		// Field by field, since the struct holds a sync.Once that has frozen the provider's offerings.
		own := &copies[t]
		own.Name, own.Requirements, own.Offerings = base.Name, base.Requirements, offeringPointers[first:next:next]
		own.Overhead, own.DynamicResources = base.Overhead, base.DynamicResources
		into[t] = own
	}
}

// minPart is the number of types below which another goroutine costs more than it saves.
const minPart = 256

// inParts calls work on ranges that cover 0 to n, side by side. A read mostly
// waits for memory, and the scheduler waits for the read.
func inParts(n int, work func(from, to int)) {
	parts := max(1, min(n/minPart, runtime.GOMAXPROCS(0)))
	var wg sync.WaitGroup
	for i := 1; i < parts; i++ {
		wg.Go(func() { work(n*i/parts, n*(i+1)/parts) })
	}
	work(0, n/parts)
	wg.Wait()
}
