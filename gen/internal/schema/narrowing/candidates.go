package narrowing

import (
	"maps"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const (
	// maxEnumerated is the most integers that are tried one by one.
	maxEnumerated = 1024
	// maxElements is the longest list or map in a witness.
	maxElements = 100_000
)

// candidates returns values of the old node that may break c, likeliest first. complete reports
// that they are all that it admits.
func (s search) candidates(c constraint.Constraint) (candidates []synth.Candidate, complete bool) {
	isRule := c.Keyword == constraint.Rule
	if !isRule || !celexpr.IsTransition(c.Rule().Rule) {
		if all := s.enumerate(); len(all) > 0 {
			valid := slices.DeleteFunc(all, func(value any) bool { return !s.old.Valid(s.Old, value) })
			return synth.Candidates(valid...), true
		}
	}
	candidates = synth.Candidates(s.old.Values(s.Old)...)
	only := c.Alone(c.Node.Schema)
	if s.Old.IsString() || s.Old.Schema.Type == "" {
		candidates = append(candidates, synth.Candidates(s.strings(c)...)...)
	}
	if s.Old.IsNumber() || s.Old.Schema.Type == "" {
		candidates = append(candidates, synth.Candidates(s.numbers(only)...)...)
	}
	if s.Old.Elem != nil {
		candidates = append(candidates, synth.Candidates(s.sizes(only)...)...)
	} else if !s.Old.IsLeaf() {
		candidates = append(candidates, synth.Candidates(s.fieldSets()...)...)
	}
	if isRule {
		candidates = append(candidates, s.forRule(c)...)
	}
	return candidates, false
}

// enumerate lists the values of the old node, if it has few.
func (s search) enumerate() (values []any) {
	schema := s.Old.Schema
	for _, member := range schema.Enum {
		if value := model.Decode(member); value != nil {
			values = append(values, value)
		}
	}
	if len(values) > 0 {
		return values
	}
	if schema.Type == "boolean" {
		return []any{true, false}
	}
	integers, _ := admitted.At(s.Old, s.release).Numbers()
	isFew := integers.Max-integers.Min < maxEnumerated && math.Abs(integers.Min) < constraint.MaxExact/2
	if schema.Type == "integer" && isFew {
		for i := int64(integers.Min); i <= int64(integers.Max); i++ {
			values = append(values, i)
		}
	}
	return values
}

// numbers returns those at and around the bounds and members of a schema, and the old node's bounds.
func (s search) numbers(only *constraint.Schema) (values []any) {
	old, floats := admitted.At(s.Old, s.release).Numbers()
	if !floats.Empty() {
		old = floats
	}
	marks := []float64{ptr.Deref(only.Minimum, 0), ptr.Deref(only.Maximum, 0), old.Min, old.Max, 0}
	switch only.Format {
	case "int32":
		marks = append(marks, math.MaxInt32, math.MinInt32)
	case "float":
		marks = append(marks, math.MaxFloat32, -math.MaxFloat32)
	}
	for _, member := range only.Enum {
		switch x := model.Decode(member).(type) {
		case int64:
			marks = append(marks, float64(x))
		case float64:
			marks = append(marks, x)
		}
	}
	// A rule can refuse what an older release lets into an int32, and does not say where to look.
	if s.Old.Schema.Format == "int32" {
		marks = append(marks, math.MaxInt32, math.MinInt32)
	}
	step := ptr.Deref(s.Old.Schema.MultipleOf, 1)
	for _, mark := range marks {
		values = slices.Concat(values,
			synth.Numbers(mark),
			synth.Neighbours(constraint.RoundDown(mark, step), step),
			synth.Numbers(mark+0.5, mark-0.5, mark/2+old.Min/2, mark/2+old.Max/2, 2*mark))
	}
	return values
}

// sizes returns the smallest list or map, and one that is just too large for a schema.
func (s search) sizes(only *constraint.Schema) (values []any) {
	least, most := s.Old.SizeRange()
	tooLarge := int(max(ptr.Deref(only.MaxItems, 0), ptr.Deref(only.MaxProperties, 0))) + 1
	for _, size := range []int{least, tooLarge} {
		if size <= min(most, maxElements) {
			values = append(values, s.old.Sized(s.Old, size))
		}
	}
	return values
}

// fieldSets returns an ordinary object with each field added or taken out, and one with all fields.
func (s search) fieldSets() (objects []map[string]any) {
	ordinary, _ := s.old.Value(s.Old).(map[string]any)
	full := maps.Clone(ordinary)
	for _, field := range s.Old.Fields {
		toggled := maps.Clone(ordinary)
		if _, has := ordinary[field.Name]; has {
			delete(toggled, field.Name)
		} else if ordinary != nil {
			toggled[field.Name] = s.old.Value(field)
			full[field.Name] = s.old.Value(field)
		}
		objects = append(objects, toggled)
	}
	return append(objects, full)
}

// forRule returns values that take each way to break a new rule, and values that only the old schema has room for.
func (s search) forRule(c constraint.Constraint) (candidates []synth.Candidate) {
	explored := s.next.Explore(s.Next, c.Rule().Rule)
	for _, clean := range []bool{true, false} {
		for _, judged := range explored {
			if judged.Clean == clean && judged.Verdict != celexpr.Holds {
				candidates = append(candidates, judged.Candidate)
			}
		}
	}
	const maxBases = 8
	bases := append(synth.Candidates(s.old.Value(s.Old)), candidates[:min(len(candidates), maxBases)]...)
	for _, use := range celexpr.Uses(s.Old, c.Rule().Rule) {
		for _, text := range s.stringsFor(c, use) {
			for _, base := range bases {
				candidates = append(candidates, synth.Candidate{Value: s.old.Put(s.Old, base.Value, use.Subject, text)})
			}
		}
	}
	return candidates
}

// repeatedItems returns lists of two items that are the same, or differ in one field only.
func (s search) repeatedItems() []synth.Candidate {
	if s.Old.Elem == nil {
		return nil
	}
	item := s.old.Value(s.Old.Elem)
	lists := [][]any{{item, item}}
	if object, ok := item.(map[string]any); ok {
		for _, field := range s.Old.Elem.Fields {
			for _, value := range s.old.Values(field) {
				other := maps.Clone(object)
				other[field.Name] = value
				lists = append(lists, []any{item, other})
			}
		}
	}
	return synth.Candidates(lists...)
}
