package preview

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// Offering is one offering in one pool. Its maps are shared, and read-only.
type Offering struct {
	NodePool     string         `json:"nodePool"`
	InstanceType string         `json:"instanceType"`
	Labels       catalog.Labels `json:"labels"`
	Available    bool           `json:"available"`
	BasePrice    float64        `json:"basePrice"`
	Outcome
	// Current is the outcome in the earlier state, if there is one.
	Current *Outcome `json:"current,omitempty"`
}

// Outcome is what overlays make of an offering.
type Outcome struct {
	Price float64 `json:"price"`
	PricedBy
	// Capacity holds only what overlays set.
	Capacity         map[string]string `json:"capacity"`
	CapacityOverlays map[string]string `json:"capacityOverlays"`
}

// PricedBy names the overlays that make a price.
type PricedBy struct {
	// PriceOverlay is the first that applies: the winner, if there is one.
	PriceOverlay string `json:"priceOverlay,omitempty"`
	// PriceOverlays has them all in order, where there are several.
	PriceOverlays []string `json:"priceOverlays,omitempty"`
}

func pricedBy(wins []*overlay.Win) PricedBy {
	var by PricedBy
	if len(wins) > 0 {
		by.PriceOverlay = wins[0].Overlay
	}
	if len(wins) > 1 {
		for _, win := range wins {
			by.PriceOverlays = append(by.PriceOverlays, win.Overlay)
		}
	}
	return by
}

// Names returns the overlays in order, with commas between them.
func (by PricedBy) Names() string {
	return cmp.Or(strings.Join(by.PriceOverlays, ","), by.PriceOverlay)
}

func (o *Outcome) touched() bool { return o != nil && (o.PriceOverlay != "" || len(o.Capacity) > 0) }

// Offerings yields the offerings that some overlay touches, now or in the
// earlier state. It holds the winners of one pool at a time.
func (r *Report) Offerings() iter.Seq[Offering] {
	return func(yield func(Offering) bool) {
		for _, pool := range r.shown {
			views := r.views(pool)
			for t := range pool.Types {
				for _, o := range views.offerings(t) {
					if (o.touched() || o.Current.touched()) && !yield(o) {
						return
					}
				}
			}
		}
	}
}

// poolViews has the winners in one pool. current is nil unless there is an earlier state.
type poolViews struct{ proposed, current *evaluation.View }

func (r *Report) views(pool overlay.Pool) poolViews {
	v := poolViews{proposed: r.proposed.View(pool)}
	if r.current != nil {
		v.current = r.current.View(r.current.Pool(pool))
	}
	return v
}

func (v poolViews) offerings(t int) []Offering {
	var offerings []Offering
	proposed := outcomes(v.proposed, t)
	for i, o := range v.proposed.Offerings(t) {
		if o.Labels == nil {
			o.Labels = catalog.Labels{}
		}
		offerings = append(offerings, Offering{
			NodePool: v.proposed.Pool.Name, InstanceType: v.proposed.Pool.Types[t].Name,
			Labels: o.Labels, Available: o.Available, BasePrice: o.Price, Outcome: proposed[i],
		})
	}
	if v.current != nil {
		for i, current := range outcomes(v.current, t) {
			offerings[i].Current = &current
		}
	}
	return offerings
}

func outcomes(view *evaluation.View, t int) []Outcome {
	capacity, winners := map[string]string{}, map[string]string{}
	for e := range view.CapacityEntries(t) {
		capacity[string(e.Key)] = e.Win.Text
		winners[string(e.Key)] = e.Win.Overlay
	}
	var all []Outcome
	for i, o := range view.Offerings(t) {
		price, wins := view.PriceStack(t, i, o.Price)
		if len(wins) > 0 {
			price = evaluation.Tidy(price)
		}
		all = append(all, Outcome{price, pricedBy(wins), capacity, winners})
	}
	return all
}

var aliases = karpenterrules.Default().Aliases

// Label returns the values that labels have for a stable key, under any of its names.
func Label(labels catalog.Labels, key string) string {
	if values, ok := labels[key]; ok {
		return strings.Join(values, ",")
	}
	for name, values := range labels {
		if aliases[name] == key {
			return strings.Join(values, ",")
		}
	}
	return ""
}

// Describe names an offering by its capacity type and zone, as in "spot us-east-1a".
func Describe(labels catalog.Labels) string {
	return strings.TrimSpace(Label(labels, karpenterrules.CapacityTypeLabel) + " " +
		Label(labels, karpenterrules.ZoneLabel))
}

// OtherLabels returns those that Describe leaves out, as key=value in order.
func OtherLabels(labels catalog.Labels) []string {
	var others []string
	for key, values := range labels {
		stable := cmp.Or(aliases[key], key)
		if stable != karpenterrules.CapacityTypeLabel && stable != karpenterrules.ZoneLabel && len(values) > 0 {
			others = append(others, key+"="+strings.Join(values, ","))
		}
	}
	slices.Sort(others)
	return others
}
