package derive

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/text"
)

// keyword makes the cases of any constraint but a pattern or a rule. Where they
// have no admitted case of their own, that is the node's first.
func (d *deriver) keyword(c constraint) {
	switch c.Keyword {
	case mutation.Type:
		d.wrongType(c)
	case mutation.Required:
		d.required(c)
	case mutation.Default:
		d.stored(c, trial{Missing: true}, "default is applied")
	case mutation.Nullable:
		d.stored(c, trial{}, "nullable admits null")
	case mutation.Enum:
		d.enum(c)
	case mutation.Format:
		d.refuse(c, "it takes each malformed text that was tried", "not valid!", "a b", "1", "")
	case mutation.Minimum, mutation.Maximum:
		d.number(c)
	case mutation.MultipleOf:
		d.multiple(c)
	case mutation.MinLength, mutation.MaxLength:
		d.length(c)
	case mutation.ListType:
		d.duplicate(c)
	default:
		d.count(c)
	}
}

// refuse keeps the best refused case among the values, or else states why there is none.
func (d *deriver) refuse(c constraint, why string, values ...any) *entry {
	e := d.keep(c, refused, values...)
	if e == nil {
		d.Gap(d.node, "%s has no refused case: %s", c, why)
	}
	return e
}

const shadowed = "another constraint answers first, or a rule fails to evaluate"

func (d *deriver) wrongType(c constraint) {
	var value any = "a"
	name := "a string"
	if synth.IsString(d.node) {
		value, name = true, "a boolean"
	}
	if e := d.refuse(c, shadowed, value); e != nil {
		e.Name = "type refuses " + name
	}
}

func (d *deriver) required(c constraint) {
	if d.node.Schema.Default != nil {
		d.Gap(d.node, "required has no refused case: the default fills the field in first")
	} else if e := d.best(c, []trial{{Missing: true}}, refused); e != nil {
		d.Add(e)
	} else {
		d.Gap(d.node, "required has no refused case: %s", shadowed)
	}
}

// stored makes a case of what the server keeps for a field that is missing or null.
func (d *deriver) stored(c constraint, t trial, name string) {
	if e := d.try(t); e != nil && e.Reply.Admitted() {
		if value, ok := e.Path.Get(e.Reply.Stored); ok {
			e.Name, e.Pos, e.Stored = name, c.Pos(), casebook.JSON(value)
			d.Add(e)
			return
		}
	}
	d.Gap(d.node, "%s has no case: the search found no valid object in which it applies", c)
}

func (d *deriver) enum(c constraint) {
	var members []any
	for _, raw := range c.Holder().Enum {
		member := synth.Decode(raw)
		if members = append(members, member); d.keep(c, admitted, member) == nil {
			d.Gap(d.node, "enum has no admitted case for %s: another constraint refuses it in each object that was tried", raw.Raw)
		}
	}
	strangers := []any{"Stranger", "x", "0", int64(len(members)), int64(-1), int64(1009), true, false}
	strangers = slices.DeleteFunc(strangers, func(s any) bool {
		return reflect.TypeOf(s) != reflect.TypeOf(members[0]) || slices.Contains(members, s)
	})
	d.refuse(c, "no value of its type was found outside it", strangers...)
}

func (d *deriver) number(c constraint) {
	limit, exclusive := c.Bound()
	if math.Abs(limit) > mutation.MaxExact {
		d.Gap(d.node, "%s has no case at its bound: a schema holds a number this large only roughly", c)
		return
	}
	inward, step := -1.0, 1.0
	if c.Lower() {
		inward = 1
	}
	if d.node.Schema.Type == "number" {
		step = 1.0 / 128 // exact in a float32 too
	}
	inside, outside := limit, limit-inward*step
	if exclusive {
		inside, outside = limit+inward*step, limit
	}
	nearest := []any{synth.Number(inside)}
	if multiple := d.node.Schema.MultipleOf; multiple != nil {
		nearest = append(nearest, synth.Number(inward*math.Ceil(inward*inside / *multiple)**multiple))
	}
	reached := d.keep(c, admitted, nearest...) != nil
	if !reached {
		d.Gap(d.node, "%s has no admitted case at its bound: another constraint refuses it in each object that was tried", c)
	}
	if e := d.refuse(c, shadowed, synth.Number(outside)); e != nil && !reached {
		// Then only the number in the message can show that the bound has moved.
		_, rest, _ := strings.Cut(e.Reply.Causes[slices.IndexFunc(e.Reply.Causes, e.Matches)].Detail, e.Refusal)
		e.Refusal += rest + "\n"
	}
}

