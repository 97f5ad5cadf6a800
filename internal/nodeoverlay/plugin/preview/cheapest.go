package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// ranked is how many of a pool's cheapest offerings a report lists.
const ranked = 5

// Pool has the cheapest available offerings that a pool's requirements allow,
// one for each instance type and capacity type.
type Pool struct {
	Name string `json:"name"`
	// Assumed reports that no pool was given, and this one has no labels.
	Assumed bool `json:"assumed,omitempty"`
	// Unknown reports that the catalog does not cover the pool.
	Unknown bool `json:"unknown,omitempty"`
	// UnknownTypes counts the instance types that are left out, since the pool requires a
	// label that is unknown for them, or a size was asked for and theirs is unknown.
	UnknownTypes int    `json:"unknownInstanceTypes,omitempty"`
	Change       Change `json:"change,omitempty"`
	// Before is the earlier state, or else without overlays.
	Before []Cheap `json:"cheapestBefore"`
	After  []Cheap `json:"cheapestAfter"`
}

// Cheap is one of a pool's cheapest offerings.
type Cheap struct {
	InstanceType string         `json:"instanceType"`
	Labels       catalog.Labels `json:"labels,omitempty"`
	Price        float64        `json:"price"`
	PricedBy
	// Unknown reports that the price may be another, by a label that the catalog does not know.
	Unknown bool `json:"unknown,omitempty"`

	typ, offering int
}

func (r *Report) summarise(views poolViews) Pool {
	pool := views.proposed.Pool
	summary := Pool{
		Name: pool.Name, Assumed: r.poolIsAssumed(), Unknown: !r.opts.Catalog.Covers(pool.Name),
		After: r.cheapest(views.proposed),
	}
	if views.current == nil {
		summary.Before = r.cheapest(r.proposed.Bare().View(pool))
	} else {
		summary.Before = r.cheapest(views.current)
	}
	if views.current != nil && !summary.Assumed {
		summary.Change = changeOf(pool.Name, r.in.Current.Pools, r.in.Proposed.Pools)
	}
	if r.possible != nil {
		r.markUnknown(&summary, views.proposed)
	}
	r.markUnknownSizes(&summary, views.proposed)
	switch {
	case len(summary.After) > 0 || summary.Unknown || summary.UnknownTypes > 0:
	case len(r.opts.Size) > 0:
		r.warnf(warnNoOffering, "NodePool %q: no available offering that it allows has the size asked for%s",
			pool.Name, r.missingResource(views.proposed))
	default:
		r.warnf(warnNoOffering, "NodePool %q: no offering that its requirements allow is available and usable",
			pool.Name)
	}
	return summary
}

func (r *Report) markUnknown(summary *Pool, certain *evaluation.View) {
	pool := certain.Pool
	pool.Types = r.possible.Catalog.Types(pool.Name)
	possible := r.possible.View(pool)
	for i, c := range summary.After {
		price, _ := possible.Price(c.typ, c.offering, possible.Offerings(c.typ)[c.offering].Price)
		summary.After[i].Unknown = evaluation.Tidy(price) != c.Price
	}
	for t := range pool.Types {
		if possible.AllowsType(t) && !certain.AllowsType(t) {
			summary.UnknownTypes++
		}
	}
	if summary.UnknownTypes > 0 {
		r.warnf(warnUnknownMatch, "NodePool %q: its cheapest offerings leave out %s whose %s is unknown", pool.Name,
			text.Count(summary.UnknownTypes, "instance type"), strings.Join(r.unknownKeys(pool.Requirements), " or "))
	}
}

func (r *Report) listDeletedPools() {
	if r.current == nil {
		return
	}
	for _, pool := range r.current.Pools {
		if r.isShown(pool) && changeOf(pool.Name, r.in.Current.Pools, r.in.Proposed.Pools) == Deleted {
			before := r.cheapest(r.current.View(pool))
			r.Pools = append(r.Pools, Pool{Name: pool.Name, Change: Deleted, Before: before, After: []Cheap{}})
		}
	}
}

// cheapest ranks what a pool may launch.
func (r *Report) cheapest(view *evaluation.View) []Cheap {
	top := []Cheap{}
	for t, typ := range view.Pool.Types {
		for o, offering := range view.Offerings(t) {
			c := Cheap{InstanceType: typ.Name, Labels: offering.Labels, typ: t, offering: o}
			c.Price, _ = view.Price(t, o, offering.Price)
			// The cheap tests come first: few offerings get as far as the others.
			contends := offering.Available && (len(top) < ranked || compareCheap(c, top[ranked-1]) < 0)
			if contends && view.Allows(t, o) && r.isBigEnough(view, t) {
				top = rank(top, c)
			}
		}
	}
	for i, c := range top {
		_, wins := view.PriceStack(c.typ, c.offering, 0)
		top[i].PricedBy = pricedBy(wins)
		top[i].Price = evaluation.Tidy(c.Price)
	}
	return top
}

func compareCheap(a, b Cheap) int {
	if order := cmp.Or(cmp.Compare(a.Price, b.Price), cmp.Compare(a.InstanceType, b.InstanceType)); order != 0 {
		return order
	}
	return cmp.Compare(Describe(a.Labels), Describe(b.Labels))
}

func capacityTypeOf(labels catalog.Labels) string {
	return Label(labels, karpenterrules.CapacityTypeLabel)
}

// rank adds c to a sorted list, unless that has a cheaper offering of the same instance type and capacity type.
func rank(top []Cheap, c Cheap) []Cheap {
	same := slices.IndexFunc(top, func(other Cheap) bool {
		return other.InstanceType == c.InstanceType && capacityTypeOf(other.Labels) == capacityTypeOf(c.Labels)
	})
	if same >= 0 {
		if compareCheap(top[same], c) <= 0 {
			return top
		}
		top = slices.Delete(top, same, same+1)
	}
	at, _ := slices.BinarySearchFunc(top, c, compareCheap)
	top = slices.Insert(top, at, c)
	return top[:min(len(top), ranked)]
}
