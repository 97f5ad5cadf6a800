// Package known knows the decoders of standard Go and Kubernetes types: which JSON values each one
// surely reads, and which it is known to refuse or to write back differently.
package known

import (
	"fmt"
	"go/types"
	"math"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Value is raw JSON as apimachinery decodes it: whole numbers are int64.
type Value = any

// Identity returns a text that is the same for equal values only.
func Identity(value Value) string {
	if s, ok := value.(string); ok {
		return `"` + s
	}
	return fmt.Sprintf("%T %#[1]v", value)
}

// Decoder describes what one Go type or parser function reads.
type Decoder struct {
	// Name is how messages call it, such as resource.Quantity.
	Name string
	// Custom reports code that this package does not know, of which nothing is sure.
	Custom bool

	// Strings is a language that it surely reads, or nil for none.
	Strings *automata.Language
	// Integers is the range of whole numbers that it reads, or nil for none.
	Integers *Range
	// MaxFloat is the greatest magnitude of a number with a fraction that it reads, or 0 for none.
	MaxFloat float64
	// Booleans, Lists and Objects report that it reads such a value, given that the parts decode.
	Booleans, Lists, Objects bool
	// Raw reports that it keeps any JSON as it is.
	Raw bool

	// Typical is a value that it reads and writes back unchanged, if its syntax is special.
	Typical Value
	// Unsafe are values on which it fails or does not return, the likeliest first. For a custom
	// decoder they are guesses: the values that break the standard ones.
	Unsafe []Value
	// Respelt are values that it reads and then writes differently.
	Respelt []Value
}

// Range is the whole numbers from Min to Max, both included.
type Range struct{ Min, Max int64 }

// For returns the decoder of a node's Go type, or nil if the node has none.
func For(n *model.Node) *Decoder {
	if n.Go == nil {
		return nil
	}
	return ForType(n.Go.Base())
}

// ForType returns the decoder of a type that is no pointer and no alias.
func ForType(t types.Type) *Decoder {
	if known, ok := standard[decodedBy(t)]; ok {
		return known()
	}
	if hasMethod(t, "UnmarshalJSON") || hasMethod(t, "UnmarshalText") {
		return Custom(types.TypeString(t, (*types.Package).Name))
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return forBasic(u)
	case *types.Slice:
		if elem, ok := u.Elem().Underlying().(*types.Basic); ok && elem.Kind() == types.Uint8 {
			return bytesDecoder()
		}
		return &Decoder{Name: "list", Lists: true}
	case *types.Array:
		return &Decoder{Name: "list", Lists: true}
	case *types.Map:
		return &Decoder{Name: "map", Objects: true}
	case *types.Struct:
		return &Decoder{Name: types.TypeString(t, (*types.Package).Name), Objects: true}
	case *types.Interface:
		if u.Empty() {
			return raw("any")()
		}
	}
	return &Decoder{Name: t.String()}
}

// ForKey returns the decoder of a map's keys, given their type.
func ForKey(t types.Type) *Decoder {
	if hasMethod(t, "UnmarshalText") {
		return Custom(types.TypeString(t, (*types.Package).Name))
	}
	d := ForType(t.Underlying())
	if d.Integers == nil {
		return d
	}
	return &Decoder{Name: d.Name, Strings: decimals(*d.Integers), Typical: "1", Unsafe: []Value{"a", "1.5", strings.Repeat("9", 20)}}
}

// ForParser returns what is known of a function that parses strings, named as importpath.Func.
func ForParser(function string) *Decoder {
	d := *Custom("")
	if known, ok := parsers[function]; ok {
		d = *known()
	}
	d.Name = function
	return &d
}

// Custom returns the decoder of unknown code.
func Custom(name string) *Decoder { return &Decoder{Name: name, Custom: true, Unsafe: guesses} }

var guesses = slices.Concat(badDurations, badQuantities, badTimes, badSchedules, []Value{
	"", "abc", "-1", "1.5", "1%", "not valid!", " a", "[", "%", "a/b/c", "é", "NaN", "Inf",
	"2147483648", "9223372036854775808", strings.Repeat("9", 310),
	int64(-1), int64(0), int64(256), int64(65536), int64(math.MaxInt32 + 1), int64(math.MaxInt64), int64(math.MinInt64),
})

// AllRespelt returns what the standard decoders write back differently, to try on a custom one.
func AllRespelt() []Value {
	return slices.Concat(durationDecoder().Respelt, quantityDecoder().Respelt, standard[metaV1+".Time"]().Respelt)
}

// decodedBy names t, or the type embedded in it by value whose UnmarshalJSON it inherits.
func decodedBy(t types.Type) string {
	method, index, indirect := types.LookupFieldOrMethod(t, true, nil, "UnmarshalJSON")
	if f, ok := method.(*types.Func); ok && len(index) > 1 && !indirect {
		return (&model.Go{Type: f.Signature().Recv().Type()}).Name()
	}
	return types.TypeString(t, nil)
}

func hasMethod(t types.Type, name string) bool { return (&model.Go{Type: t}).HasMethod(name) }

// integerRanges stop at the limits of int64, beyond which the apiserver admits no integer.
// The sizes of int and uint are those of the 64-bit machines that controllers run on.
var integerRanges = map[types.BasicKind]Range{
	types.Int8: {math.MinInt8, math.MaxInt8}, types.Uint8: {0, math.MaxUint8},
	types.Int16: {math.MinInt16, math.MaxInt16}, types.Uint16: {0, math.MaxUint16},
	types.Int32: {math.MinInt32, math.MaxInt32}, types.Uint32: {0, math.MaxUint32},
	types.Int64: {math.MinInt64, math.MaxInt64}, types.Uint64: {0, math.MaxInt64},
	types.Int: {math.MinInt64, math.MaxInt64}, types.Uint: {0, math.MaxInt64}, types.Uintptr: {0, math.MaxInt64},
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
		d.Integers, d.MaxFloat, d.Unsafe = new(integerRanges[types.Int64]), math.MaxFloat32, []Value{1e39, -1e39}
	case types.Float64:
		d.Integers, d.MaxFloat = new(integerRanges[types.Int64]), math.MaxFloat64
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
