package evaluation

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// AWS's provider lists an offering for which it has no price as free and unavailable. One form of overlay gives the
// provider a price for such offerings, and so makes them available. Overlays then apply to that price as to any other.

type overlayPrice struct {
	// overlay is an index into the evaluation's overlays.
	overlay int
	price   float64
}

func (e *Evaluation) findOverlayPrices() {
	if e.Catalog == nil || e.Catalog.AWS == nil {
		return
	}
	e.overlayPriced = map[string]overlayPrice{}
	// The provider takes the last overlay that it lists, whatever its weight. That order is not
	// defined, but the overlay that wins gives such offerings their price in the end.
	for _, result := range slices.Backward(e.Results()) {
		if result.State != overlay.Accepted {
			continue
		}
		for _, name := range karpenterrules.AWSPricedTypes(&e.Overlays[result.Index]) {
			e.overlayPriced[name] = overlayPrice{result.Index, e.Effects[result.Index].Price.Amount}
		}
	}
}

// PricedBy returns the index of the overlay from which AWS's provider takes a type's missing prices, or -1.
func (e *Evaluation) PricedBy(instanceType string) int {
	if given, ok := e.overlayPriced[instanceType]; ok {
		return given.overlay
	}
	return -1
}

// IsUnpriced reports whether AWS's provider has no price for an offering.
func IsUnpriced(o catalog.Offering) bool {
	return o.Price == 0 && !o.Available && !slices.Contains(o.Labels[karpenterrules.CapacityTypeLabel], "reserved")
}

// LacksPrices reports whether AWS's provider has no price for some offering of a type, or the catalog has none at all.
func LacksPrices(entry *catalog.InstanceType) bool {
	return len(entry.Offerings) == 0 || slices.ContainsFunc(entry.Offerings, IsUnpriced)
}

func (e *Evaluation) offerings(entry *catalog.InstanceType) []catalog.Offering {
	given, isGiven := e.overlayPriced[entry.Name]
	if !isGiven {
		return entry.Offerings
	}
	zones, listsZones := entry.Labels[karpenterrules.ZoneLabel]
	isOffered := func(zone string) bool { return slices.Contains(zones, zone) }
	offerings := slices.Clone(entry.Offerings)
	for i, o := range offerings {
		if IsUnpriced(o) {
			offerings[i].Price = given.price
			offerings[i].Available = !listsZones || slices.ContainsFunc(o.Labels[karpenterrules.ZoneLabel], isOffered)
		}
	}
	return offerings
}
