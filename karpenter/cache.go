package karpenter

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/overlay"
)

// typeCache gives all of a provider's types with the same name and labels one
// engine type, so that the engine indexes it once and can keep its index. It
// serves evaluations only: a read does not look here.
//
// Each evaluation compares every type's labels anew, but only once. When ten
// pools list m5.large, the first listing is compared with the engine's type,
// label by label. The other nine mostly hold the very same requirement maps, and
// are recognised by that. When the evaluation ends, those maps are forgotten, since the
// provider may go on to edit them in place.
type typeCache struct {
	mu     sync.Mutex
	byName map[string][]*variant
	// listings has the distinct ones of this evaluation.
	listings [][]*overlay.Type
}

// variant is one of the forms that pools have of a type.
type variant struct {
	typ *overlay.Type
	// compared is a type of the provider's that had typ's labels in this evaluation, or nil.
	compared *cloudprovider.InstanceType
}

// convert returns the engine's form of a pool's types. Pools that list the same types get the same slice.
func (c *typeCache) convert(types []*cloudprovider.InstanceType) []*overlay.Type {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = make(map[string][]*variant, len(types))
	}
	var table overlay.LabelTable
	previous := &overlay.Type{}
	listing := make([]*overlay.Type, len(types))
	for t, it := range types {
		v := findVariant(c.byName[it.Name], it)
		if v == nil {
			v = &variant{typ: typeOf(&table, it), compared: it}
			if slices.EqualFunc(v.typ.Offerings, previous.Offerings, slices.Equal) {
				v.typ.Offerings = previous.Offerings // most types have the same zones and capacity types
			}
			c.byName[it.Name] = append(c.byName[it.Name], v)
		}
		listing[t] = v.typ
		previous = v.typ
	}
	return c.shared(listing)
}

func (c *typeCache) shared(listing []*overlay.Type) []*overlay.Type {
	find := func() int {
		return slices.IndexFunc(c.listings, func(l []*overlay.Type) bool { return slices.Equal(l, listing) })
	}
	if at := find(); at >= 0 {
		return c.listings[at]
	}
	// A provider that lists from a map has another order each time.
	slices.SortFunc(listing, func(a, b *overlay.Type) int { return strings.Compare(a.Name, b.Name) })
	if at := find(); at >= 0 {
		return c.listings[at]
	}
	c.listings = append(c.listings, listing)
	return listing
}

// endEvaluation forgets the provider's objects, and the types that no pool has listed.
func (c *typeCache) endEvaluation(*overlay.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.listings) == 0 {
		return // the provider was not asked
	}
	c.listings = nil
	for name, variants := range c.byName {
		kept := slices.DeleteFunc(variants, func(v *variant) bool { return v.compared == nil })
		for _, v := range kept {
			v.compared = nil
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
		if v.compared != nil && sameMap(v.compared.Requirements, it.Requirements) && sameOfferings(v.compared, it) {
			return v
		}
	}
	for _, v := range variants {
		labelsCompared := v.compared != nil && sameMap(v.compared.Requirements, it.Requirements)
		if (labelsCompared || describes(v.typ.Labels, it.Requirements)) && describesEach(v.typ.Offerings, it.Offerings) {
			v.compared = it
			return v
		}
	}
	return nil
}

func sameOfferings(a, b *cloudprovider.InstanceType) bool {
	return slices.EqualFunc(a.Offerings, b.Offerings, func(x, y *cloudprovider.Offering) bool {
		return x == y || sameMap(x.Requirements, y.Requirements)
	})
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
