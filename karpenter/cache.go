package karpenter

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/overlay"
)

// typeCache gives all of a provider's types with the same name and labels one
// engine type, so that the engine indexes it once and can keep its index. It
// serves evaluations only: a read does not look here.
//
// When ten pools list m5.large, the first listing is compared with the engine's
// type, label by label. The other nine mostly hold the very same requirement
// maps, and are recognised by that. So is the listing after an edit to an
// overlay, since comparing labels is most of an evaluation's cost. But a provider
// may edit a map in place, so the labels are compared again once an interval, on
// [Provider.Invalidate], and when a read finds that something has changed.
type typeCache struct {
	// trustFor is how long maps are recognised without a comparison.
	trustFor   time.Duration
	distrusted atomic.Bool

	mu           sync.Mutex
	trustedSince time.Time
	byName       map[string][]*variant
	// listings has the distinct ones of this evaluation.
	listings [][]*overlay.Type
}

// variant is one of the forms that pools have of a type.
type variant struct {
	typ *overlay.Type
	// requirements and offerings are the provider's objects that had typ's labels, if trusted is set.
	trusted      bool
	requirements scheduling.Requirements
	offerings    cloudprovider.Offerings
	// listing is the position in typeCache.listings of the latest that has it, or notListed.
	listing int
}

const notListed = -1

// convert returns the engine's form of a pool's types. Pools that list the same types get the same slice.
func (c *typeCache) convert(types []*cloudprovider.InstanceType) []*overlay.Type {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = make(map[string][]*variant, len(types))
	}
	if c.distrusted.Swap(false) || time.Since(c.trustedSince) >= c.trustFor {
		c.distrustAll()
	}
	var table overlay.LabelTable
	previous := &overlay.Type{}
	variants := make([]*variant, len(types))
	for t, it := range types {
		v := findVariant(c.byName[it.Name], it)
		if v == nil {
			v = &variant{typ: typeOf(&table, it), listing: notListed}
			v.trust(it)
			if slices.EqualFunc(v.typ.Offerings, previous.Offerings, slices.Equal) {
				v.typ.Offerings = previous.Offerings // most types have the same zones and capacity types
			}
			c.byName[it.Name] = append(c.byName[it.Name], v)
		}
		variants[t] = v
		previous = v.typ
	}
	return c.listingOf(variants)
}

func (c *typeCache) distrustAll() {
	c.trustedSince = time.Now()
	for _, variants := range c.byName {
		for _, v := range variants {
			v.trusted = false
		}
	}
}

// listingOf returns an earlier listing of the same variants, in any order, or else a new one.
func (c *typeCache) listingOf(variants []*variant) []*overlay.Type {
	if len(variants) == 0 {
		return nil
	}
	at := variants[0].listing
	elsewhere := func(v *variant) bool { return v.listing != at }
	if at != notListed && len(c.listings[at]) == len(variants) && !slices.ContainsFunc(variants, elsewhere) {
		return c.listings[at]
	}
	listing := make([]*overlay.Type, len(variants))
	for i, v := range variants {
		listing[i] = v.typ
		v.listing = len(c.listings)
	}
	c.listings = append(c.listings, listing)
	return listing
}

// endEvaluation forgets the types that no pool has listed.
func (c *typeCache) endEvaluation(*overlay.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.listings) == 0 {
		return // the provider was not asked
	}
	c.listings = nil
	for name, variants := range c.byName {
		kept := slices.DeleteFunc(variants, func(v *variant) bool { return v.listing == notListed })
		for _, v := range kept {
			v.listing = notListed
		}
		if len(kept) == 0 {
			delete(c.byName, name)
		} else if len(kept) < len(variants) {
			c.byName[name] = kept
		}
	}
}

// findVariant tries identity on every variant of a type before it compares labels.
func findVariant(variants []*variant, it *cloudprovider.InstanceType) *variant {
	for _, v := range variants {
		if v.trustsLabelsOf(it) && slices.EqualFunc(v.offerings, it.Offerings, sameLabels) {
			return v
		}
	}
	for _, v := range variants {
		hasLabels := v.trustsLabelsOf(it) || describes(v.typ.Labels, it.Requirements)
		if hasLabels && describesEach(v.typ.Offerings, it.Offerings) {
			v.trust(it)
			return v
		}
	}
	return nil
}

func (v *variant) trust(it *cloudprovider.InstanceType) {
	v.trusted = true
	v.requirements = it.Requirements
	v.offerings = append(v.offerings[:0], it.Offerings...)
}

func (v *variant) trustsLabelsOf(it *cloudprovider.InstanceType) bool {
	return v.trusted && sameMap(v.requirements, it.Requirements)
}

func sameLabels(a, b *cloudprovider.Offering) bool {
	return a == b || sameMap(a.Requirements, b.Requirements)
}

func sameMap(a, b scheduling.Requirements) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// describesEach pairs labels with offerings. Providers build offerings from maps, so any order will do.
func describesEach(labels []overlay.Labels, offerings cloudprovider.Offerings) bool {
	if len(labels) != len(offerings) {
		return false
	}
	inOrder := 0
	for inOrder < len(labels) && describes(labels[inOrder], offerings[inOrder].Requirements) {
		inOrder++
	}
	unpaired := slices.Clone(labels[inOrder:])
	for _, offering := range offerings[inOrder:] {
		at := slices.IndexFunc(unpaired, func(l overlay.Labels) bool { return describes(l, offering.Requirements) })
		if at < 0 {
			return false
		}
		unpaired = slices.Delete(unpaired, at, at+1)
	}
	return true
}
