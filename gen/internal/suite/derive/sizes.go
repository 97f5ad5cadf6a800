package derive

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/text"
)

// sides returns the sizes just inside and just outside a bound on a length or a count.
func sides(c constraint.Constraint) (inside, outside int) {
	inside = int(*c.Size())
	if c.Lower() {
		return inside, inside - 1
	}
	return inside, inside + 1
}

func (d *deriver) length(c constraint.Constraint) {
	inside, outside := sides(c)
	_, others, ok := mutant.Strings(c)
	switch {
	case !ok:
		d.gap("%s has no refused case: it applies only to strings", c)
		return
	case inside >= maxBytes || inside < 0:
		d.gap("%s has no case at its bound: the object would be too large to store", c)
		return
	}
	if d.keep(c, isAdmitted, d.stringsOfLength(inside, others)...) == nil {
		why := "another constraint refuses each string of that length that was tried"
		if possible, err := others.Upper.Intersect(automata.Length(inside, inside)); err == nil && possible.Empty() {
			why = "the other constraints admit no string of that length"
		}
		d.gap("%s has no admitted case at its bound: %s", c, why)
	}
	d.keepRefused(c, shadowed, d.stringsOfLength(outside, others)...)
}

// stringsOfLength starts with a string that automata say the other constraints admit. The rest are guesses, for
// the constraints that automata cannot read.
func (d *deriver) stringsOfLength(length int, others admitted.Strings) (values []any) {
	if s, ok := synth.Likely(others).OfLength(length); ok {
		values = append(values, s)
	}
	usual, _ := d.usual.(string)
	if padding := length - len(usual); padding >= 0 {
		values = append(values, usual+strings.Repeat("a", padding))
	}
	hostname := strings.Repeat("example.", length/8+1)[:max(length-3, 0)] + "com"
	return append(values, strings.Repeat("a", length), strings.Repeat("1", length), hostname[:length])
}

// maxElements bounds the lists and maps that are built: the server's time grows faster than their size.
const maxElements = 20_000

func (d *deriver) count(c constraint.Constraint) {
	inside, outside := sides(c)
	if inside > maxElements || inside < 0 {
		d.gap("%s has no case at its bound: cases have at most %d elements", c, maxElements)
		return
	}
	if d.keep(c, isAdmitted, d.valuesOfSize(inside)...) == nil {
		d.gap("%s has no admitted case at its bound: %s", c, d.whyNoValueOfSize(inside))
	}
	d.keepRefused(c, "no value of that size could be built", d.book.Sized(d.node, outside))
}

func (d *deriver) valuesOfSize(size int) []any {
	values := []any{d.book.Sized(d.node, size)}
	if usual, ok := d.usual.(request.Object); ok && d.node.IsMap() && len(usual) < size {
		// The rules above may need the usual keys.
		entries := d.book.Sized(d.node, size-len(usual)).(request.Object)
		maps.Copy(entries, usual)
		if len(entries) == size {
			values = append(values, entries)
		}
	}
	if usual, ok := d.usual.([]any); ok && len(usual) > 0 {
		// Rules often allow some sorts of item only once, so try a list of each sort.
		for _, item := range d.book.Items(d.node) {
			values = append(values, slices.Repeat([]any{item}, size))
		}
	}
	return values
}

func (d *deriver) whyNoValueOfSize(size int) string {
	if ptr.Deref(d.node.Schema.XListType, "") == "set" {
		if members := len(d.node.Elem.Schema.Enum); members > 0 && members < size {
			return "a set of this enum has at most " + text.Count(members, "item")
		}
	}
	return "the search found no valid value of that size"
}

// duplicate makes the cases of a set, or of a list with keys.
func (d *deriver) duplicate(c constraint.Constraint) {
	least, most := d.node.SizeRange()
	distinct, _ := d.book.Sized(d.node, max(least, 2)).([]any)
	if len(distinct) < 2 {
		d.gap("%s has no case: the schema says nothing about the items", c)
		return
	}
	if most > 1 {
		d.keep(c, isAdmitted, distinct)
	}
	repeating := slices.Clone(distinct)
	repeating[len(repeating)-1] = repeating[0]
	if tc := d.keepRefused(c, shadowed, repeating); tc != nil {
		tc.Name = "listType refuses a duplicate"
	}
}
