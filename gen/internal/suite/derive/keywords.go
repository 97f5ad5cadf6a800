package derive

import (
	"math"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
)

func (d *deriver) wrongType(c constraint.Constraint) {
	var value any = "a"
	name := "a string"
	if d.node.IsString() {
		value, name = true, "a boolean"
	}
	if tc := d.keepRefused(c, shadowed, value); tc != nil {
		tc.Name = "type refuses " + name
	}
}

func (d *deriver) required(c constraint.Constraint) {
	if d.node.Schema.Default != nil {
		d.gap("required has no refused case: the default fills the field in first")
		return
	}
	tc := d.best(c, []synth.Candidate{{Missing: true}}, isRefused)
	if tc == nil {
		d.gap("required has no refused case: %s", shadowed)
		return
	}
	d.book.Add(tc)
}

// stored makes a case of what the server keeps for a field that is missing or null.
func (d *deriver) stored(c constraint.Constraint, candidate synth.Candidate, name string) {
	if tc := d.try(candidate); tc != nil && isAdmitted(tc) {
		if value, ok := tc.Path.Get(tc.Reply.Stored); ok {
			tc.Name = name
			tc.Pos = c.Pos()
			tc.Stored = tablefile.JSON(value)
			d.book.Add(tc)
			return
		}
	}
	d.gap("%s has no case: the search found no valid object in which it applies", c)
}

const refusedByOthers = "another constraint refuses it in each object that was tried"

func (d *deriver) enum(c constraint.Constraint) {
	var members []any
	for _, raw := range c.Holder().Enum {
		member := model.Decode(raw)
		members = append(members, member)
		if d.keep(c, isAdmitted, member) == nil {
			d.gap("enum has no admitted case for %s: %s", raw.Raw, refusedByOthers)
		}
	}
	var outside []any
	for _, value := range []any{"Stranger", "x", "0", int64(len(members)), int64(-1), int64(1009), true, false} {
		if reflect.TypeOf(value) == reflect.TypeOf(members[0]) && !slices.Contains(members, value) {
			outside = append(outside, value)
		}
	}
	d.keepRefused(c, "no value of its type was found outside it", outside...)
}

func (d *deriver) bound(c constraint.Constraint) {
	limit, exclusive := c.Bound()
	if math.Abs(limit) > constraint.MaxExact {
		d.gap("%s has no case at its bound: a schema holds a number this large only roughly", c)
		return
	}
	inward, roundInward := -1.0, constraint.RoundDown
	if c.Lower() {
		inward, roundInward = 1, constraint.RoundUp
	}
	step := 1.0
	if d.node.Schema.Type == "number" {
		step = 1.0 / 128 // exact in a float32 too
	}
	inside, outside := limit, limit-inward*step
	if exclusive {
		inside, outside = limit+inward*step, limit
	}
	nearest := []any{synth.Number(inside)}
	if factor := d.node.Schema.MultipleOf; factor != nil {
		nearest = append(nearest, synth.Number(roundInward(inside, *factor)))
	}
	within := d.keep(c, isAdmitted, nearest...)
	if within == nil {
		d.gap("%s has no admitted case at its bound: %s", c, refusedByOthers)
	}
	beyond := d.keepRefused(c, shadowed, synth.Number(outside))
	if within == nil && beyond != nil {
		// Then only the number in the message can show that the bound has moved.
		expectToTheEnd(beyond)
	}
}

func (d *deriver) multiple(c constraint.Constraint) {
	usual, _ := d.usual.(float64)
	if whole, ok := d.usual.(int64); ok {
		usual = float64(whole)
	}
	plus := func(step float64) any { return synth.Number(usual + step) }
	factor := *c.Holder().MultipleOf
	d.keep(c, isAdmitted, plus(factor), plus(-factor))
	d.keepRefused(c, "each number that was tried is a multiple", plus(1), plus(-1), plus(factor/2))
}
