package known

import (
	"go/types"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

const metaV1 = "k8s.io/apimachinery/pkg/apis/meta/v1"

// The names of the standard decoders that need more of a schema than controller-gen gives them.
const (
	Duration    = "metav1.Duration"
	Quantity    = "resource.Quantity"
	Time        = "metav1.Time"
	MicroTime   = "metav1.MicroTime"
	IntOrString = "intstr.IntOrString"
	Bytes       = "[]byte"
	Number      = "json.Number"
)

var standard = map[string]func() *Decoder{
	metaV1 + ".Duration":  durationDecoder,
	metaV1 + ".Time":      timeDecoder(Time, `(?:[.,][0-9]+)?`, "2024-01-01T00:00:00"),
	metaV1 + ".MicroTime": timeDecoder(MicroTime, `[.,][0-9]{6}`, "2024-01-01T00:00:00.000000"),
	metaV1 + ".FieldsV1":  raw("metav1.FieldsV1"),
	"time.Time":           timeDecoder("time.Time", `(?:\.[0-9]+)?`, "2024-01-01T00:00:00"),

	"k8s.io/apimachinery/pkg/api/resource.Quantity":   quantityDecoder,
	"k8s.io/apimachinery/pkg/util/intstr.IntOrString": intOrStringDecoder,

	"encoding/json.Number": numberDecoder,

	"encoding/json.RawMessage":                                           raw("json.RawMessage"),
	"k8s.io/apimachinery/pkg/runtime.RawExtension":                       raw("runtime.RawExtension"),
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1.JSON":      raw("apiextensionsv1.JSON"),
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1.JSON": raw("apiextensionsv1beta1.JSON"),
}

var parsers = map[string]func() *Decoder{
	"time.ParseDuration": durationDecoder,
	"k8s.io/apimachinery/pkg/api/resource.ParseQuantity": quantityDecoder,
	"github.com/robfig/cron/v3.ParseStandard":            scheduleDecoder,
	"strconv.Atoi": func() *Decoder { return ForKey(types.Typ[types.Int]) },
}

var (
	badDurations = []Value{"1hr", "1d", "2562048h", "1w", "1 h", "10", "153722868m", "9223372037s", "2562047h48m"}
	// The last two do not fail: parsing them does not return.
	badQuantities = []Value{"1e1.5", "1e99999999999999999999", "1K", "1GB", "1e-999999999", "2E6024865272343"}
	badTimes      = []Value{
		"2024-01-01t00:00:00z", "2024-01-01T00:00:00z", "2024-01-01t00:00:00Z", "2024-01-01T00:00:00+25:00",
		"2024-01-01T00:00:00+00:99", "2024-01-01T00:00:00ZT", "2024-01-01T00:00:00:0Z", "2024-02-30T00:00:00Z", "2024-01-01",
	}
)

// HugeExponent matches the quantities that may take too long to parse, or to compare with another.
var HugeExponent = regexp.MustCompile(`^[+-]?[0-9.]*[eE][+-]?0*[1-9][0-9]{4,}$`)

func raw(name string) func() *Decoder {
	return func() *Decoder { return &Decoder{Name: name, Raw: true} }
}

var durationDecoder = sync.OnceValue(func() *Decoder {
	return &Decoder{
		Name: Duration, Strings: durations(), Typical: "1m0s", Unsafe: badDurations,
		Respelt: []Value{"4h", "5m", "90s", "1500ms", "1us", "2562047h"},
	}
})

// maxQuantityLength keeps the arithmetic quick: it is quadratic in the number of digits.
const maxQuantityLength = 4096

var quantityDecoder = sync.OnceValue(func() *Decoder {
	syntax := automata.MustRegexp(`^[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,4})?$`)
	return &Decoder{
		Name: Quantity, Strings: must(syntax.Intersect(automata.Length(0, maxQuantityLength))),
		Integers: &Range{math.MinInt64, math.MaxInt64}, Typical: "1", Unsafe: badQuantities,
		Respelt: []Value{"1.5Gi", "0.5", "1000", "1024Mi", int64(1), "1000E", "1000e99", "1000e999", "0.0001", "9999Ei"},
	}
})

func intOrStringDecoder() *Decoder {
	r := integerRanges[types.Int32]
	return &Decoder{Name: IntOrString, Strings: automata.All(), Integers: &r, Unsafe: r.Outside()}
}

// numberDecoder describes json.Number, a string that encoding/json holds to the syntax of a number.
func numberDecoder() *Decoder {
	d := forBasic(types.Typ[types.Float64])
	d.Name, d.Strings = Number, automata.MustRegexp(`^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?$`)
	d.Typical, d.Unsafe, d.Respelt = int64(1), []Value{"abc", "01"}, []Value{"1"}
	return d
}

func bytesDecoder() *Decoder {
	return &Decoder{
		Name: Bytes, Strings: automata.MustRegexp(`^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$`),
		Typical: "YQ==", Unsafe: []Value{"abc", "not base64"},
	}
}

// timeDecoder describes an RFC 3339 time with the given fraction, of which local is one without its zone.
func timeDecoder(name, fraction, local string) func() *Decoder {
	return sync.OnceValue(func() *Decoder {
		const hourMinute = `(?:[01][0-9]|2[0-3]):[0-5][0-9]`
		d := &Decoder{
			Name:    name,
			Strings: automata.MustRegexp(`^` + admitted.DatePattern + `T` + hourMinute + `:[0-5][0-9]` + fraction + `(?:Z|[+-]` + hourMinute + `)$`),
			Typical: local + "Z", Unsafe: badTimes,
		}
		zeros := strings.TrimPrefix(local, "2024-01-01T00:00:00")
		if zeros != "" {
			d.Unsafe = append([]Value{"2024-01-01T00:00:00Z", "2024-01-01T00:00:00.000Z"}, badTimes...)
		}
		if name != "time.Time" {
			// The first year is the zero time, written as null; the last two leave the years 0 to 9999 in UTC.
			d.Respelt = []Value{
				local + "+01:00", "0001-01-01T00:00:00" + zeros + "Z",
				"9999-12-31T23:59:59" + zeros + "-01:00", "0000-01-01T00:00:00" + zeros + "+01:00",
			}
		}
		if name == Time {
			d.Respelt = append(d.Respelt, local+".5Z")
		}
		return d
	})
}

// decimals returns the decimal spellings that have too few digits to leave r.
func decimals(r Range) *automata.Language {
	sign := ""
	if r.Min < 0 {
		sign = "-?"
	}
	return automata.MustRegexp(`^` + sign + `[0-9]{1,` + strconv.Itoa(len(strconv.FormatInt(r.Max, 10))-1) + `}$`)
}

// must is for languages built from this package's constants, which its tests show to be small enough.
func must(l *automata.Language, err error) *automata.Language {
	if err != nil {
		panic(err)
	}
	return l
}
