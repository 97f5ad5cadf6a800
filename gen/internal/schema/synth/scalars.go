package synth

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// byFormat is keyed as the apiserver keys formats: without dashes.
var byFormat = map[string][]any{
	"bsonobjectid": {"507f1f77bcf86cd799439011"},
	"byte":         {"YQ==", "Yg=="},
	"cidr":         {"192.0.2.0/24", "198.51.100.0/24"},
	"creditcard":   {"4111111111111111"},
	"date":         {"2025-01-01", "2025-01-02"},
	"datetime":     {"2025-01-01T00:00:00Z", "2025-01-02T00:00:00Z"},
	"duration":     {"1h", "2h", "1m"},
	"email":        {"a@example.com", "b@example.com"},
	"hexcolor":     {"#ffffff", "#000000"},
	"hostname":     {"example.com", "example.org"},
	"ipv4":         {"192.0.2.1", "192.0.2.2"},
	"ipv6":         {"2001:db8::1", "2001:db8::2"},
	"isbn":         {"0321751043"},
	"isbn10":       {"0321751043"},
	"isbn13":       {"978-0321751041"},
	"mac":          {"00:00:5e:00:53:01", "00:00:5e:00:53:02"},
	"rgbcolor":     {"rgb(0,0,0)"},
	"ssn":          {"000-00-0000"},
	"uri":          {"https://example.com/a", "https://example.com/b"},
	"uuid":         {"00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"},
	"uuid3":        {"00000000-0000-3000-8000-000000000001"},
	"uuid4":        {"00000000-0000-4000-8000-000000000001"},
	"uuid5":        {"00000000-0000-5000-8000-000000000001"},
}

// words are tried before a pattern's shortest members, which are often no text that anyone would write.
var words = []any{
	"a", "b", "1", "2", "1h", "2h", "A", "B", "example.com", "example.com/a", "0 9 * * *", "https://example.com",
}

// ordinary returns everyday values for a leaf, best first. They need not be valid, and there is at least one.
func ordinary(n *model.Node) (values []any) {
	s := n.Schema
	if s.Default != nil {
		values = append(values, model.Decode(*s.Default))
	}
	for _, member := range s.Enum {
		values = append(values, model.Decode(member))
	}
	// An empty string is the one that omitempty drops.
	slices.SortStableFunc(values, func(a, b any) int { return FalseFirst(a == "", b == "") })
	values = slices.DeleteFunc(values, func(v any) bool { return v == nil })
	if len(s.Enum) > 0 && len(values) > 0 {
		return values
	}
	if n.Go != nil {
		values = append(values, n.Go.Examples...)
	}
	switch {
	case s.Type == "boolean":
		return append(values, true, false)
	case s.Type == "string":
		return slices.Concat(values, byFormat[strings.ReplaceAll(s.Format, "-", "")], words)
	case n.IsNumber():
		values = slices.Concat(values, []any{int64(1), int64(2), int64(3)}, numbersNear(n, []float64{0}))
		if s.XIntOrString {
			values = append(values, words...)
		}
		return values
	}
	return append(values, "a", "b")
}

// numbersNear returns the numbers at and beside the given ones and the bounds of n.
func numbersNear(n *model.Node, numbers []float64) (values []any) {
	if !n.IsNumber() {
		return nil
	}
	s, step := n.Schema, 1.0
	numbers = slices.Clip(numbers)
	for _, bound := range []*float64{s.Minimum, s.Maximum} {
		if bound != nil {
			numbers = append(numbers, *bound)
		}
	}
	if s.Type == "number" && s.Minimum != nil && s.Maximum != nil {
		numbers = append(numbers, *s.Minimum/2+*s.Maximum/2)
	}
	for _, x := range numbers {
		if s.MultipleOf != nil {
			step = *s.MultipleOf
			x = constraint.RoundUp(x, step)
		}
		values = append(values, Neighbours(x, step)...)
	}
	return values
}

// Neighbours returns x, and the numbers one step above and below it. One that is not finite is left out.
func Neighbours(x, step float64) []any { return Numbers(x, x+step, x-step) }

// Numbers returns the Number of each that is finite. JSON has no others.
func Numbers(all ...float64) (values []any) {
	for _, x := range all {
		if !math.IsInf(x, 0) && !math.IsNaN(x) {
			values = append(values, Number(x))
		}
	}
	return values
}

// Number returns x as JSON decoding would: as an int64 if it is one.
func Number(x float64) any {
	if x == math.Trunc(x) && x >= math.MinInt64 && x < math.MaxInt64 {
		return int64(x)
	}
	return x
}

// stringsByKeywords returns a language to draw strings for n from, without regard to its rules.
func stringsByKeywords(n *model.Node) *automata.Language {
	s := *n.Schema
	s.XValidations = nil
	return Likely(admitted.StringsOf(&s))
}

// Likely returns the strings that are surely admitted, or if none is known, those that may be.
func Likely(s admitted.Strings) *automata.Language {
	if s.Lower.Empty() {
		return s.Upper
	}
	return s.Lower
}

// scalars returns up to limit valid values of a leaf.
func (s search) scalars(n *model.Node, limit int) []any {
	valid := func(v any) bool { return s.valid(n, v) }
	found := firstDistinct(ordinary(n), limit, valid)
	if len(found) == limit || !n.IsString() || len(n.Schema.Enum) > 0 {
		return found
	}
	language := Likely(admitted.StringsOf(n.Schema))
	members := language.Members(limit + 8)
	if len(members) > 0 {
		// Members spells each class of characters in one way only.
		rng := rand.New(rand.NewPCG(1, 1))
		for range 2 * limit {
			member, _ := language.Random(rng, len(members[0])+2)
			members = append(members, member)
		}
	}
	// The empty string comes last, since omitempty drops it.
	for _, member := range members {
		if member != "" {
			found = append(found, member)
		}
	}
	return firstDistinct(append(found, ""), limit, valid)
}

// numbered returns the i-th, from 1, of a run of distinct values of a leaf, and whether it is valid.
func (s search) numbered(n *model.Node, i int) (any, bool) {
	var value any
	switch first := s.Value(n).(type) {
	case int64:
		value = first + int64(i-1)
	case string:
		value = first + strconv.Itoa(i) // a1, a2
		if unit, ok := strings.CutPrefix(first, "1"); ok {
			value = strconv.Itoa(i) + unit // 1h, 2h
		}
	}
	return value, value != nil && s.valid(n, value)
}

// firstDistinct returns the first limit values that ok accepts, without repeats.
func firstDistinct(values []any, limit int, ok func(any) bool) (found []any) {
	for _, v := range values {
		if len(found) == limit {
			break
		}
		if !slices.ContainsFunc(found, func(f any) bool { return reflect.DeepEqual(f, v) }) && ok(v) {
			found = append(found, v)
		}
	}
	return found
}
