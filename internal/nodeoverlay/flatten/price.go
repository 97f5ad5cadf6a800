package flatten

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
)

// combination is the overlays that apply to an offering's price, in order. It is empty for an untouched offering.
type combination struct {
	members []*overlay.Win
	// formula does what they all do to any price. It is nil for a mix of percentages and amounts.
	formula *v1alpha1.PriceChange
	places  []place
}

// priceGroup is the offerings that one plain price can serve.
type priceGroup struct {
	*combination
	// fixed is set where the combination's formula does not do. The group then has one base price, and one result.
	fixed       bool
	base, price float64
}

// prices returns the layers that set prices.
func (c *compiler) prices() ([]layer, error) {
	combinations, groups := c.groupOfferings()
	var layers []layer
	for _, comb := range combinations {
		layers = append(layers, c.layersOf(comb, groups)...)
	}
	all := c.index(sortedPlaces(groups))
	for round := 1; ; round++ {
		views, err := c.judge(layers)
		if err != nil {
			return nil, err
		}
		wrong := slices.DeleteFunc(slices.Clone(all.places), func(at place) bool {
			return sameNumber(priceAt(views, at), priceAt(c.views, at))
		})
		if len(wrong) == 0 {
			return layers, nil
		}
		if round == maxRounds {
			return nil, c.cannotSelect("price", wrong[0])
		}
		layers = append(c.pinPrices(wrong, all, groups, nil), layers...)
	}
}

func priceAt(views []*evaluation.View, at place) float64 {
	view := views[at.pool]
	price, _ := view.Price(at.typ, at.offering, view.Offerings(at.typ)[at.offering].Price)
	return price
}

// sameNumber allows for rounding, also where a subtraction leaves next to nothing.
func sameNumber(a, b float64) bool { return math.Abs(a-b) <= 1e-11*max(a, b)+1e-15 }

// groupOfferings returns the combinations that occur, each before those that it contains,
// and the group of each offering.
func (c *compiler) groupOfferings() ([]*combination, map[place]priceGroup) {
	byName, groups := map[string]*combination{}, map[place]priceGroup{}
	find := func(members []*overlay.Win) *combination {
		key := strings.Join(namesOf(members), " ")
		if byName[key] == nil {
			byName[key] = &combination{members: slices.Clone(members), formula: c.fold(members)}
		}
		return byName[key]
	}
	for p, view := range c.views {
		for t := range view.Pool.Types {
			for o, offering := range view.Offerings(t) {
				price, members := view.PriceStack(t, o, offering.Price)
				group := priceGroup{combination: find(members)}
				// A formula also fails where the winner stops at 0 before an amount is stacked on it.
				if group.formula == nil || !sameNumber(group.formula.Apply(offering.Price), price) {
					group = priceGroup{group.combination, true, offering.Price, evaluation.Tidy(price)}
				}
				group.places = append(group.places, place{p, t, o})
				groups[place{p, t, o}] = group
			}
		}
	}
	rank := map[int]int{}
	for i, result := range c.source.Results() {
		rank[result.Index] = i
		// An overlay from which AWS takes a missing price must stay as it is, even where it never applies alone.
		source := &c.source.Overlays[result.Index]
		if result.State == overlay.Accepted && c.unpriced.HasAny(karpenterrules.AWSPricedTypes(source)...) {
			find([]*overlay.Win{{Overlay: result.Name, Index: result.Index}})
		}
	}
	delete(byName, "")

	// Where two combinations match one offering, the right one has the better winner, or else stacks more.
	winnerRank := func(comb *combination) int {
		if comb.members[0].Stacks {
			return len(rank)
		}
		return rank[comb.members[0].Index]
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *combination) int {
		return cmp.Or(winnerRank(a)-winnerRank(b), len(b.members)-len(a.members),
			slices.Compare(namesOf(a.members), namesOf(b.members)))
	}), groups
}

func namesOf(members []*overlay.Win) []string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Overlay
	}
	return names
}

