package known

import (
	"encoding/json"
	"go/types"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
)

// readWrite is the real decoder and encoder of a value.
type readWrite func(Value) (Value, error)

func through[T any](value Value) (Value, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var decoded T
	if err := kjson.Unmarshal(data, &decoded); err != nil {
		return nil, err
	}
	if data, err = json.Marshal(&decoded); err != nil {
		return nil, err
	}
	var written Value
	if kjson.Unmarshal(data, &written) != nil {
		written = data // a number beyond float64
	}
	return written, nil
}

func parser[T any](parse func(string) (T, error)) readWrite {
	return func(value Value) (Value, error) {
		_, err := parse(value.(string))
		return value, err
	}
}

func asKey[K comparable](value Value) (Value, error) {
	_, err := through[map[K]bool](map[string]bool{value.(string): true})
	return value, err
}

// sureValues draws from everything that d claims to read.
func sureValues(d *Decoder) []Value {
	var values []Value
	if d.Integers != nil {
		values = append(values, d.Integers.Min, d.Integers.Max)
	}
	if d.MaxFloat > 0 {
		values = append(values, d.MaxFloat, -d.MaxFloat, 0.5)
	}
	if d.Strings == nil {
		return values
	}
	members := slices.Concat(d.Strings.Members(20_000), d.Strings.Boundary(5000), d.Strings.Pumped(25, 300), d.Strings.Pumped(400, 30))
	rng := rand.New(rand.NewPCG(3, 3))
	for range 3000 {
		member, _ := d.Strings.Random(rng, 60)
		members = append(members, member)
	}
	for _, member := range members {
		values = append(values, member)
	}
	return values
}

func TestEachDecoderAgainstTheRealOne(t *testing.T) {
	basic := func(kind types.BasicKind) *Decoder { return ForType(types.Typ[kind]) }
	for _, c := range []struct {
		decoder *Decoder
		real    readWrite
	}{
		{durationDecoder(), through[metav1.Duration]},
		{quantityDecoder(), through[resource.Quantity]},
		{standard[metaV1+".Time"](), through[metav1.Time]},
		{standard[metaV1+".MicroTime"](), through[metav1.MicroTime]},
		{standard["time.Time"](), through[time.Time]},
		{numberDecoder(), through[json.Number]},
		{intOrStringDecoder(), through[intstr.IntOrString]},
		{ForType(types.NewSlice(types.Typ[types.Byte])), through[[]byte]},
		{basic(types.Int8), through[int8]}, {basic(types.Uint8), through[uint8]},
		{basic(types.Int16), through[int16]}, {basic(types.Uint16), through[uint16]},
		{basic(types.Int32), through[int32]}, {basic(types.Uint32), through[uint32]},
		{basic(types.Int64), through[int64]}, {basic(types.Uint64), through[uint64]},
		{basic(types.Int), through[int]}, {basic(types.Uint), through[uint]},
		{basic(types.Float32), through[float32]}, {basic(types.Float64), through[float64]},
		{basic(types.String), through[string]},
		{ForKey(types.Typ[types.Int16]), asKey[int16]}, {ForKey(types.Typ[types.Uint8]), asKey[uint8]},
		{ForParser("strconv.Atoi"), parser(strconv.Atoi)},
		{ForParser("github.com/robfig/cron/v3.ParseStandard"), parser(cron.ParseStandard)},
	} {
		t.Run(c.decoder.Name, func(t *testing.T) {
			for _, value := range sureValues(c.decoder) {
				if _, err := c.real(value); err != nil {
					t.Fatalf("%#v is called safe: %v", value, err)
				}
			}
			for _, value := range c.decoder.Unsafe {
				if s, ok := value.(string); ok && c.decoder.Strings.Contains(s) {
					t.Errorf("%q is called both safe and unsafe", s)
				}
				if value == "1e-999999999" || value == "2E6024865272343" {
					continue // these never return; the probe's tests run them
				}
				if _, err := c.real(value); err == nil {
					t.Errorf("%#v is called unsafe, but decodes", value)
				}
			}
			for _, value := range c.decoder.Respelt {
				if written, err := c.real(value); err != nil || reflect.DeepEqual(written, value) {
					t.Errorf("%#v is called respelt, but gives %#v, %v", value, written, err)
				}
			}
			if typical := c.decoder.Typical; typical != nil {
				if written, err := c.real(typical); err != nil || written != typical {
					t.Errorf("%#v is called typical, but gives %#v, %v", typical, written, err)
				}
			}
		})
	}
}

func TestHardenedSchemasAreProved(t *testing.T) {
	for name, d := range map[string]*Decoder{
		"duration": durationDecoder(), "wholeDuration": durationDecoder(), "quantity": quantityDecoder(), "cron": scheduleDecoder(),
		"time": standard[metaV1+".Time"](), "microTime": standard[metaV1+".MicroTime"](),
	} {
		schema := &apiextv1.JSONSchemaProps{Type: "string"}
		if d.Name == Time || d.Name == MicroTime {
			schema.Format = "date-time"
		}
		if err := format.Apply(schema, name, ""); err != nil {
			t.Fatal(err)
		}
		if rest := must(admitted.StringsOf(schema).Upper.Minus(d.Strings)); !rest.Empty() {
			t.Errorf("format %s admits %q, which are not known to be safe", name, rest.Members(3))
		}
	}
}

func TestDurationsCoverBoundedPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		`^([0-9]{1,5}(h|m|s|ms)){1,4}$`:                       true,
		`^1?[0-9]{1,6}h([0-9]{1,2}m[0-9]{1,2}(\.[0-9]+)?s)?$`: true,
		format.DurationPattern().Patterns[0]:                  true,
		`^([0-9]{1,5}h)+$`:                                    false,
		`^[0-9]{1,7}h$`:                                       false,
	} {
		if got, err := automata.MustRegexp(pattern).SubsetOf(durationDecoder().Strings); err != nil || got != want {
			t.Errorf("%s: proved is %t, want %t (%v)", pattern, got, want, err)
		}
	}
}
