package known

import (
	"go/types"
	"math"
	"slices"
	"strconv"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// Range is the whole numbers from Min to Max, both included.
type Range struct{ Min, Max int64 }

var (
	int32Range = Range{math.MinInt32, math.MaxInt32}
	int64Range = Range{math.MinInt64, math.MaxInt64}
)

// integerRanges stop at the limits of int64, beyond which the apiserver admits no integer.
// The sizes of int and uint are those of the 64-bit machines that controllers run on.
var integerRanges = map[types.BasicKind]Range{
	types.Int8: {math.MinInt8, math.MaxInt8}, types.Uint8: {0, math.MaxUint8},
	types.Int16: {math.MinInt16, math.MaxInt16}, types.Uint16: {0, math.MaxUint16},
	types.Int32: int32Range, types.Uint32: {0, math.MaxUint32},
	types.Int64: int64Range, types.Uint64: {0, math.MaxInt64},
	types.Int: int64Range, types.Uint: {0, math.MaxInt64}, types.Uintptr: {0, math.MaxInt64},
}

func forBasic(t *types.Basic) *Decoder {
	d := &Decoder{Name: t.Name()}
	if r, ok := integerRanges[t.Kind()]; ok {
		d.Integers, d.Unsafe = &r, r.Outside()
	}
	switch t.Kind() {
	case types.String:
		d.Strings = automata.All()
	case types.Bool:
		d.Booleans = true
	case types.Float32:
		d.Integers, d.MaxFloat = &int64Range, math.MaxFloat32
		d.Unsafe = []Value{1e39, -1e39}
	case types.Float64:
		d.Integers, d.MaxFloat = &int64Range, math.MaxFloat64
	default:
	}
	return d
}

// Outside returns the nearest number beyond each end of r that is an int64, the smaller in magnitude first.
func (r Range) Outside() []Value {
	var out []Value
	if r.Max < math.MaxInt64 {
		out = append(out, r.Max+1)
	}
	if r.Min > math.MinInt64 {
		out = append(out, r.Min-1)
	}
	if r.Min == 0 {
		slices.Reverse(out)
	}
	return out
}

// clamp keeps the integers of s within r. The apiserver itself keeps them within int64.
func (r Range) clamp(s *apiextv1.JSONSchemaProps) {
	low, high := float64(r.Min), float64(r.Max)
	if r.Min > math.MinInt64 && (s.Minimum == nil || *s.Minimum < low) {
		s.Minimum, s.ExclusiveMinimum = &low, false
	}
	if r.Max < math.MaxInt64 && (s.Maximum == nil || *s.Maximum > high) {
		s.Maximum, s.ExclusiveMaximum = &high, false
	}
	// controller-gen gives a uint32 this format. From 1.36 on, a bound outside it makes the server refuse every value.
	if r.Max == math.MaxUint32 && s.Format == "int32" && *s.Maximum > math.MaxInt32 {
		s.Format = "int64"
	}
}

// decimals returns the decimal spellings that have too few digits to leave r.
func decimals(r Range) *automata.Language {
	sign := ""
	if r.Min < 0 {
		sign = "-?"
	}
	digits := len(strconv.FormatInt(r.Max, 10)) - 1
	return automata.MustRegexp(`^` + sign + `[0-9]{1,` + strconv.Itoa(digits) + `}$`)
}
