package preview

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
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
	// Current is the outcome in the cluster today, where files were laid over one.
	Current *Outcome `json:"current,omitempty"`
}

// Outcome is what overlays make of an offering.
type Outcome struct {
	Price        float64 `json:"price"`
	PriceOverlay string  `json:"priceOverlay,omitempty"`
	// Capacity holds only what overlays set.
	Capacity         map[string]string `json:"capacity"`
	CapacityOverlays map[string]string `json:"capacityOverlays"`
}

func (o *Outcome) touched() bool { return o != nil && (o.PriceOverlay != "" || len(o.Capacity) > 0) }

// Offerings yields the offerings that some overlay touches, now or in the
// cluster today. It holds the winners of one pool at a time.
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

// poolViews has the winners in one pool.
type poolViews struct {
	pool     overlay.Pool
	index    *catalogindex.Index
	proposed nodeoverlay.View
	current  *nodeoverlay.View
}

func (r *Report) views(pool overlay.Pool) poolViews {
	v := poolViews{pool: pool, index: r.index, proposed: nodeoverlay.NewView(r.proposed.snapshot, pool)}
	if r.current != nil {
		today := r.current.pool(pool)
		today.Types = pool.Types
		v.current = new(nodeoverlay.NewView(r.current.snapshot, today))
	}
	return v
}

func (v poolViews) offerings(t int) []Offering {
	entry := v.index.Entry(v.pool.Types[t])
	offerings := make([]Offering, len(entry.Offerings))
	proposed := outcomes(v.proposed, t, entry)
	for i, o := range entry.Offerings {
		offerings[i] = Offering{NodePool: v.pool.Name, InstanceType: entry.Name, Labels: o.Labels, Available: o.Available, BasePrice: o.Price, Outcome: proposed[i]}
		if o.Labels == nil {
			offerings[i].Labels = catalog.Labels{}
		}
	}
	if v.current != nil {
		for i, current := range outcomes(*v.current, t, entry) {
			offerings[i].Current = &current
		}
	}
	return offerings
}

func outcomes(view nodeoverlay.View, t int, entry *catalog.InstanceType) []Outcome {
	capacity, winners := map[string]string{}, map[string]string{}
	for e := range view.CapacityEntries(t) {
		capacity[string(e.Key)], winners[string(e.Key)] = e.Win.Text, e.Win.Overlay
	}
	all := make([]Outcome, len(entry.Offerings))
	for i, o := range entry.Offerings {
		all[i] = Outcome{Price: o.Price, Capacity: capacity, CapacityOverlays: winners}
		if price, win := view.Price(t, i, o.Price); win != nil {
			all[i].Price, all[i].PriceOverlay = tidy(price), win.Overlay
		}
	}
	return all
}

// tidy drops the noise of binary arithmetic: 0.0336 less 10% is 0.03024, not 0.030239999999999996.
func tidy(x float64) float64 {
	var buf [32]byte
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], x, 'g', 12, 64)), 64)
	return rounded
}

// Decimal writes a price in full, without an exponent.
func Decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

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
	return strings.TrimSpace(Label(labels, karpenterrules.CapacityTypeLabel) + " " + Label(labels, karpenterrules.ZoneLabel))
}

// OtherLabels returns those that Describe leaves out, as key=value in order.
func OtherLabels(labels catalog.Labels) []string {
	var others []string
	for key, values := range labels {
		if stable := cmp.Or(aliases[key], key); stable != karpenterrules.CapacityTypeLabel && stable != karpenterrules.ZoneLabel && len(values) > 0 {
			others = append(others, key+"="+strings.Join(values, ","))
		}
	}
	slices.Sort(others)
	return others
}
