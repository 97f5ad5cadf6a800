package preview

import (
	"maps"
	"math"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
)

// PriceChange is the range of an overlay's own effect, over the offerings whose price it wins or stacks on.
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

func (r *Range) include(x float64) { *r = Range{min(r.Min, x), max(r.Max, x)} }

func (r *Range) tidy() { *r = Range{evaluation.Tidy(r.Min), evaluation.Tidy(r.Max)} }

// Changes counts what the files would change in the pools shown, once in each pool.
type Changes struct {
	Prices     int `json:"offeringPrices"`
	Capacities int `json:"instanceTypeCapacities"`
}

// tally goes through every offering of every pool.
func (r *Report) tally() {
	if r.current != nil {
		r.Changes = &Changes{}
	}
	capacity, fleet := capacityWins{}, fleetSwitches{needless: map[int][]string{}}
	for _, pool := range r.proposed.Pools {
		views := r.views(pool)
		r.countWins(views.proposed)
		capacity.add(views.proposed)
		r.checkSpot(views.proposed)
		if r.onAWS() {
			fleet.add(views)
		}
		if !r.isShown(pool) {
			continue
		}
		r.Pools = append(r.Pools, r.summarise(views))
		if views.current != nil {
			r.Changes.add(views)
		}
	}
	r.listDeletedPools()
	r.warnOfCapacity(capacity)
	r.warnOfFleet(fleet)
	for _, o := range r.byIndex {
		if o.PriceChange != nil {
			o.PriceChange.tidy()
		}
	}
}

func (c *PriceChange) tidy() {
	c.Amount.tidy()
	if c.Percent != nil {
		c.Percent.tidy()
	}
}

func (r *Report) countWins(view *evaluation.View) {
	for t := range view.Pool.Types {
		for e := range view.CapacityEntries(t) {
			r.byIndex[e.Win.Index].ResourcesWon++
		}
		entry := view.Entry(t)
		for o, offering := range view.Offerings(t) {
			for step := range view.Steps(t, o, offering.Price) {
				winner := r.byIndex[step.Index]
				winner.addPrice(step.Before, step.After)
				if r.onAWS() && evaluation.IsUnpriced(offering) {
					winner.unpricedWins++
				}
			}
			if offering.Available && !entry.Offerings[o].Available {
				r.countMadeAvailable(view.Pool.Types[t])
			}
		}
	}
}

func (r *Report) countMadeAvailable(t *overlay.Type) {
	o := r.byIndex[r.proposed.PricedBy(t.Name)]
	if r.opts.Catalog.IsUnknownFor(t, karpenterrules.ZoneLabel) {
		o.mayMakeAvailable++
	} else {
		o.MadeAvailable++
	}
}

func (o *Overlay) addPrice(before, after float64) {
	o.PricesWon++
	difference := after - before
	if o.PriceChange == nil {
		o.PriceChange = &PriceChange{Amount: Range{difference, difference}}
	}
	o.PriceChange.Amount.include(difference)
	if before <= 0 {
		return
	}
	if after <= 0 {
		o.madeFree++
	}
	// JSON has no infinity, which a tiny base could give.
	percent := max(min(difference/before*100, math.MaxFloat32), -math.MaxFloat32)
	if o.PriceChange.Percent == nil {
		o.PriceChange.Percent = &Range{percent, percent}
	}
	o.PriceChange.Percent.include(percent)
}

func (c *Changes) add(v poolViews) {
	for t := range v.proposed.Pool.Types {
		capacityBefore, _ := v.current.Capacity(t, nil)
		capacityAfter, _ := v.proposed.Capacity(t, nil)
		if !maps.EqualFunc(capacityBefore, capacityAfter, resource.Quantity.Equal) {
			c.Capacities++
		}
		offeredBefore := v.current.Offerings(t)
		for o, offering := range v.proposed.Offerings(t) {
			before, _ := v.current.Price(t, o, offeredBefore[o].Price)
			after, _ := v.proposed.Price(t, o, offering.Price)
			if before != after && evaluation.Tidy(before) != evaluation.Tidy(after) {
				c.Prices++
			}
		}
	}
}
