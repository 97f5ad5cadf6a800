package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
)

// Explanation writes an instance type's explanations for people. Pools that
// would read the same share a section, and so do the offerings within it.
func Explanation(w io.Writer, r *preview.Report, instanceType string, pools []preview.Explanation, wide bool) error {
	var sections groups
	for _, e := range pools {
		sections.add(e.NodePool, explainPool(e))
	}
	t := table{bufio.NewWriter(w), wide}
	for i, section := range sections {
		if i > 0 {
			t.line("")
		}
		noun := "pool"
		if len(section.names) > 1 {
			noun = "pools"
		}
		t.line(fmt.Sprintf("%s in %s %s", instanceType, noun, strings.Join(section.names, ", ")))
		for _, line := range section.lines {
			t.line(line)
		}
	}
	t.notes(NotReady(r), "not ready")
	t.notes(Warnings(r), "warnings")
	return t.out.Flush()
}

// groups collects the names that go with each distinct text, in order of first use.
type groups []group

type group struct{ names, lines []string }

func (gs *groups) add(name string, lines []string) {
	if i := slices.IndexFunc(*gs, func(g group) bool { return slices.Equal(g.lines, lines) }); i >= 0 {
		(*gs)[i].names = append((*gs)[i].names, name)
	} else {
		*gs = append(*gs, group{[]string{name}, lines})
	}
}

func explainPool(e preview.Explanation) []string {
	if len(e.Offerings) == 0 {
		return []string{"", "  The catalog has no priced offering of this type."}
	}
	// A miss that every offering has is about the type or the pool, and is told once.
	seen := map[string]int{}
	for _, o := range e.Offerings {
		for _, m := range o.NotMatched {
			seen[miss(m)]++
		}
	}
	var offerings groups
	for _, o := range e.Offerings {
		lines := explainPrice(o)
		for _, m := range o.NotMatched {
			if line := miss(m); seen[line] < len(e.Offerings) {
				lines = append(lines, line)
			}
		}
		offerings.add(offeringTitle(o), lines)
	}
	var lines []string
	for _, g := range offerings {
		lines = append(lines, "")
		for _, name := range g.names {
			lines = append(lines, "  "+name)
		}
		lines = append(lines, g.lines...)
	}
	for _, c := range e.Capacity {
		lines = append(lines, "", "  capacity "+c.Name, entry("base", cmp.Or(c.Base, "none")))
		lines = append(lines, winner(c.Overlay, "sets it to "+c.Value))
		lines = append(lines, losses(c.Lost)...)
	}
	if m := e.Memory; m != nil {
		lines = append(lines, "", "  memory, less huge pages", entry("before", m.Before), entry("after", m.After))
	}
	var common []string
	for _, m := range e.Offerings[0].NotMatched {
		if line := miss(m); seen[line] == len(e.Offerings) {
			common = append(common, line)
		}
	}
	if len(common) > 0 {
		lines = append(lines, "", "  every offering")
	}
	return append(lines, common...)
}

func offeringTitle(o preview.ExplainedOffering) string {
	title := strings.TrimSpace(preview.Describe(o.Labels) + " " + strings.Join(preview.OtherLabels(o.Labels), " "))
	title = cmp.Or(title, "an offering without labels")
	if !o.Available {
		title += " (unavailable)"
	}
	if !o.Allowed {
		title += " (ruled out by the pool's requirements)"
	}
	return title
}

func explainPrice(o preview.ExplainedOffering) []string {
	lines := []string{entry("base", evaluation.Decimal(o.BasePrice))}
	if c := o.Current; c != nil && (c.Price != o.Price || c.Names() != o.Names()) {
		lines = append(lines, entry("today", evaluation.Decimal(c.Price)+", by "+cmp.Or(c.Names(), "no overlay")))
	}
	if o.Arithmetic != "" {
		lines = append(lines, winner(o.PriceOverlay, o.Arithmetic))
	} else {
		lines = append(lines, winner("", ""))
	}
	for _, s := range o.Stacked {
		lines = append(lines, entry("stacked", s.Overlay+": "+s.Arithmetic))
	}
	return append(lines, losses(o.Lost)...)
}

func winner(name, how string) string {
	if name == "" {
		return entry("winner", "none")
	}
	return entry("winner", name+": "+how)
}

func losses(lost []preview.Loss) []string {
	var lines []string
	for _, l := range lost {
		lines = append(lines, entry("lost", fmt.Sprintf("%s (%s): %s", l.Overlay, l.Value, l.Why)))
	}
	return lines
}

func miss(m preview.Miss) string {
	if m.Unknown {
		return entry("unknown",
			fmt.Sprintf("%s: needs %s; the catalog does not know the label", m.Overlay, m.Requirement))
	}
	found := "the label is absent"
	if len(m.Found) > 0 {
		found = fmt.Sprintf("found %q", strings.Join(m.Found, ","))
	}
	return entry("no match", fmt.Sprintf("%s: needs %s; %s", m.Overlay, m.Requirement, found))
}

func entry(label, value string) string { return fmt.Sprintf("    %-9s %s", label, value) }
