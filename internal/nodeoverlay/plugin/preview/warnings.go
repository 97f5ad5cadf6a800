package preview

import (
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// The codes of warnings.
const (
	warnInput       = "input"
	warnNoCatalog   = "no-catalog"
	warnNoPool      = "no-pool"
	warnNoOverlay   = "no-overlay"
	warnNoOffering  = "no-offering"
	warnUnknownPool = "unknown-pool"

	warnNoMatch      = "no-match"
	warnUnknownLabel = "unknown-label"
	warnUnknownValue = "unknown-value"
	warnUnknownMatch = "unknown-match"
	warnHidden       = "hidden"
	warnPartlyHidden = "partly-hidden"
	warnNoEffect     = "no-effect"
	warnUnsigned     = "unsigned-adjustment"
	warnZeroPrice    = "zero-price"

	warnLowered       = "lowered-capacity"
	warnUneven        = "uneven-capacity"
	warnNoDevice      = "no-device"
	warnUnadvertised  = "unadvertised-resource"
	warnResourceName  = "resource-name"
	warnNoMemory      = "no-memory"
	warnPageMultiple  = "page-multiple"
	warnSpotUndercut  = "spot-undercut"
	warnFleetStrategy = "fleet-strategy"
	warnUnpriced      = "unpriced-type"

	warnLeftOut    = "left-out"
	warnFixedPrice = "fixed-price"

	// warnDeparture is followed by the departure's number.
	warnDeparture = "departure-"
)

// WarningCodes returns the code of every kind of warning.
func WarningCodes() []string {
	codes := []string{
		warnInput, warnNoCatalog, warnNoPool, warnNoOverlay, warnNoOffering, warnUnknownPool,
		warnNoMatch, warnUnknownLabel, warnUnknownValue, warnUnknownMatch, warnHidden, warnPartlyHidden, warnNoEffect,
		warnUnsigned, warnZeroPrice, warnLowered, warnUneven, warnNoDevice, warnUnadvertised, warnResourceName,
		warnNoMemory, warnPageMultiple, warnSpotUndercut, warnFleetStrategy, warnUnpriced, warnLeftOut, warnFixedPrice,
	}
	for _, number := range stock.Numbers() {
		codes = append(codes, fmt.Sprint(warnDeparture, number))
	}
	return codes
}

// warnf adds a warning that is about no one overlay.
func (r *Report) warnf(code, format string, args ...any) {
	if !slices.Contains(r.opts.Ignored, code) {
		r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
	}
}

// warnAbout adds a warning to an overlay. They are all listed at the end, in the overlays' order.
func (r *Report) warnAbout(o *Overlay, code, format string, args ...any) {
	if !slices.Contains(r.opts.Ignored, code) {
		o.warnings = append(o.warnings, o.Name+": "+fmt.Sprintf(format, args...))
		o.addCode(code)
	}
}

func (o *Overlay) addCode(code string) {
	if !slices.Contains(o.Warnings, code) {
		o.Warnings = append(o.Warnings, code)
	}
}

func (r *Report) warn() {
	// What was read comes before what the tally has found.
	found := r.Warnings
	r.Warnings = nil
	r.warnOfInput()
	r.Warnings = append(r.Warnings, found...)

	if r.HasCatalog() {
		r.warnOfSelectors()
		r.warnOfHidden()
	}
	var unpriced map[string]bool
	if r.onAWS() {
		unpriced = r.unpricedTypes()
	}
	for _, result := range r.proposed.Results() {
		if result.State == overlay.Invalid {
			continue
		}
		o, effects := r.byIndex[result.Index], r.proposed.Effects[result.Index]
		if len(result.Contradictions) > 0 {
			r.warnAbout(o, warnNoMatch, "%s", result.Message())
		}
		r.warnOfPrice(o, effects.Price)
		r.warnOfResourceNames(o, effects.Capacity)
		if o.Ready && o.setsPrice() && !r.isFlattened(o.Name) {
			r.warnOfUnpriced(o, &r.proposed.Overlays[result.Index], unpriced)
		}
	}
	r.compareWithStock()
	for _, o := range r.Overlays {
		r.Warnings = append(r.Warnings, o.warnings...)
	}
}

func (r *Report) warnOfInput() {
	for _, warning := range r.in.Warnings {
		r.warnf(warnInput, "%s", warning)
	}
	const assuming = "assuming one named %q, without labels or requirements"
	switch {
	case !r.HasCatalog():
		r.warnf(warnNoCatalog, "no catalog: conflicts are judged from requirements alone, "+
			"and nothing is matched or priced (give one with --catalog)")
	case !r.poolIsAssumed():
	case r.in.PoolsRefused:
		r.warnf(warnNoPool, "every NodePool given was refused: "+assuming, r.shown[0].Name)
	default:
		r.warnf(warnNoPool, "no NodePool was given: "+assuming, r.shown[0].Name)
	}
	if len(r.Overlays) == 0 {
		r.warnf(warnNoOverlay, "no NodeOverlay was found")
	}
}

func (o *Overlay) setsPrice() bool { return o.Sets["price"] != "" || o.Sets["priceAdjustment"] != "" }

func (r *Report) warnOfPrice(o *Overlay, change v1alpha1.PriceChange) {
	switch adjustment, adjusts := o.Sets["priceAdjustment"]; {
	case len(o.Sets) == 0:
		r.warnAbout(o, warnNoEffect, "sets no price, priceAdjustment or capacity")
	case adjusts && change.Op == v1alpha1.PriceSet:
		r.warnAbout(o, warnUnsigned, "the unsigned priceAdjustment %q sets the price; write %q to add to it",
			adjustment, "+"+adjustment)
	case adjusts && change.Op == v1alpha1.PriceAdd && o.madeFree > 0:
		r.warnAbout(o, warnZeroPrice, "priceAdjustment %q is an amount, not a percentage, and makes %s free",
			adjustment, text.Count(o.madeFree, "offering"))
	}
}
