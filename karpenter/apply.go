package karpenter

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// read applies the overlays to one list of types. It takes labels, prices and
// capacity from those very types, so nothing that it returns can be stale.
//
// It copies only what an overlay changes. With a discount on m5's spot
// offerings, c7 is passed on as it is. m5 is copied, and so are its spot
// offerings, while its on-demand offerings stay the provider's own.
type read struct {
	copier
	effects []nodeoverlay.Effects
	// matcher is nil if no overlay can apply in the pool.
	matcher *overlay.Matcher
}

func newRead(snapshot *nodeoverlay.Snapshot, pool overlay.Pool) *read {
	return &read{effects: snapshot.Effects, matcher: snapshot.Matcher(pool)}
}

// share returns a new list, since Karpenter sorts it in place. What no overlay changes is the provider's own.
func (r *read) share(types []*cloudprovider.InstanceType) []*cloudprovider.InstanceType {
	overlaid := slices.Clone(types)
	if r.matcher == nil {
		return overlaid
	}
	for t, base := range types {
		if r.matcher.StartType(liveLabels(base.Requirements)) {
			overlaid[t] = r.overlayType(base)
		}
	}
	return overlaid
}

// copyAll is share for a caller that changes types or offerings, as AWS's launch filters do.
func (r *read) copyAll(types []*cloudprovider.InstanceType) []*cloudprovider.InstanceType {
	overlaid := r.share(types)
	for t, it := range overlaid {
		offerings := r.copyList(it.Offerings)
		for o, offering := range offerings {
			offerings[o] = r.copyOffering(offering)
		}
		overlaid[t] = r.copyType(it, offerings, it.Capacity, it.IsCapacityOverlayApplied())
	}
	return overlaid
}

// overlayType returns base itself if no overlay changes it.
func (r *read) overlayType(base *cloudprovider.InstanceType) *cloudprovider.InstanceType {
	offerings, repriced := base.Offerings, false
	for o, offering := range base.Offerings {
		wins := r.matcher.Offering(liveLabels(offering.Requirements))
		if len(wins) == 0 || offering.IsPriceOverlaid() {
			continue
		}
		if !repriced {
			offerings = r.copyList(base.Offerings)
			repriced = true
		}
		own := r.copyOffering(offering)
		own.ApplyPriceOverlay("") // sets the flag behind the NodeClaim's annotation, and parses nothing
		own.Price = glue.ApplyAll(offering.Price, wins, r.priceChange)
		offerings[o] = own
	}
	if wins := r.matcher.Type(); len(wins) > 0 {
		return r.copyType(base, offerings, r.overlayCapacity(base.Capacity, wins), true)
	}
	if repriced {
		return r.copyType(base, offerings, base.Capacity, base.IsCapacityOverlayApplied())
	}
	return base
}

func (r *read) priceChange(overlay int) v1alpha1.PriceChange { return r.effects[overlay].Price }

func (r *read) overlayCapacity(base corev1.ResourceList, wins []*overlay.Win) corev1.ResourceList {
	capacity := maps.Clone(base)
	if capacity == nil {
		capacity = corev1.ResourceList{}
	}
	for _, w := range wins {
		name := corev1.ResourceName(w.Slot.Key)
		capacity[name] = r.effects[w.Index].Capacity[name].DeepCopy()
	}
	return capacity
}

// contested reports whether the read met a conflict that the evaluation had not.
func (r *read) contested() bool { return r.matcher != nil && r.matcher.Contested() }