// fold returns one change that does what all the members do, or nil. It
// works out scale*base + amount in exact decimals, so that -10% and +3% give -7.3%.
func (c *compiler) fold(members []*overlay.Win) *v1alpha1.PriceChange {
	one, hundred := big.NewRat(1, 1), big.NewRat(100, 1)
	scale, amount := big.NewRat(1, 1), new(big.Rat)
	for _, member := range members {
		change := c.source.Effects[member.Index].Price
		if len(members) == 1 {
			return &change
		}
		number, _ := new(big.Rat).SetString(evaluation.Decimal(change.Amount))
		switch change.Op {
		case v1alpha1.PriceSet:
			scale.SetInt64(0)
			amount.Set(number)
		case v1alpha1.PriceAdd:
			amount.Add(amount, number)
		case v1alpha1.PriceScale:
			factor := number.Add(one, number.Quo(number, hundred))
			scale.Mul(scale, factor)
			amount.Mul(amount, factor)
		}
	}
	sum, _ := amount.Float64()
	switch {
	case scale.Sign() == 0:
		return &v1alpha1.PriceChange{Op: v1alpha1.PriceSet, Amount: max(sum, 0)}
	case scale.Cmp(one) == 0:
		return &v1alpha1.PriceChange{Op: v1alpha1.PriceAdd, Amount: sum}
	case amount.Sign() == 0:
		percent, _ := scale.Mul(scale.Sub(scale, one), hundred).Float64()
		return &v1alpha1.PriceChange{Op: v1alpha1.PriceScale, Amount: percent}
	default:
		return nil
	}
}

// layersOf returns a combination's fixed prices, and below them its formula.
func (c *compiler) layersOf(comb *combination, groups map[place]priceGroup) []layer {
	var all []overlay.Requirement
	for _, member := range comb.members {
		all = append(all, c.source.Overlays[member.Index].Requirements...)
	}
	requirements, possible := c.forStock(all)
	if !possible {
		// The members match through different values of one label. Mending will name the offerings.
		return nil
	}
	fixed := slices.DeleteFunc(slices.Clone(comb.places), func(at place) bool { return !groups[at].fixed })
	var layers []layer
	if len(fixed) > 0 {
		layers = c.pinPrices(fixed, c.index(comb.places), groups, requirements)
	}
	if comb.formula == nil || len(fixed) > 0 && len(fixed) == len(comb.places) {
		return layers
	}
	return append(layers, layer{c.plainPrice(priceGroup{combination: comb}, requirements)})
}

// pinPrices gives the targets their prices by overlays that name them, and no other group among the candidates.
func (c *compiler) pinPrices(
	targets []place, candidates placeIndex, groups map[place]priceGroup, within []overlay.Requirement,
) []layer {
	var pins []pin
	for _, members := range split(targets, func(at place) priceGroup { return groups[at] }) {
		group := groups[members[0]]
		others := candidates.near(members, func(at place) bool { return groups[at] != group })
		for _, s := range c.selectors(members, others, overlay.PerOffering) {
			requirements, possible := c.forStock(slices.Concat(within, s.requirements))
			if possible {
				pins = append(pins, pin{c.plainPrice(group, requirements), s.loose})
			}
		}
	}
	return pack(pins)
}

func (c *compiler) plainPrice(group priceGroup, requirements []overlay.Requirement) plain {
	var steps []string
	for _, member := range group.members {
		steps = append(steps, fmt.Sprintf("%s (%s)", member.Overlay, c.source.Effects[member.Index].Price))
	}
	p := plain{
		name:         cmp.Or(strings.Join(namesOf(group.members), "-and-"), "unchanged"),
		origin:       cmp.Or(strings.Join(steps, ", then "), "no overlay applies here"),
		sources:      namesOf(group.members),
		requirements: requirements,
		price:        group.formula,
	}
	if group.fixed {
		p.name += "-" + evaluation.Decimal(group.base)
		p.origin += ", on a base price of " + evaluation.Decimal(group.base)
		p.price = &v1alpha1.PriceChange{Op: v1alpha1.PriceSet, Amount: group.price}
		p.fixed = true
	}
	if group.fixed && group.base == 0 {
		// A provider lists as free what it has no price for yet. Once it
		// has one, a fixed price of only the fees would undercut every other type.
		p.price.Op = v1alpha1.PriceAdd
	}
	if c.wouldPriceByAccident(p, group) {
		always := overlay.Requirement{Key: karpenterrules.PoolLabel, Operator: overlay.Exists}
		p.requirements = append(slices.Clip(p.requirements), always)
	}
	return p
}

// wouldPriceByAccident reports whether p has come out in the one form from which AWS's provider
// takes a missing price, though it does not stand for such an overlay. That would make the type available.
func (c *compiler) wouldPriceByAccident(p plain, group priceGroup) bool {
	if p.price.Op != v1alpha1.PriceSet {
		return false
	}
	asOverlay := overlay.Overlay{Requirements: p.requirements, Settings: []overlay.Setting{{Field: "price"}}}
	meant := len(group.members) == 1 && karpenterrules.AWSPricedTypes(&c.source.Overlays[group.members[0].Index]) != nil
	return !meant && c.unpriced.HasAny(karpenterrules.AWSPricedTypes(&asOverlay)...)
}
