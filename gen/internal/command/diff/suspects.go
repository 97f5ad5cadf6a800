package diff

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const (
	// maxEnumerated is the most integers that are tried one by one.
	maxEnumerated = 1024
	// maxElements is the longest list or map in a witness.
	maxElements = 100_000
)

// sample is a value to try at a node, in place of old if that is not nil.
type sample struct{ value, old any }

func samples[T any](values ...T) []sample {
	all := make([]sample, len(values))
	for i, value := range values {
		all[i].value = value
	}
	return all
}

// anyValues has a value of each JSON type.
var anyValues = samples[any]("a", int64(1), 0.5, true, map[string]any{}, []any{})

func (v *versions) ordinaryValues(p pair) []sample { return samples(v.old.Values(p.old)...) }

// suspects returns values of the old node that may break c, likeliest first, and whether they are all that it admits.
func (v *versions) suspects(p pair, c constraint) (tries []sample, all bool) {
	rule := c.rule()
	if rule == nil || !isTransition(*rule) {
		if tries, all = enumerate(p.old); all {
			return slices.DeleteFunc(tries, func(s sample) bool { return !v.old.Valid(p.old, s.value) }), true
		}
	}
	tries = v.ordinaryValues(p)
	if synth.IsString(p.old) || typeName(p.old) == "any" {
		old, refusing := oldStrings(p.old), newStrings(p, c)
		// What the other new constraints take shows this one best.
		rest := old
		for _, other := range split(p.next.Schema, "") {
			if other.at != c.at {
				rest = rest.And(newStrings(p, other))
			}
		}
		texts := outside(rest, refusing)
		if len(texts) == 0 || !rest.Exact {
			texts = append(texts, outside(old, refusing)...)
		}
		tries = append(tries, samples(texts...)...)
	}
	if synth.IsNumber(p.old) || typeName(p.old) == "any" {
		tries = append(tries, numbersAround(p.old, c.only)...)
	}
	if !p.old.IsLeaf() {
		tries = append(tries, v.shapes(p.old, c.only)...)
	}
	if rule != nil {
		tries = append(tries, v.ruleSuspects(p, c)...)
	}
	return tries, false
}

// enumerate lists the values of a node that has few.
func enumerate(n *model.Node) (values []sample, ok bool) {
	for _, member := range n.Schema.Enum {
		if value := synth.Decode(member); value != nil {
			values = append(values, sample{value: value})
		}
	}
	switch r := numbersOf(n, split(n.Schema, "")); {
	case len(values) > 0:
	case n.Schema.Type == "boolean":
		values = samples(true, false)
	case n.Schema.Type == "integer" && r.high-r.low < maxEnumerated && math.Abs(r.low) < 1<<52:
		for i := int64(r.low); i <= int64(r.high); i++ {
			values = append(values, sample{value: i})
		}
	}
	return values, len(values) > 0
}

// outside returns short strings that old admits and next refuses: first those of which that is sure.
func outside(old, next automata.Strings) (texts []string) {
	for _, bounds := range [][2]*automata.Language{{old.Lower, next.Upper}, {old.Upper, next.Upper}, {old.Lower, next.Lower}, {old.Upper, next.Lower}} {
		rest, err := bounds[0].Minus(bounds[1])
		if err != nil {
			continue
		}
		// A value that is long for want of a bound takes long to spell, so one of those will do.
		if shortest, ok := rest.Shortest(); ok && len(shortest) > 256 {
			texts = append(texts, shortest)
		} else {
			texts = append(texts, rest.Members(12)...)
		}
		if old.Exact && next.Exact {
			break
		}
	}
	if i := slices.Index(texts, ""); i >= 0 {
		texts = append(slices.Delete(texts, i, i+1), "") // the least telling
	}
	return texts
}

