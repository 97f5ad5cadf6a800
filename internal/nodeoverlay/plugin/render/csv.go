package render

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/text"
)

// CSV writes a row for each offering that some overlay touches, as it is computed.
func CSV(w io.Writer, r *preview.Report) error {
	out := csv.NewWriter(w)
	row := []string{
		"nodePool", "instanceType", "capacityType", "zone", "otherLabels", "available",
		"basePrice", "price", "priceOverlay", "capacity", "capacityOverlays",
	}
	if r.Changes != nil {
		row = append(row, "currentPrice", "currentPriceOverlay", "currentCapacity", "currentCapacityOverlays")
	}
	if err := out.Write(row); err != nil {
		return err
	}
	for o := range r.Offerings() {
		row = append(row[:0], o.NodePool, o.InstanceType,
			preview.Label(o.Labels, karpenterrules.CapacityTypeLabel),
			preview.Label(o.Labels, karpenterrules.ZoneLabel),
			strings.Join(preview.OtherLabels(o.Labels), " "),
			strconv.FormatBool(o.Available), evaluation.Decimal(o.BasePrice))
		row = appendOutcome(row, &o.Outcome)
		if o.Current != nil {
			row = appendOutcome(row, o.Current)
		}
		for i := range row {
			row[i] = inert(row[i])
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func appendOutcome(row []string, o *preview.Outcome) []string {
	return append(row, evaluation.Decimal(o.Price), o.Names(), pairs(o.Capacity, " "), pairs(o.CapacityOverlays, " "))
}

// inert keeps a spreadsheet from reading a cell as a formula. No number in a row is negative.
func inert(cell string) string {
	cell = text.Line(cell)
	if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
