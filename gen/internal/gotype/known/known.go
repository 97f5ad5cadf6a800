package known

import (
	"fmt"
	"go/types"
	"math"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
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
	// RefusesNull reports that it fails on null, which it never sees if it is behind a pointer.
	RefusesNull bool
	// Raw reports that it keeps any JSON as it is.
	Raw bool

	// Typical is a value that it reads and writes back unchanged, if its syntax is special.
	Typical Value
	// Unsafe are values on which it fails or does not return, the likeliest first. For a custom
	// decoder they are guesses: the values that break the standard ones.
	Unsafe []Value
	// Respelt are values that it reads and then writes differently.
	Respelt []Value

	// Safe is the syntax that a fix holds a field to: the decoder reads all of it, and writes it back within it.
	// Canonical is the part that it writes back unchanged. Either may be zero.
	Safe, Canonical Syntax
	// Spellings returns patterns, without anchors, for what it writes back for some strings of Safe and some integers.
	// They have little else. It returns none where it cannot tell, and may itself be nil.
	Spellings func(*automata.Language, constraint.Interval) []string
}

// For returns the decoder of a node's Go type, or nil if the node has none.
func For(n *model.Node) *Decoder {
	if n.Go == nil {
		return nil
	}
	d := ForType(n.Go.Base())
	if _, isPointer := types.Unalias(n.Go.Type).(*types.Pointer); isPointer && d.RefusesNull {
		d = new(*d)
		d.RefusesNull = false
	}
	return d
}

// ForType returns the decoder of a type that is no pointer and no alias.
func ForType(t types.Type) *Decoder {
	// encoding/json calls the methods that a struct literal inherits only if it is behind a pointer.
	_, isLiteral := t.(*types.Struct)
	if record := Lookup(t); record != nil && !isLiteral {
		return record.decoder()
	}
	if (&model.Go{Type: t}).DecodesItself() {
		return Custom(shortName(t))
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return forBasic(u)
	case *types.Slice:
		if elem, ok := u.Elem().Underlying().(*types.Basic); ok && elem.Kind() == types.Uint8 {
			return bytesType.decoder()
		}
		return &Decoder{Name: "list", Lists: true}
	case *types.Array:
		return &Decoder{Name: "list", Lists: true}
	case *types.Map:
		keys := ForKey(u.Key())
		return &Decoder{Name: "map", Objects: keys.Custom || keys.Strings != nil}
	case *types.Struct:
		return &Decoder{Name: shortName(t), Objects: true}
	case *types.Interface:
		if u.Empty() {
			return &Decoder{Name: "any", Raw: true}
		}
	}
	return &Decoder{Name: t.String()}
}

func shortName(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// ForKey returns the decoder of a map's keys, given their type.
func ForKey(t types.Type) *Decoder {
	if (&model.Go{Type: t}).HasMethod("UnmarshalText") {
		return Custom(shortName(t))
	}
	basic, isBasic := t.Underlying().(*types.Basic)
	if !isBasic || basic.Info()&(types.IsString|types.IsInteger) == 0 {
		return &Decoder{Name: shortName(t)} // encoding/json reads no key into it
	}
	d := forBasic(basic)
	if d.Integers == nil {
		return d
	}
	return &Decoder{
		Name: d.Name, Strings: decimals(*d.Integers),
		Typical: "1", Unsafe: []Value{"a", "1.5", strings.Repeat("9", 20)},
	}
}

// ForParser returns what is known of a function that parses strings, named as importpath.Func.
func ForParser(function string) *Decoder {
	d := *Custom("")
	if function == "strconv.Atoi" {
		d = *ForKey(types.Typ[types.Int])
	}
	for _, record := range records {
		if record.Parser == function {
			d = *record.decoder()
		}
	}
	d.Name = function
	// A parser writes nothing back, so a fix can keep more of the author's own pattern than these would.
	d.Safe, d.Canonical, d.Spellings = Syntax{}, Syntax{}, nil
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
	return slices.Concat(durationType.Respelt, quantityType.Respelt, timeType.Respelt)
}
