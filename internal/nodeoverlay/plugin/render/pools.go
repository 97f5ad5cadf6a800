package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
)

func (t table) pools(r *preview.Report) {
	pools := r.Pools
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
		name := poolTitle(pool)
		for i := range depth {
			row := slices.Concat([]string{name}, cheap(pool.Before, i)[:2], cheap(pool.After, i))
			rows = append(rows, row[:len(rows[0])])
			name = ""
		}
	}
	t.line("")
	if len(r.Size()) > 0 {
		amounts := map[string]string{}
		for name, amount := range r.Size() {
			amounts[string(name)] = amount.String()
		}
		t.line("With at least " + pairs(amounts, ", ") + ":")
	}
	if len(pools) <= maxPoolRows || t.wide {
		t.block(rows)
		return
	}
	t.block(rows[:1+maxPoolRows])
	t.line(fmt.Sprintf("... and %d more (-o wide lists all, --nodepool picks one)", len(pools)-maxPoolRows))
}

func poolTitle(pool preview.Pool) string {
	switch {
	case pool.Unknown:
		return pool.Name + " (unknown)"
	case pool.Assumed:
		return pool.Name + " (assumed)"
	case pool.Change != "" && pool.Change != preview.Unchanged:
		return pool.Name + " (" + string(pool.Change) + ")"
	default:
		return pool.Name
	}
}

// cheap returns the cells for an offering, its price and its overlay.
func cheap(top []preview.Cheap, i int) []string {
	if i >= len(top) {
		return []string{"-", "-", "-"}
	}
	c := top[i]
	price := evaluation.Decimal(c.Price)
	if c.Unknown {
		price += " (unknown)"
	}
	return []string{strings.TrimSpace(c.InstanceType + " " + preview.Describe(c.Labels)), price, cmp.Or(c.Names(), "-")}
}
