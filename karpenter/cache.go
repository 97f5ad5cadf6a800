package karpenter

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/internal/intern"
	"github.com/crdsmith/crdsmith/overlay"
)

// typeCache gives all of a provider's types with the same name and labels one
// engine type, whichever pool or call they come from. Reads take no lock.
type typeCache struct {
	byName atomic.Pointer[map[string][]*entry] // copied on write

	mu       sync.Mutex
	listings [][]*overlay.Type // the distinct ones since the last evaluation
	doubted  time.Time
}

type entry struct {
	// seen is the latest of the provider's types that had these labels.
	seen atomic.Pointer[sighting]
	typ  *overlay.Type
	// verified is whether the labels were compared since the last call of doubt.
	verified atomic.Bool
	// shapes has the capacities that it has come with.
	shapes recent[*shape]
}

// sighting recognises a type by the identity of its requirement maps, which
// providers share between calls. Holding the maps keeps their addresses unique.
type sighting struct {
	match
	requirements scheduling.Requirements
	offerings    []scheduling.Requirements
}

// match is the engine's form of one of the provider's types.
type match struct {
	entry *entry // nil if no evaluation has seen the type
	typ   *overlay.Type
	// order has each offering's position in typ, or is nil if that is the provider's own.
	order []int
}

func (m match) offering(o int) int {
	if m.order == nil {
		return o
	}
	return m.order[o]
}

func (c *typeCache) load() map[string][]*entry {
	if m := c.byName.Load(); m != nil {
		return *m
	}
	return nil
}

// find serves a read. A type that no evaluation has seen is converted and not kept.
func (c *typeCache) find(types []*cloudprovider.InstanceType, found []match) {
	byName := c.load()
	var table intern.Table
	for t, it := range types {
		if found[t] = lookUp(byName[it.Name], it); found[t].entry == nil {
			found[t] = match{typ: typeOf(&table, it)}
		}
	}
}

// learn serves an evaluation. Pools that list the same types get the same slice.
func (c *typeCache) learn(types []*cloudprovider.InstanceType) []*overlay.Type {
	listing, byName := make([]*overlay.Type, len(types)), c.load()
	for t, it := range types {
		if found := lookUpVerified(byName[it.Name], it); found.entry.shapeOf(it.Capacity) != nil {
			listing[t] = found.typ
		}
	}
	if slices.Contains(listing, nil) {
		c.addMissing(types, listing)
	}
	slices.SortFunc(listing, func(a, b *overlay.Type) int { return strings.Compare(a.Name, b.Name) })

	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.IndexFunc(c.listings, func(l []*overlay.Type) bool { return slices.Equal(l, listing) }); at >= 0 {
		return c.listings[at]
	}
	c.listings = append(c.listings, listing)
	return listing
}

// addMissing fills the gaps in listing.
func (c *typeCache) addMissing(types []*cloudprovider.InstanceType, listing []*overlay.Type) {
	c.mu.Lock()
	defer c.mu.Unlock()
	byName := make(map[string][]*entry, len(types))
	maps.Copy(byName, c.load())
	var table intern.Table
	shapes, previous := shapeTable{}, &overlay.Type{}
	for t, it := range types {
		if listing[t] != nil {
			continue
		}
		// Another pool may have added it meanwhile.
		e := lookUpVerified(byName[it.Name], it).entry
		if e == nil {
			e = &entry{typ: typeOf(&table, it)}
			if slices.EqualFunc(e.typ.Offerings, previous.Offerings, slices.Equal) {
				e.typ.Offerings = previous.Offerings // most types have the same zones and capacity types
			}
			e.verified.Store(true)
			e.remember(it, nil)
			previous, byName[it.Name] = e.typ, append(slices.Clip(byName[it.Name]), e)
		}
		if e.shapeOf(it.Capacity) == nil {
			e.shapes.add(shapes.of(it.Capacity))
		}
		listing[t] = e.typ
	}
	c.byName.Store(&byName)
}

