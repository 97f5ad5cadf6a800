package preview

import (
	"cmp"
	"math"
	"slices"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// ranked is how many of a pool's cheapest offerings a report lists.
const ranked = 5

// PriceChange is the range of an overlay's effect, over the offerings whose price it wins.
type PriceChange struct {
	Amount Range `json:"amount"`
	// Percent is nil if all of them were free.
	Percent *Range `json:"percent,omitempty"`
}

// Range is a closed interval.
type Range struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

func (r *Range) include(x float64) { r.Min, r.Max = min(r.Min, x), max(r.Max, x) }

// Pool has the cheapest available offerings that a pool's requirements allow,
// one for each instance type and capacity type.
type Pool struct {
	Name string `json:"name"`
	// Assumed reports that no pool was given, and this one has no labels.
	Assumed bool   `json:"assumed,omitempty"`
	Change  Change `json:"change,omitempty"`
	// Before is without overlays; where files were laid over a cluster, it is that cluster today.
	Before []Cheap `json:"cheapestBefore"`
	After  []Cheap `json:"cheapestAfter"`
}

// Cheap is one of a pool's cheapest offerings.
type Cheap struct {
	InstanceType string         `json:"instanceType"`
	Labels       catalog.Labels `json:"labels,omitempty"`
	Price        float64        `json:"price"`
	PriceOverlay string         `json:"priceOverlay,omitempty"`
}

// Changes counts what the files would change in the pools shown, once in each pool.
type Changes struct {
	Prices     int `json:"offeringPrices"`
	Capacities int `json:"instanceTypeCapacities"`
}

// tally goes through every offering of every pool.
func (r *Report) tally(in *input.Input) {
	byIndex := make([]*Overlay, len(r.proposed.input.Overlays))
	for rank, result := range r.proposed.snapshot.Results() {
		byIndex[result.Index] = &r.Overlays[rank]
	}
	if r.current != nil {
		r.Changes = &Changes{}
	}
	for _, pool := range r.proposed.input.Pools {
		views := r.views(pool)
		views.countWins(byIndex)
		if !slices.ContainsFunc(r.shown, func(p overlay.Pool) bool { return p.Name == pool.Name }) {
			continue
		}
		summary := Pool{Name: pool.Name, Assumed: r.proposed.assumed, After: r.cheapest(pool, &views.proposed)}
		if r.current == nil {
			summary.Before = r.cheapest(pool, nil)
		} else {
			summary.Before = r.cheapest(r.current.pool(pool), views.current)
			if !summary.Assumed {
				summary.Change = changeOf(pool.Name, in.Current.Pools, in.Proposed.Pools)
			}
			views.countChanges(r.Changes)
		}
		r.Pools = append(r.Pools, summary)
	}
	for _, o := range byIndex {
		if c := o.PriceChange; c != nil {
			c.Amount = Range{tidy(c.Amount.Min), tidy(c.Amount.Max)}
			if c.Percent != nil {
				c.Percent = &Range{tidy(c.Percent.Min), tidy(c.Percent.Max)}
			}
		}
	}
}

func (v poolViews) countWins(overlays []*Overlay) {
	for t, typ := range v.pool.Types {
		for e := range v.proposed.CapacityEntries(t) {
			overlays[e.Win.Index].ResourcesWon++
		}
		for i, offering := range v.index.Entry(typ).Offerings {
			if price, win := v.proposed.Price(t, i, offering.Price); win != nil {
				overlays[win.Index].addPrice(offering.Price, price)
			}
		}
	}
}

func (o *Overlay) addPrice(base, price float64) {
	o.PricesWon++
	if o.PriceChange == nil {
		o.PriceChange = &PriceChange{Amount: Range{price - base, price - base}}
	}
	o.PriceChange.Amount.include(price - base)
	if base == 0 {
		return
	}
	if price == 0 {
		o.zeroed++
	}
	// JSON has no infinity, which a tiny base could give.
	percent := min((price-base)/base*100, math.MaxFloat32)
	if o.PriceChange.Percent == nil {
		o.PriceChange.Percent = &Range{percent, percent}
	}
	o.PriceChange.Percent.include(percent)
}

func (v poolViews) countChanges(changes *Changes) {
	capacity := func(view nodeoverlay.View, t int) (values []string) {
		for e := range view.CapacityEntries(t) {
			values = append(values, string(e.Key)+"="+e.Win.Canonical)
		}
		slices.Sort(values)
		return values
	}
	for t, typ := range v.pool.Types {
		if !slices.Equal(capacity(v.proposed, t), capacity(*v.current, t)) {
			changes.Capacities++
		}
		for i, offering := range v.index.Entry(typ).Offerings {
			after, _ := v.proposed.Price(t, i, offering.Price)
			if before, _ := v.current.Price(t, i, offering.Price); before != after {
				changes.Prices++
			}
		}
	}
}

// cheapest ranks what a pool may launch, at the prices of view, or the catalog's if that is nil.
func (r *Report) cheapest(pool overlay.Pool, view *nodeoverlay.View) []Cheap {
	launchable := r.proposed.input.Rules.Launchable(pool)
	top := []Cheap{}
	for t, typ := range pool.Types {
		for i, offering := range r.index.Entry(typ).Offerings {
			c := Cheap{InstanceType: typ.Name, Labels: offering.Labels, Price: offering.Price}
			if view != nil {
				var win *overlay.Win
				if c.Price, win = view.Price(t, i, c.Price); win != nil {
					c.PriceOverlay = win.Overlay
				}
			}
			if offering.Available && (len(top) < ranked || compareCheap(c, top[ranked-1]) < 0) && launchable(typ, i) {
				top = rank(top, c)
			}
		}
	}
	for i := range top {
		top[i].Price = tidy(top[i].Price)
	}
	return top
}

func compareCheap(a, b Cheap) int {
	if order := cmp.Or(cmp.Compare(a.Price, b.Price), cmp.Compare(a.InstanceType, b.InstanceType)); order != 0 {
		return order
	}
	return cmp.Compare(Describe(a.Labels), Describe(b.Labels))
}

// rank adds c to a sorted list, unless that has a cheaper offering of the same instance type and capacity type.
func rank(top []Cheap, c Cheap) []Cheap {
	same := slices.IndexFunc(top, func(other Cheap) bool {
		return other.InstanceType == c.InstanceType &&
			Label(other.Labels, karpenterrules.CapacityTypeLabel) == Label(c.Labels, karpenterrules.CapacityTypeLabel)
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
