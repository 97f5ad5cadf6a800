package preview

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/flatten"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// probesAtOnce bounds a view of probes, which has an entry for each probe and offering.
const probesAtOnce = 32

// loser is an overlay that matches somewhere without winning a slot there.
type loser struct {
	index int
	// setting is the one that loses.
	setting overlay.Setting
	wholly  bool
	// winner is an overlay that wins in its place, once one is found.
	winner string
}

// warnOfHidden warns about overlays that win nothing, and about adjustments that others hide in part.
func (r *Report) warnOfHidden() {
	losers := r.losers()
	for batch := range slices.Chunk(losers, probesAtOnce) {
		r.findWinners(batch)
	}
	for _, l := range losers {
		switch o := r.byIndex[l.index]; {
		case l.wholly:
			r.warnAbout(o, warnHidden, "is wholly hidden: wherever it matches, another overlay wins, such as %s",
				l.winner)
		case l.winner != "":
			r.warnAbout(o, warnPartlyHidden,
				"is hidden in part: its %s does not apply to %s, where another overlay wins, "+
					"such as %s; resolutionPolicy: Stack would apply both",
				l.setting.Text, text.Count(o.MatchedOfferings-o.PricesWon, "offering"), l.winner)
		}
	}
}

func (r *Report) losers() []loser {
	var losers []loser
	for i, o := range r.byIndex {
		settings := r.proposed.Overlays[i].Settings
		if !o.Ready || o.MatchedOfferings == 0 || len(settings) == 0 || r.isFlattened(o.Name) {
			continue
		}
		price := slices.IndexFunc(settings, func(s overlay.Setting) bool { return s.Slot.Scope == overlay.PerOffering })
		adjusts := price >= 0 && r.proposed.Effects[i].Price.Op != v1alpha1.PriceSet
		switch {
		case o.MadeAvailable > 0 || o.mayMakeAvailable > 0:
			// The provider takes its price, also where another overlay wins.
		case o.PricesWon == 0 && o.ResourcesWon == 0:
			losers = append(losers, loser{index: i, setting: settings[0], wholly: true})
		case adjusts && o.PricesWon < o.MatchedOfferings:
			losers = append(losers, loser{index: i, setting: settings[price]})
		}
	}
	return losers
}

// isFlattened reports whether flatten wrote an overlay. Those hide each other by design.
func (r *Report) isFlattened(name string) bool {
	object := unstructured.Unstructured{Object: r.in.Proposed.Overlays[name]}
	return object.GetLabels()[flatten.LabelKey] == flatten.LabelValue
}

// findWinners asks the engine where the losers match, so that no matching is done here.
func (r *Report) findWinners(losers []loser) {
	// With a slot of its own, a probe wins wherever it matches.
	probes := make([]overlay.Overlay, len(losers))
	for i, l := range losers {
		probes[i] = r.proposed.Overlays[l.index]
		probes[i].Settings = []overlay.Setting{{Slot: overlay.Slot{Effect: "probe", Key: probes[i].Name}}}
	}
	probed := r.proposed.Probe(probes)
	for _, pool := range r.proposed.Pools {
		if !slices.ContainsFunc(losers, func(l loser) bool { return l.winner == "" }) {
			return
		}
		matches, winners := probed.Winners(pool), r.proposed.Winners(pool)
		for t, typ := range pool.Types {
			for o := range typ.Offerings {
				for _, match := range matches.Offering(t, o) {
					r.noteWinner(&losers[match.Index], winners.Offering(t, o))
					r.noteWinner(&losers[match.Index], winners.Type(t))
				}
			}
		}
	}
}

func (r *Report) noteWinner(l *loser, wins []*overlay.Win) {
	for _, win := range wins {
		if l.winner != "" || win.Slot != l.setting.Slot || win.Stacks {
			continue
		}
		// Nothing is lost where the winner makes the same change.
		if l.wholly || r.proposed.Effects[win.Index].Price != r.proposed.Effects[l.index].Price {
			l.winner = win.Overlay
		}
	}
}
