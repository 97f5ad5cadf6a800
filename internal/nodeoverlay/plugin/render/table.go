// Package render writes previews and explanations as tables, JSON, YAML and
// CSV. What users named stays text: no terminal or spreadsheet acts on it.
package render

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/text"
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
	t.pools(r)
	if c := r.Changes; c != nil {
		t.line("")
		earlier := "the cluster today"
		if r.ComparesFiles() {
			earlier = "the files before"
		}
		t.line(fmt.Sprintf("Against %s, this changes the price of %s and the capacity of %s.",
			earlier, text.Count(c.Prices, "offering"), text.Count(c.Capacities, "instance type")))
	}
	t.notes(NotReady(r), "not ready")
	t.notes(Warnings(r), "warnings")
	return t.out.Flush()
}

// NotReady says why each overlay is not ready, unless an error in a file has said so.
func NotReady(r *preview.Report) []string {
	var lines []string
	for _, o := range r.Overlays {
		if !o.Ready && o.Change != preview.Deleted && (!o.Refused || o.CurrentReason != "") {
			lines = append(lines, "not ready: "+o.Name+": "+o.Message)
		}
		if o.RefusedByStock() {
			lines = append(lines, "not ready under stock Karpenter: "+o.Name+": "+o.Stock.Message+
				" (--engine chooses one verdict)")
		}
		if len(o.MayConflictWith) > 0 {
			lines = append(lines, "verdict unknown: "+o.Name+": may conflict with "+text.Abridge(o.MayConflictWith, 5)+
				" at the same weight, where the catalog cannot tell")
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
			row[i] = text.Line(cell)
			if !t.wide {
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

// pairs writes a map as key=value, in order.
func pairs(m map[string]string, separator string) string {
	entries := slices.Sorted(maps.Keys(m))
	for i, key := range entries {
		entries[i] = key + "=" + m[key]
	}
	return strings.Join(entries, separator)
}
