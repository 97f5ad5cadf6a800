package preview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// The codes in Overlay.Warnings. A departure's is "departure-" and its number.
const (
	warnNoMatch      = "no-match"
	warnUnknownLabel = "unknown-label"
	warnUnknownValue = "unknown-value"
	warnHidden       = "hidden"
	warnNoEffect     = "no-effect"
	warnUnsigned     = "unsigned-adjustment"
	warnZeroPrice    = "zero-price"
)

func (r *Report) warn() {
	switch {
	case r.index == nil:
		r.Warnings = append(r.Warnings, "no catalog: conflicts are judged from requirements alone, and nothing is matched or priced (give one with --catalog)")
	case r.proposed.assumed:
		r.Warnings = append(r.Warnings, fmt.Sprintf("no NodePool was given: assuming one named %q, without labels or requirements", r.shown[0].Name))
	}
	if len(r.Overlays) == 0 {
		r.Warnings = append(r.Warnings, "no NodeOverlay was found")
	}
	for _, pool := range r.Pools {
		if len(pool.After) == 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("NodePool %q: its requirements allow no available offering in the catalog", pool.Name))
		}
	}

	departures := map[string][]stock.Departure{}
	for _, d := range stock.Departures(r.proposed.input) {
		departures[d.Overlay] = append(departures[d.Overlay], d)
	}
	known, hiders, dead := newVocabulary(r.proposed), r.hiders(), r.deadEnds()
	for rank, result := range r.proposed.snapshot.Results() {
		if result.State == overlay.Invalid {
			continue
		}
		o, source := &r.Overlays[rank], &r.proposed.input.Overlays[result.Index]
		warn := func(code, format string, args ...any) {
			r.Warnings = append(r.Warnings, o.Name+": "+fmt.Sprintf(format, args...))
			if !slices.Contains(o.Warnings, code) {
				o.Warnings = append(o.Warnings, code)
			}
		}
		switch {
		case len(result.Contradictions) > 0:
			warn(warnNoMatch, "%s", result.Message())
		case r.index != nil:
			r.warnSelector(source, o, known, dead[o.Name], warn)
		}
		if hider, ok := hiders[o.Name]; ok {
			warn(warnHidden, "is wholly hidden: wherever it matches, another overlay wins, such as %s", hider)
		}
		warnEffects(o, warn)
		for _, d := range departures[o.Name] {
			warn("departure-"+strconv.Itoa(d.Number), "%s (departure %d)", d.Message, d.Number)
		}
	}
}

type warnFunc func(code, format string, args ...any)

func warnEffects(o *Overlay, warn warnFunc) {
	switch adjustment, adjusts := o.Sets["priceAdjustment"]; {
	case len(o.Sets) == 0:
		warn(warnNoEffect, "sets no price, priceAdjustment or capacity")
	case adjusts && strings.TrimLeft(adjustment, "+-") == adjustment:
		warn(warnUnsigned, "the unsigned priceAdjustment %q sets the price; write %q to add to it", adjustment, "+"+adjustment)
	case adjusts && o.zeroed > 0 && !strings.HasSuffix(adjustment, "%"):
		warn(warnZeroPrice, "priceAdjustment %q is an amount, not a percentage, and makes %s free", adjustment, text.Count(o.zeroed, "offering"))
	}
}

// warnSelector reports keys and values that nothing has. Where the overlay matches
// nothing and they do not explain it, the requirement at deadEnd does.
func (r *Report) warnSelector(source *overlay.Overlay, o *Overlay, known vocabulary, deadEnd int, warn warnFunc) {
	explained := o.MatchedOfferings > 0
	blame := func(code string, fatal bool, message string) {
		if fatal && !explained {
			explained, o.Warnings, message = true, append(o.Warnings, warnNoMatch), "matches nothing: "+message
		}
		warn(code, "%s", message)
	}
	for _, req := range source.Requirements {
		values, ok := known[r.proposed.input.Rules.StableKey(req.Key)]
		if !ok {
			needsKey := req.Operator != overlay.NotIn && req.Operator != overlay.DoesNotExist
			blame(warnUnknownLabel, needsKey, fmt.Sprintf("neither the catalog nor a pool has the label %s%s", req.Key, known.nearestKey(req.Key)))
			continue
		}
		missing := slices.DeleteFunc(slices.Clone(req.Values), values.Has)
		if len(missing) == 0 || req.Operator != overlay.In && req.Operator != overlay.NotIn {
			continue
		}
		fatal := req.Operator == overlay.In && len(missing) == len(req.Values)
		hint := text.DidYouMean(missing[0], values.UnsortedList())
		if hint == "" && !fatal {
			continue // a list may well name more than this catalog has
		}
		if hint == "" {
			hint = "; its values are " + text.Abridge(sets.List(values), 6)
		}
		blame(warnUnknownValue, fatal, fmt.Sprintf("nothing has %s=%s%s", req.Key, text.Abridge(missing, 3), hint))
	}
	switch {
	case explained:
	case len(source.Requirements) == 0:
		warn(warnNoMatch, "matches nothing: no pool has an offering")
	case deadEnd == 0:
		warn(warnNoMatch, "matches nothing: no offering meets %s", source.Requirements[0])
	default:
		warn(warnNoMatch, "matches nothing: no offering meets %s and the requirements before it", source.Requirements[deadEnd])
	}
}
