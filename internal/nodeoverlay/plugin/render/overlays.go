package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// column is one column of the overlay table.
type column struct {
	title string
	shown bool
	cell  func(preview.Overlay) string
}

// ifJudged leaves a cell empty for an overlay that is invalid or deleted.
func ifJudged(cell func(preview.Overlay) string) func(preview.Overlay) string {
	return func(o preview.Overlay) string {
		if o.Reason == overlay.Invalid.Reason() || o.Change == preview.Deleted {
			return ""
		}
		return cell(o)
	}
}

func (t table) columns(r *preview.Report) []column {
	type row = preview.Overlay
	priced := r.HasCatalog()
	compared := len(r.Overlays) > 0 && r.Overlays[0].Change != ""
	disputed := slices.ContainsFunc(r.Overlays, func(o row) bool {
		return o.Stock != nil && o.Stock.Reason != o.Reason
	})
	return slices.DeleteFunc([]column{
		{"OVERLAY", true, func(o row) string { return o.Name }},
		{"CHANGE", compared, func(o row) string { return string(o.Change) }},
		{"STATE", true, state},
		{"STOCK", disputed, stockState},
		{"WEIGHT", true, ifJudged(func(o row) string { return strconv.FormatInt(o.Weight, 10) })},
		{"POOLS", priced && t.wide, ifJudged(func(o row) string { return strconv.Itoa(o.MatchedNodePools) })},
		{"TYPES", priced && t.wide, ifJudged(func(o row) string { return strconv.Itoa(o.MatchedInstanceTypes) })},
		{"MATCHES", priced, ifJudged(matches)},
		{"WINS", priced, ifJudged(wins)},
		{"PRICE CHANGE", priced, priceChange},
		{"RIVAL", true, t.rivals},
		{"SETS", t.wide || !priced, sets},
		{"SOURCE", t.wide, source},
	}, func(c column) bool { return !c.shown })
}

func (t table) overlays(r *preview.Report) {
	shown, rest := r.Overlays, []preview.Overlay(nil)
	if len(shown) > maxOverlays && !t.wide {
		sorted := slices.Clone(shown)
		slices.SortStableFunc(sorted, func(a, b preview.Overlay) int { return urgency(b) - urgency(a) })
		shown = sorted[:maxOverlays]
		rest = sorted[maxOverlays:]
	}
	rows := make([][]string, len(shown)+1)
	for _, c := range t.columns(r) {
		rows[0] = append(rows[0], c.title)
		for i, o := range shown {
			rows[i+1] = append(rows[i+1], cmp.Or(c.cell(o), "-"))
		}
	}
	t.block(rows)
	if len(rest) > 0 {
		ready := len(slices.DeleteFunc(slices.Clone(rest), func(o preview.Overlay) bool { return !o.Ready }))
		t.line(fmt.Sprintf("... and %d more, %d of them Ready (-o wide lists all)", len(rest), ready))
	}
}

// urgency decides which overlays keep their row when not all fit.
func urgency(o preview.Overlay) int {
	switch {
	case o.Change != "" && (o.Change != preview.Unchanged || o.CurrentReason != o.Reason):
		return 3
	case o.Failed():
		return 2
	case len(o.Warnings) > 0:
		return 1
	default:
		return 0
	}
}

var states = map[string]string{
	overlay.Accepted.Reason(): "Ready",
	overlay.Invalid.Reason():  "Invalid",
	overlay.Conflict.Reason(): "Conflict",
}

func state(o preview.Overlay) string {
	switch {
	case o.Change == preview.Deleted:
		return ""
	case len(o.MayConflictWith) > 0:
		return "Unknown"
	case o.CurrentReason != "" && o.CurrentReason != o.Reason:
		return states[o.Reason] + " (was " + states[o.CurrentReason] + ")"
	default:
		return states[o.Reason]
	}
}

func stockState(o preview.Overlay) string {
	if o.Stock == nil {
		return ""
	}
	return states[o.Stock.Reason]
}

func matches(o preview.Overlay) string {
	if o.UnknownOfferings > 0 {
		return fmt.Sprintf("%d, %d unknown", o.MatchedOfferings, o.UnknownOfferings)
	}
	return strconv.Itoa(o.MatchedOfferings)
}

func sets(o preview.Overlay) string {
	if o.Stacks {
		return pairs(o.Sets, ",") + " (stacks)"
	}
	return pairs(o.Sets, ",")
}

func source(o preview.Overlay) string {
	if o.Change == preview.Deleted {
		return ""
	}
	return cmp.Or(o.Source, "cluster")
}

func wins(o preview.Overlay) string {
	var parts []string
	if o.PricesWon > 0 && o.Stacks {
		parts = append(parts, text.Count(o.PricesWon, "price")+", stacked")
	} else if o.PricesWon > 0 {
		parts = append(parts, text.Count(o.PricesWon, "price"))
	}
	if o.MadeAvailable > 0 {
		parts = append(parts, fmt.Sprint(o.MadeAvailable, " made available"))
	}
	if o.ResourcesWon > 0 {
		parts = append(parts, text.Count(o.ResourcesWon, "resource"))
	}
	return cmp.Or(strings.Join(parts, ", "), "0")
}

func priceChange(o preview.Overlay) string {
	if o.PriceChange == nil {
		return ""
	}
	span, format := o.PriceChange.Amount, func(x float64) string { return fmt.Sprintf("%+.4g", x) }
	if percent := o.PriceChange.Percent; percent != nil {
		span = *percent
		format = percentage
	}
	if low, high := format(span.Min), format(span.Max); low != high {
		return low + " to " + high
	}
	return format(span.Min)
}

func percentage(x float64) string {
	if math.Abs(x) < 1 {
		return fmt.Sprintf("%+.2g%%", x)
	}
	return strings.TrimSuffix(fmt.Sprintf("%+.1f", x), ".0") + "%"
}

func (t table) rivals(o preview.Overlay) string {
	names := slices.Concat(o.ConflictsWith, o.MayConflictWith)
	if len(names) == 0 && o.RefusedByStock() {
		names = o.Stock.ConflictsWith
	}
	if t.wide {
		return strings.Join(names, ",")
	}
	return text.Abridge(names, 1)
}
