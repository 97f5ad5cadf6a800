package preview

import (
	"slices"
	"strconv"

	"github.com/crdsmith/crdsmith/overlay"
)

// probe asks the engine about made-up overlays, so that no matching is done here.
func (r *Report) probe(overlays []overlay.Overlay) *overlay.Snapshot {
	in := r.proposed.input
	in.Overlays, in.Previous = overlays, r.proposed.snapshot.Snapshot
	return overlay.Evaluate(in)
}

// deadEnds returns, for each overlay that matches nothing, the index of the
// first requirement that leaves no offering.
func (r *Report) deadEnds() map[string]int {
	type prefix struct {
		overlay string
		last    int
	}
	var (
		probes   []overlay.Overlay
		prefixes []prefix
	)
	for _, result := range r.proposed.snapshot.Results() {
		if result.Matched == nil || result.Matched.Offerings > 0 {
			continue
		}
		requirements := r.proposed.input.Overlays[result.Index].Requirements
		for i := range requirements {
			probes = append(probes, overlay.Overlay{Name: strconv.Itoa(len(probes)), Requirements: requirements[:i+1]})
			prefixes = append(prefixes, prefix{result.Name, i})
		}
	}
	if len(probes) == 0 {
		return nil
	}
	ends := map[string]int{}
	for _, result := range r.probe(probes).Results() {
		p := prefixes[result.Index]
		if end, ok := ends[p.overlay]; result.Matched != nil && result.Matched.Offerings == 0 && (!ok || p.last < end) {
			ends[p.overlay] = p.last
		}
	}
	return ends
}

// probesAtOnce bounds a view of probes, which has an entry for each probe and offering.
const probesAtOnce = 32

// hiders returns, for each overlay that matches but wins nothing, one that wins in its place.
func (r *Report) hiders() map[string]string {
	var hidden []overlay.Overlay
	for _, result := range r.proposed.snapshot.Results() {
		o := r.proposed.input.Overlays[result.Index]
		if result.State == overlay.Accepted && result.Matched != nil && result.Matched.Offerings > 0 && result.Wins == 0 && len(o.Settings) > 0 {
			hidden = append(hidden, o)
		}
	}
	found := map[string]string{}
	for batch := range slices.Chunk(hidden, probesAtOnce) {
		// With a slot of its own, a probe wins wherever it matches.
		probes := slices.Clone(batch)
		for i, o := range probes {
			probes[i].Settings = []overlay.Setting{{Slot: overlay.Slot{Effect: "probe", Key: o.Name}}}
		}
		matches, want := r.probe(probes), len(found)+len(batch)
		for _, pool := range r.proposed.input.Pools {
			if len(found) < want {
				findHiders(pool, batch, matches.View(pool), r.proposed.snapshot.View(pool), found)
			}
		}
	}
	return found
}

func findHiders(pool overlay.Pool, hidden []overlay.Overlay, matches, winners *overlay.View, found map[string]string) {
	done := make([]bool, len(hidden))
	for t, typ := range pool.Types {
		for o := range typ.Offerings {
			for _, match := range matches.Offering(t, o) {
				if done[match.Index] {
					continue
				}
				done[match.Index] = true
				for _, win := range slices.Concat(winners.Offering(t, o), winners.Type(t)) {
					if win.Slot == hidden[match.Index].Settings[0].Slot && found[match.Overlay] == "" {
						found[match.Overlay] = win.Overlay
					}
				}
			}
		}
	}
}
