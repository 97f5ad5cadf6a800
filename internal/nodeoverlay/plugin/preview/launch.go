package preview

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const (
	spot     = "spot"
	onDemand = "on-demand"
)

// lowest is the least price of some offerings, and the first overlay that applies to that one.
type lowest struct {
	price float64
	win   *overlay.Win
	found bool
}

func (l lowest) above(price float64) bool { return !l.found || price < l.price }

// checkSpot warns if overlays put a pool's cheapest on-demand offering below all of its spot ones.
func (r *Report) checkSpot(view *evaluation.View) {
	before, after := map[string]lowest{}, map[string]lowest{}
	for t := range view.Pool.Types {
		for o, offering := range view.Offerings(t) {
			kind := capacityTypeOf(offering.Labels)
			price, win := view.Price(t, o, offering.Price)
			lowerBefore, lowerAfter := before[kind].above(offering.Price), after[kind].above(price)
			if !offering.Available || !lowerBefore && !lowerAfter || !view.Allows(t, o) {
				continue
			}
			if lowerBefore {
				before[kind] = lowest{offering.Price, nil, true}
			}
			if lowerAfter {
				after[kind] = lowest{price, win, true}
			}
		}
	}
	undercut := func(least map[string]lowest) bool {
		return least[spot].found && least[onDemand].found && least[onDemand].price < least[spot].price
	}
	cause := cmp.Or(after[onDemand].win, after[spot].win)
	if after[onDemand].price >= before[onDemand].price {
		cause = cmp.Or(after[spot].win, cause)
	}
	if cause == nil || !undercut(after) || undercut(before) {
		return
	}
	r.warnAbout(r.byIndex[cause.Index], warnSpotUndercut,
		"puts on-demand (%s) below all spot offerings (from %s) in pool %s, which allows both; "+
			"AWS drops spot that is dearer than on-demand from a launch, which can then fail",
		evaluation.Decimal(evaluation.Tidy(after[onDemand].price)),
		evaluation.Decimal(evaluation.Tidy(after[spot].price)),
		view.Pool.Name)
}

// fleetSwitches has the pools whose spot launches on AWS change strategy. Karpenter annotates a NodeClaim if any
// offering of any of its instance types has an overlaid price, even an offering that the claim rules out.
type fleetSwitches struct {
	pools []string
	// needless has, by an overlay's index, the pools that it switches without changing a price that they can launch.
	needless map[int][]string
}

func (f *fleetSwitches) add(views poolViews) {
	annotating, useful := annotators(views.proposed)
	if len(annotating) == 0 {
		return
	}
	if views.current != nil {
		if already, _ := annotators(views.current); len(already) > 0 {
			return
		}
	}
	name := views.proposed.Pool.Name
	f.pools = append(f.pools, name)
	for index := range annotating.Difference(useful) {
		f.needless[index] = append(f.needless[index], name)
	}
}

// annotators returns the overlays that get a pool's spot claims
// annotated, and those that change a price which the pool can launch.
func annotators(view *evaluation.View) (annotating, useful sets.Set[int]) {
	annotating, useful = sets.New[int](), sets.New[int]()
	for t := range view.Pool.Types {
		var applied []int
		for o, offering := range view.Offerings(t) {
			_, wins := view.PriceStack(t, o, offering.Price)
			for _, win := range wins {
				applied = append(applied, win.Index)
				if !useful.Has(win.Index) && view.Allows(t, o) {
					useful.Insert(win.Index)
				}
			}
		}
		if !annotating.HasAll(applied...) && launchesSpot(view, t) {
			annotating.Insert(applied...)
		}
	}
	return annotating, useful
}

func launchesSpot(view *evaluation.View, t int) bool {
	for o, offering := range view.Offerings(t) {
		if offering.Available && capacityTypeOf(offering.Labels) == spot && view.Allows(t, o) {
			return true
		}
	}
	return false
}

func (r *Report) warnOfFleet(f fleetSwitches) {
	if len(f.pools) > 0 {
		r.warnf(warnFleetStrategy, "AWS will launch spot by capacity-optimized-prioritized in place of "+
			"price-capacity-optimized in %s (%s), whose NodeClaims get the annotation "+
			"karpenter.sh/price-overlay-applied",
			text.Count(len(f.pools), "pool"), text.Abridge(f.pools, 10))
	}
	for index, pools := range f.needless {
		leaveOut := overlay.Requirement{Key: karpenterrules.PoolLabel, Operator: overlay.NotIn, Values: pools}
		r.warnAbout(r.byIndex[index], warnFleetStrategy,
			"changes the fleet strategy, and no price that can be launched, "+
				"in %s; add the requirement %s", text.Count(len(pools), "pool"), leaveOut)
	}
}

// unpricedTypes returns the instance types for which AWS has no price at all, and whether the catalog lists offerings.
func (r *Report) unpricedTypes() map[string]bool {
	unpriced := map[string]bool{}
	for _, entry := range r.opts.Catalog.Entries() {
		if !slices.ContainsFunc(entry.Offerings, hasPrice) {
			unpriced[entry.Name] = len(entry.Offerings) > 0
		}
	}
	return unpriced
}

// warnOfUnpriced warns about an overlay that seems meant to price a type which AWS has no price for, and does not.
func (r *Report) warnOfUnpriced(o *Overlay, source *overlay.Overlay, unpriced map[string]bool) {
	var named, unlisted, others []string
	for _, requirement := range source.Requirements {
		if requirement.Key != karpenterrules.InstanceTypeLabel || requirement.Operator != overlay.In {
			others = append(others, requirement.String())
			continue
		}
		for _, name := range requirement.Values {
			listsOfferings, isUnpriced := unpriced[name]
			if isUnpriced && r.proposed.PricedBy(name) < 0 {
				named = append(named, name)
			} else if isUnpriced && !listsOfferings {
				unlisted = append(unlisted, name)
			}
		}
	}
	if o.mayMakeAvailable > 0 {
		r.warnAbout(o, warnUnknownMatch, "makes up to %s available that AWS has no price for; "+
			"in which of their zones EC2 sells them is unknown", text.Count(o.mayMakeAvailable, "offering"))
	}
	if len(unlisted) > 0 {
		r.warnAbout(o, warnUnknownMatch, "AWS has no price for %s and will take one from an overlay, "+
			"but the offerings that this makes available are unknown to the catalog",
			text.Abridge(unlisted, namedTypes))
	}
	if len(named) == 0 && (o.unpricedWins == 0 || o.unpricedWins < o.PricesWon) {
		return
	}
	advice := "write such an overlay"
	if _, setsPrice := o.Sets["price"]; setsPrice && len(named) > 0 && len(others) > 0 {
		advice = "remove the requirement " + text.Abridge(others, namedTypes)
	}
	r.warnAbout(o, warnUnpriced,
		"leaves %s unavailable: AWS has no price there, and takes one only from an overlay with "+
			"spec.price and the one requirement %s In; %s",
		cmp.Or(text.Abridge(named, namedTypes), "what it matches"), karpenterrules.InstanceTypeLabel, advice)
}

func hasPrice(o catalog.Offering) bool { return !evaluation.IsUnpriced(o) }