func numbersAround(n *model.Node, only schema) (tries []sample) {
	old := numbersOf(n, split(n.Schema, ""))
	marks := []float64{ptr.Deref(only.Minimum, 0), ptr.Deref(only.Maximum, 0), old.low, old.high, 0}
	if only.Format == "int32" {
		marks = append(marks, math.MaxInt32, math.MinInt32)
	}
	for _, member := range only.Enum {
		if x, err := strconv.ParseFloat(string(member.Raw), 64); err == nil {
			marks = append(marks, x)
		}
	}
	step := 1.0
	if n.Schema.MultipleOf != nil {
		step = *n.Schema.MultipleOf
	}
	for _, mark := range marks {
		near := math.Floor(mark/step) * step
		for _, x := range []float64{mark, near, near + step, near - step, mark + 0.5, mark - 0.5, mark/2 + old.low/2, mark/2 + old.high/2, 2 * mark} {
			if !math.IsInf(x, 0) && !math.IsNaN(x) {
				tries = append(tries, sample{value: synth.Number(x)})
			}
		}
	}
	return tries
}

// shapes returns lists and maps of telling sizes, and objects with fewer and more fields.
func (v *versions) shapes(n *model.Node, only schema) (tries []sample) {
	if n.Elem != nil {
		least, most := synth.SizeRange(n)
		for _, size := range []int{least, int(max(ptr.Deref(only.MaxItems, 0), ptr.Deref(only.MaxProperties, 0))) + 1} {
			if size <= min(most, maxElements) {
				tries = append(tries, sample{value: v.old.Sized(n, size)})
			}
		}
		return tries
	}
	ordinary, _ := v.old.Value(n).(map[string]any)
	full := maps.Clone(ordinary)
	for _, field := range n.Fields {
		toggled := maps.Clone(ordinary)
		if _, has := ordinary[field.Name]; has {
			delete(toggled, field.Name)
		} else if toggled != nil {
			toggled[field.Name], full[field.Name] = v.old.Value(field), v.old.Value(field)
		}
		tries = append(tries, sample{value: toggled})
	}
	return append(tries, sample{value: full})
}

// ruleSuspects has the values that take each way through a new rule, and those that only the old schema has room for.
func (v *versions) ruleSuspects(p pair, c constraint) (tries []sample) {
	explored := v.next.Explore(p.next, c.rule().Rule)
	for _, clean := range []bool{true, false} {
		for _, s := range explored {
			if s.Clean == clean && s.Verdict != celexpr.Holds {
				tries = append(tries, sample{s.Value, s.Old})
			}
		}
	}
	bases := append(samples(v.old.Value(p.old)), tries[:min(len(tries), 8)]...)
	for _, use := range celexpr.Uses(p.old, c.rule().Rule) {
		for _, text := range textsFor(p, c, use) {
			for _, base := range bases {
				tries = append(tries, sample{value: v.old.Put(p.old, base.value, use.Subject, text)})
			}
		}
	}
	return tries
}

// oddNumbers are texts that CEL's int takes, and that a pattern for digits may not.
var oddNumbers = []string{"+1", "-0", "01", "1111111111111111111"}

// textsFor returns strings for something that a rule reads, from both sides of the patterns that it is held to.
func textsFor(p pair, c constraint, use *celexpr.Use) (texts []string) {
	if use.Keys && use.Node == p.old || use.Node.Parent == p.old && p.old.IsList() && use.Node.Schema.Type == "string" {
		texts = outside(oldElements(p.old), newElements(p, c))
	}
	if use.Keys || !synth.IsString(use.Node) {
		return texts
	}
	for _, pattern := range use.Patterns {
		old, matching := oldStrings(use.Node), automata.OfSchema(&schema{Pattern: pattern})
		texts = slices.Concat(texts, outside(old, matching), oddNumbers)
		// A run of nines in an exponent would hang CEL's quantity functions.
		if !slices.Contains(use.Functions, "quantity") && !slices.Contains(use.Functions, "isQuantity") {
			texts = append(texts, old.And(matching).Upper.Boundary(32)...)
		}
	}
	return texts
}

// repeatedItems returns lists whose items are the same, or differ in one field only.
func (v *versions) repeatedItems(p pair) []sample {
	if p.old.Elem == nil {
		return nil
	}
	item := v.old.Value(p.old.Elem)
	tries := samples([]any{item, item})
	for _, field := range p.old.Elem.Fields {
		for _, value := range v.old.Values(field) {
			if other, ok := item.(map[string]any); ok {
				other = maps.Clone(other)
				other[field.Name] = value
				tries = append(tries, sample{value: []any{item, other}})
			}
		}
	}
	return tries
}
