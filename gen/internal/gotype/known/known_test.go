package known

import (
	"cmp"
	"encoding/json"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/robfig/cron/v3"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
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
	data, err = json.Marshal(&decoded)
	if err != nil {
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
	l := d.Strings
	members := slices.Concat(l.Members(20_000), l.Boundary(5000), l.Pumped(25, 300), l.Pumped(400, 30))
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

// realCode holds the real decoder of each record, by its name, or else its parser.
var realCode = map[string]readWrite{
	"metav1.Duration":    through[metav1.Duration],
	"resource.Quantity":  through[resource.Quantity],
	"metav1.Time":        through[metav1.Time],
	"metav1.MicroTime":   through[metav1.MicroTime],
	"time.Time":          through[time.Time],
	"json.Number":        through[json.Number],
	"intstr.IntOrString": through[intstr.IntOrString],
	"[]byte":             through[[]byte],
	"net.IP":             through[net.IP],
	"netip.Addr":         through[netip.Addr],
	"netip.Prefix":       through[netip.Prefix],
	"netip.AddrPort":     through[netip.AddrPort],

	"github.com/robfig/cron/v3.ParseStandard": parser(cron.ParseStandard),
}

func TestEachRecordAgainstTheRealCode(t *testing.T) {
	for _, record := range records {
		if record.Raw {
			continue
		}
		name := cmp.Or(record.Name, record.Parser)
		t.Run(name, func(t *testing.T) {
			gomega.NewWithT(t).Expect(realCode).To(gomega.HaveKey(name))
			holdTo(t, record.decoder(), realCode[name])
		})
	}
}

func TestBasicTypesAgainstTheRealCode(t *testing.T) {
	for kind, code := range map[types.BasicKind]readWrite{
		types.Int8: through[int8], types.Uint8: through[uint8],
		types.Int16: through[int16], types.Uint16: through[uint16],
		types.Int32: through[int32], types.Uint32: through[uint32],
		types.Int64: through[int64], types.Uint64: through[uint64],
		types.Int: through[int], types.Uint: through[uint],
		types.Float32: through[float32], types.Float64: through[float64],
		types.String: through[string],
	} {
		holdTo(t, ForType(types.Typ[kind]), code)
	}
	holdTo(t, ForKey(types.Typ[types.Int16]), asKey[int16])
	holdTo(t, ForKey(types.Typ[types.Uint8]), asKey[uint8])
	holdTo(t, ForParser("strconv.Atoi"), parser(strconv.Atoi))
}

// holdTo tries each claim of d on the real code.
func holdTo(t *testing.T, d *Decoder, code readWrite) {
	g := gomega.NewWithT(t)
	for _, value := range sureValues(d) {
		_, err := code(value)
		g.Expect(err).To(gomega.Succeed(), "%s: %#v is called safe", d.Name, value)
	}
	for _, value := range d.Unsafe {
		if text, ok := value.(string); ok {
			g.Expect(d.Strings.Contains(text)).To(gomega.BeFalse(), "%q is called both safe and unsafe", text)
		}
		if value == "1e-999999999" || value == "2E6024865272343" {
			continue // These never return. The checker's tests run them in the probe.
		}
		_, err := code(value)
		g.Expect(err).To(gomega.HaveOccurred(), "%s: %#v is called unsafe", d.Name, value)
	}
	for _, value := range d.Respelt {
		g.Expect(code(value)).NotTo(gomega.Equal(value), "%s: %#v is called respelt", d.Name, value)
	}
	if d.Typical != nil {
		g.Expect(code(d.Typical)).To(gomega.Equal(d.Typical), d.Name)
	}
}

// expectProved wants d to read every string that a schema admits.
func expectProved(t *testing.T, d *Decoder, schema *apiextv1.JSONSchemaProps) {
	t.Helper()
	if d.Name == Time || d.Name == MicroTime {
		schema.Format = "date-time" // as controller-gen gives these types
	}
	rest := must(admitted.StringsOf(schema).Upper.Minus(d.Strings))
	gomega.NewWithT(t).Expect(rest.Members(3)).To(gomega.BeEmpty(), "admitted, but not known to be safe for %s", d.Name)
}

func TestFormatsAreProved(t *testing.T) {
	for name, record := range map[string]*Type{
		"duration": durationType, "wholeDuration": durationType, "quantity": quantityType, "cron": scheduleParser,
		"time": timeType, "microTime": microTimeType, "wideTime": timeType, "wideQuantity": quantityType,
	} {
		schema := &apiextv1.JSONSchemaProps{Type: "string"}
		gomega.NewWithT(t).Expect(format.Apply(schema, name, "")).To(gomega.Succeed())
		expectProved(t, record.decoder(), schema)
	}
}

func TestHardeningAndExamplesFitEachRecord(t *testing.T) {
	g := gomega.NewWithT(t)
	for _, record := range records {
		if record.Harden != nil {
			n := &model.Node{Schema: &apiextv1.JSONSchemaProps{Type: "string"}}
			g.Expect(record.Harden(n)).To(gomega.Succeed())
			expectProved(t, record.decoder(), n.Schema)
		}
		for _, example := range record.Examples {
			_, err := realCode[record.Name](example)
			g.Expect(err).To(gomega.Succeed(), "%s: %v", record.Name, example)
		}
	}
}

func TestDurationsCoverBoundedPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		`^([0-9]{1,5}(h|m|s|ms)){1,4}$`:                       true,
		`^1?[0-9]{1,6}h([0-9]{1,2}m[0-9]{1,2}(\.[0-9]+)?s)?$`: true,
		format.DurationPattern().Patterns[0]:                  true,
		`^1500000h30m$`:                                       true,
		`^2500000h$`:                                          false,
		`^([0-9]{1,5}h)+$`:                                    false,
		`^[0-9]{1,7}h$`:                                       false,
	} {
		gomega.NewWithT(t).Expect(automata.MustRegexp(pattern).SubsetOf(durationType.decoder().Strings)).
			To(gomega.Equal(want), pattern)
	}
}

