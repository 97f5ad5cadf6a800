// Package render writes previews and explanations as tables, JSON, YAML and
// CSV. What users named stays text: no terminal or spreadsheet acts on it.
package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// What the default table may take up. The wide one has no limits.
const (
	maxOverlays = 25
	maxPoolRows = 12
	maxNotes    = 10
	maxCell     = 40
)

// table is a page of aligned blocks.
type table struct {
	out  *bufio.Writer
	wide bool
}

// Table writes a report for people.
func Table(w io.Writer, r *preview.Report, wide bool) error {
	t := table{bufio.NewWriter(w), wide}
	t.overlays(r)
	t.pools(r.Pools)
	if c := r.Changes; c != nil {
		t.line("")
		t.line(fmt.Sprintf("Against the cluster today, this changes the price of %s and the capacity of %s.",
			text.Count(c.Prices, "offering"), text.Count(c.Capacities, "instance type")))
	}
	t.notes(NotReady(r), "not ready")
	t.notes(Warnings(r), "warnings")
	return t.out.Flush()
}

// NotReady says why each overlay is not ready, unless an error in a file has said so.
func NotReady(r *preview.Report) []string {
	var lines []string
	for _, o := range r.Overlays {
		if !o.Ready && (!o.Refused || o.CurrentReason != "") {
			lines = append(lines, "not ready: "+o.Name+": "+o.Message)
		}
	}
	return lines
}

// Warnings returns a line for each warning.
func Warnings(r *preview.Report) []string {
	lines := make([]string, len(r.Warnings))
	for i, w := range r.Warnings {
		lines[i] = "warning: " + w
	}
	return lines
}

// line leaves errors to Flush, which returns the first.
func (t table) line(s string) { _, _ = t.out.WriteString(text.Line(s) + "\n") }

func (t table) block(rows [][]string) {
	w := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = text.Line(cell); !t.wide {
				row[i] = text.Clip(row[i], maxCell)
			}
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
}

func (t table) notes(lines []string, what string) {
	for i, line := range lines {
		if i == 0 {
			t.line("")
		}
		if i == maxNotes && !t.wide {
			t.line(fmt.Sprintf("... and %d more %s (-o wide lists all)", len(lines)-i, what))
			return
		}
		t.line(line)
	}
}

// column is one column of the overlay table.
type column struct {
	title string
	shown bool
	cell  func(preview.Overlay) string
}

func (t table) columns(r *preview.Report) []column {
	ifValid := func(cell func(preview.Overlay) string) func(preview.Overlay) string {
		return func(o preview.Overlay) string {
			if o.Reason == overlay.Invalid.Reason() {
				return ""
			}
			return cell(o)
		}
	}
	priced := r.HasCatalog()
	return slices.DeleteFunc([]column{
		{"OVERLAY", true, func(o preview.Overlay) string { return o.Name }},
		{"CHANGE", len(r.Overlays) > 0 && r.Overlays[0].Change != "", func(o preview.Overlay) string { return string(o.Change) }},
		{"STATE", true, state},
		{"WEIGHT", true, ifValid(func(o preview.Overlay) string { return strconv.FormatInt(o.Weight, 10) })},
		{"POOLS", priced && t.wide, ifValid(func(o preview.Overlay) string { return strconv.Itoa(o.MatchedNodePools) })},
		{"TYPES", priced && t.wide, ifValid(func(o preview.Overlay) string { return strconv.Itoa(o.MatchedInstanceTypes) })},
		{"MATCHES", priced, ifValid(func(o preview.Overlay) string { return strconv.Itoa(o.MatchedOfferings) })},
		{"WINS", priced, ifValid(wins)},
		{"PRICE CHANGE", priced, priceChange},
		{"RIVAL", true, t.rivals},
		{"SETS", t.wide || !priced, func(o preview.Overlay) string { return pairs(o.Sets, ",") }},
		{"SOURCE", t.wide, func(o preview.Overlay) string { return cmp.Or(o.Source, "cluster") }},
	}, func(c column) bool { return !c.shown })
}

func (t table) overlays(r *preview.Report) {
	shown, rest := r.Overlays, []preview.Overlay(nil)
	if len(shown) > maxOverlays && !t.wide {
		shown = slices.SortedStableFunc(slices.Values(shown), func(a, b preview.Overlay) int { return urgency(b) - urgency(a) })
		shown, rest = shown[:maxOverlays], shown[maxOverlays:]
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
	case !o.Ready:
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
	if o.CurrentReason != "" && o.CurrentReason != o.Reason {
		return states[o.Reason] + " (was " + states[o.CurrentReason] + ")"
	}
	return states[o.Reason]
}

func wins(o preview.Overlay) string {
	var parts []string
	if o.PricesWon > 0 {
		parts = append(parts, text.Count(o.PricesWon, "price"))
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
		span, format = *percent, percentage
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
	if t.wide {
		return strings.Join(o.ConflictsWith, ",")
	}
	return text.Abridge(o.ConflictsWith, 1)
}

// pairs writes a map as key=value, in order.
func pairs(m map[string]string, separator string) string {
	entries := slices.Sorted(maps.Keys(m))
	for i, key := range entries {
		entries[i] = key + "=" + m[key]
	}
	return strings.Join(entries, separator)
}

func (t table) pools(pools []preview.Pool) {
	if len(pools) == 0 {
		return
	}
	rows := [][]string{{"POOL", "CHEAPEST BEFORE", "PRICE", "CHEAPEST AFTER", "PRICE"}}
	if t.wide {
		rows[0] = append(rows[0], "OVERLAY")
	}
	for _, pool := range pools {
		depth := max(len(pool.Before), len(pool.After), 1)
		if !t.wide {
			depth = min(depth, 3, max(maxPoolRows/len(pools), 1))
		}
		name := pool.Name
		if pool.Assumed {
			name += " (assumed)"
		} else if pool.Change != "" && pool.Change != preview.Unchanged {
			name += " (" + string(pool.Change) + ")"
		}
		for i := range depth {
			rows = append(rows, slices.Concat([]string{name}, cheap(pool.Before, i)[:2], cheap(pool.After, i))[:len(rows[0])])
			name = ""
		}
	}
	t.line("")
	if len(pools) <= maxPoolRows || t.wide {
		t.block(rows)
		return
	}
	t.block(rows[:1+maxPoolRows])
	t.line(fmt.Sprintf("... and %d more (-o wide lists all, --nodepool picks one)", len(pools)-maxPoolRows))
}

// cheap returns the cells for an offering, its price and its overlay.
func cheap(top []preview.Cheap, i int) []string {
	if i >= len(top) {
		return []string{"-", "-", "-"}
	}
	c := top[i]
	return []string{strings.TrimSpace(c.InstanceType + " " + preview.Describe(c.Labels)), preview.Decimal(c.Price), cmp.Or(c.PriceOverlay, "-")}
}