// keepOnly forgets the types that no pool offers any more, and the merges for earlier snapshots.
func (c *typeCache) keepOnly(snapshot *overlay.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inUse := sets.New(snapshot.Types()...)
	kept := make(map[string][]*entry, len(inUse))
	for name, entries := range c.load() {
		for _, e := range entries {
			for _, s := range e.shapes.load() {
				s.merges.clear()
			}
			if inUse.Has(e.typ) {
				kept[name] = append(kept[name], e)
			}
		}
	}
	c.byName.Store(&kept)
	c.listings = nil
}

// doubt has the next evaluation compare every type's labels, unless that was asked for within the given time.
// Comparing is most of an evaluation's cost, and an edit to an overlay is no reason for it.
func (c *typeCache) doubt(unlessWithin time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.doubted) < unlessWithin {
		return
	}
	c.doubted = time.Now()
	for _, entries := range c.load() {
		for _, e := range entries {
			e.verified.Store(false)
		}
	}
}

// lookUp tries identity on every variant of a type before it compares labels.
func lookUp(variants []*entry, it *cloudprovider.InstanceType) match {
	for _, e := range variants {
		if s := e.seen.Load(); s != nil && s.recognises(it) {
			return s.match
		}
	}
	for _, e := range variants {
		if order, ok := e.compare(it, e.seen.Load()); ok {
			return e.remember(it, order)
		}
	}
	return match{}
}

// lookUpVerified also compares the labels of an entry in doubt, since identity would miss an edit in place.
func lookUpVerified(variants []*entry, it *cloudprovider.InstanceType) match {
	found := lookUp(variants, it)
	e := found.entry
	if e == nil || e.verified.Load() {
		return found
	}
	if order, ok := e.compare(it, nil); ok && slices.Equal(order, found.order) {
		e.verified.Store(true)
		return found
	}
	e.seen.Store(nil)
	return lookUp(variants, it)
}

func (s *sighting) recognises(it *cloudprovider.InstanceType) bool {
	return sameMap(s.requirements, it.Requirements) && len(it.Requirements) == len(s.typ.Labels) &&
		slices.EqualFunc(s.offerings, it.Offerings, func(seen scheduling.Requirements, o *cloudprovider.Offering) bool {
			return sameMap(seen, o.Requirements)
		})
}

func sameMap(a, b scheduling.Requirements) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

func (e *entry) remember(it *cloudprovider.InstanceType, order []int) match {
	s := &sighting{match: match{e, e.typ, order}, requirements: it.Requirements, offerings: make([]scheduling.Requirements, len(it.Offerings))}
	for o, offering := range it.Offerings {
		s.offerings[o] = offering.Requirements
	}
	e.seen.Store(s)
	return s.match
}

// compare reports whether it has the entry's labels and offerings. Providers
// build offerings from maps, so any order will do. The type's own labels are
// taken on trust if they are the very map of an earlier sighting.
func (e *entry) compare(it *cloudprovider.InstanceType, earlier *sighting) (order []int, ok bool) {
	own := e.typ.Offerings
	trusted := earlier != nil && sameMap(earlier.requirements, it.Requirements) && len(it.Requirements) == len(e.typ.Labels)
	if len(it.Offerings) != len(own) || !trusted && !describes(e.typ.Labels, it.Requirements) {
		return nil, false
	}
	for o, offering := range it.Offerings {
		if order == nil {
			if describes(own[o], offering.Requirements) {
				continue
			}
			order = make([]int, len(own))
			for i := range order {
				order[i] = i
			}
		}
		// order[o:] are the positions still free.
		at := slices.IndexFunc(order[o:], func(i int) bool { return describes(own[i], offering.Requirements) })
		if at < 0 {
			return nil, false
		}
		order[o], order[o+at] = order[o+at], order[o]
	}
	return order, true
}
