package narrowing

import (
	"maps"
	"math"
	"slices"
	"unicode/utf8"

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
// that it admits no other that does, null and values of a wrong type aside.
func (s search) candidates(c constraint.Constraint) (candidates []synth.Candidate, complete bool) {
	isRule := c.Keyword == constraint.Rule
	if !isRule || !celexpr.IsTransition(c.Rule().Rule) {
		few, areAll := s.enumerate(c)
		if areAll {
			return synth.Candidates(few...), true
		}
		candidates = synth.Candidates(few...)
	}
	candidates = append(candidates, synth.Candidates(s.old.Values(s.Old)...)...)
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

// enumerate lists the values of the old node that may break c, if it has few.
func (s search) enumerate(c constraint.Constraint) (values []any, areAll bool) {
	schema := s.Old.Schema
	if len(schema.Enum) > 0 {
		return s.members(c)
	}
	if schema.Type == "boolean" {
		return []any{true, false}, true
	}
	integers, _ := admitted.At(s.Old, s.release).Numbers()
	isFew := integers.Max-integers.Min < maxEnumerated && math.Abs(integers.Min) < constraint.MaxExact/2
	if schema.Type == "integer" && isFew {
		for i := int64(integers.Min); i <= int64(integers.Max); i++ {
			values = append(values, i)
		}
	}
	return values, len(values) > 0
}

// members is enumerate for an enum. The server converts a value to a member's Go type before it compares the two,
// so 1.5 passes for 1, and 65 for "A".
func (s search) members(c constraint.Constraint) (values []any, areAll bool) {
	members := s.Old.Schema.Enum
	if c.Keyword == constraint.Enum && !s.Reinterprets(c) {
		members = admitted.MembersOutside(members, c.Holder().Enum)
	}
	isUntyped := s.Old.Schema.Type == "" && !s.Old.Schema.XIntOrString
	var lookalikes []any
	for _, member := range members {
		value := model.Decode(member)
		if value != nil {
			values = append(values, value)
		}
		if whole, ok := value.(int64); ok && (isUntyped || s.Old.Schema.Type == "number") {
			lookalikes = append(lookalikes, float64(whole)+0.5, float64(whole)-0.5)
		}
		if text, _ := value.(string); utf8.RuneCountInString(text) == 1 && (isUntyped || s.Old.IsNumber()) {
			lookalikes = append(lookalikes, int64([]rune(text)[0]))
		}
	}
	return append(values, lookalikes...), len(lookalikes) == 0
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