func TestCommonSyntaxesHoldTheirTypicalMember(t *testing.T) {
	for _, syntax := range CommonSyntaxes {
		gomega.NewWithT(t).Expect(syntax.Language().Upper.Contains(syntax.Typical)).To(gomega.BeTrue(), "%+v", syntax)
	}
}

func TestOnlyQuantitiesAreCostly(t *testing.T) {
	for value, want := range map[Value]bool{
		"1e-999999999": true, "2E6024865272343": true, "1e10000": true,
		"1e9999": false, "1e00001": false, "pool-e12345": false, strings.Repeat("a", 5000): false, int64(1): false,
	} {
		gomega.NewWithT(t).Expect(IsCostlyQuantity(value)).To(gomega.Equal(want), "%.20v", value)
	}
}

func TestLookupFollowsEmbeddingByValue(t *testing.T) {
	g := gomega.NewWithT(t)
	fset := token.NewFileSet()
	file, err := goparser.ParseFile(fset, "types.go", `package v1
		type Duration struct{}
		func (*Duration) UnmarshalJSON([]byte) error { return nil }
		type ByValue struct{ Duration }
		type ByPointer struct{ *Duration }
		type Overriding struct{ Duration }
		func (*Overriding) UnmarshalJSON([]byte) error { return nil }
		type Defined Duration`, 0)
	g.Expect(err).To(gomega.Succeed())
	pkg, err := new(types.Config).Check(metaV1, fset, []*ast.File{file}, nil)
	g.Expect(err).To(gomega.Succeed())

	for name, want := range map[string]*Type{
		"Duration": durationType, "ByValue": durationType, "ByPointer": nil, "Overriding": nil, "Defined": nil,
	} {
		g.Expect(Lookup(pkg.Scope().Lookup(name).Type())).To(gomega.BeIdenticalTo(want), name)
	}
}