func (d *deriver) multiple(c constraint) {
	factor := *c.Holder().MultipleOf
	usual, _ := d.usual.(float64)
	if whole, ok := d.usual.(int64); ok {
		usual = float64(whole)
	}
	d.keep(c, admitted, synth.Number(usual+factor), synth.Number(usual-factor))
	d.refuse(c, "each number that was tried is a multiple", synth.Number(usual+1), synth.Number(usual-1), synth.Number(usual+factor/2))
}

// sides returns the sizes just inside and just outside a bound.
func sides(c constraint) (inside, outside int) {
	if inside = int(*c.Size()); c.Lower() {
		return inside, inside - 1
	}
	return inside, inside + 1
}

func (d *deriver) length(c constraint) {
	inside, outside := sides(c)
	_, others, ok := c.Strings()
	switch {
	case !ok:
		d.Gap(d.node, "%s has no refused case: it applies only to strings", c)
		return
	case inside >= maxBytes || inside < 0:
		d.Gap(d.node, "%s has no case at its bound: the object would be too large to store", c)
		return
	}
	// Where a string is no language that automata know, runs of one character often suit it.
	spell := func(length int) (values []any) {
		if s, ok := synth.Likely(others).OfLength(length); ok {
			values = append(values, s)
		}
		usual, _ := d.usual.(string)
		if pad := length - len(usual); pad >= 0 {
			values = append(values, usual+strings.Repeat("a", pad))
		}
		hostname := strings.Repeat("example.", length/8+1)[:max(length-3, 0)] + "com"
		return append(values, strings.Repeat("a", length), strings.Repeat("1", length), hostname[:length])
	}
	if d.keep(c, admitted, spell(inside)...) == nil {
		why := "another constraint refuses each string of that length that was tried"
		if exact, err := others.Upper.Intersect(automata.Length(inside, inside)); err == nil && exact.Empty() {
			why = "the other constraints admit no string of that length"
		}
		d.Gap(d.node, "%s has no admitted case at its bound: %s", c, why)
	}
	d.refuse(c, shadowed, spell(outside)...)
}

// maxElements bounds the lists and maps that are built: the server's time grows faster than their size.
const maxElements = 20_000

func (d *deriver) count(c constraint) {
	inside, outside := sides(c)
	if inside > maxElements || inside < 0 {
		d.Gap(d.node, "%s has no case at its bound: cases have at most %d elements", c, maxElements)
		return
	}
	values := []any{d.Sized(d.node, inside)}
	if usual, ok := d.usual.(cases.Object); ok && d.node.IsMap() && len(usual) < inside {
		// The rules above may need the usual keys.
		entries := d.Sized(d.node, inside-len(usual)).(cases.Object)
		if maps.Copy(entries, usual); len(entries) == inside {
			values = append(values, entries)
		}
	}
	if list, ok := d.usual.([]any); ok && len(list) > 0 {
		// Rules often allow some sorts of item only once.
		for _, item := range d.Items(d.node) {
			values = append(values, slices.Repeat([]any{item}, inside))
		}
	}
	if d.keep(c, admitted, values...) == nil {
		d.Gap(d.node, "%s has no admitted case at its bound: %s", c, d.whyNotSized(inside))
	}
	d.refuse(c, "no value of that size could be built", d.Sized(d.node, outside))
}

func (d *deriver) whyNotSized(size int) string {
	if s := d.node.Schema; s.XListType != nil && *s.XListType == "set" {
		if members := len(d.node.Elem.Schema.Enum); members > 0 && members < size {
			return "a set of this enum has at most " + text.Count(members, "item")
		}
	}
	return "the search found no valid value of that size"
}

func (d *deriver) duplicate(c constraint) {
	least, most := synth.SizeRange(d.node)
	list, _ := d.Sized(d.node, max(least, 2)).([]any)
	if len(list) < 2 {
		d.Gap(d.node, "%s has no case: the schema says nothing about the items", c)
		return
	}
	if most > 1 {
		d.keep(c, admitted, list)
	}
	twice := slices.Clone(list)
	twice[len(twice)-1] = twice[0]
	if e := d.refuse(c, shadowed, twice); e != nil {
		e.Name = "listType refuses a duplicate"
	}
}
