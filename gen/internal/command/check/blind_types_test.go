package check

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// This file makes the inputs of TestBlindProofs: random Go types with markers, and random edits of their CRDs.
// It knows how to write them, and nothing of what they mean.

// leaves are Go types, each with the markers that it may get. A | joins markers that go together.
var leaves = []struct{ types, markers []string }{
	{
		strings.Fields("int8 int16 int32 int64 int uint8 uint16 uint32 uint64"),
		[]string{
			"Minimum=0|Maximum=100", "Minimum=-1|ExclusiveMinimum=true", "Maximum=128", "Minimum=0|Maximum=256",
			"Enum=1;2;30", "MultipleOf=5", "Format=date", "Type=number", "Type=string", "XIntOrString",
			rule("self >= 0 && self <= 100"), rule("self in [1, 30]"), rule("!(self in [1, 2])"), rule("self == self"),
			rule("self > 0 or true"), rule("self == oldSelf"), rule("type(self) == int"),
			rule("self < 100 ? self > 0 : false"), rule("[self].size() == 1"),
		},
	},
	{
		strings.Fields("float32 float64 json.Number"),
		[]string{"Type=number|Minimum=-1000|Maximum=1000", "Type=integer", "Type=string", "Format=float"},
	},
	{
		strings.Fields("string string bool []byte []Octet"),
		[]string{
			"Format=ipv4", "Format=date-time", "Format=password", "Format=k8s-short-name", "Format=unheardOf",
			"Format=byte", "XIntOrString", rule("self == self"), "Format=ipv4|" + rule("size(self) >= 0"),
		},
	},
	{
		strings.Fields("metav1.Duration metav1.Time metav1.MicroTime Wrapped Picky"),
		[]string{
			"Type=string|Pattern=´^[0-9]{1,3}[hms]$´", "Type=string|Pattern=´^[0-9]+h$´", `Enum="1h";"30s"`,
			"Type=string|MaxLength=9|" + rule("self.matches('^[0-9]{1,2}s$')"), rule("self == self"),
			"Type=string|Pattern=´^2024-01-01T00:00:00(.000000)?Z$´",
			"Type=string|Pattern=´^2024-01-01T00:00:00Z$´",
		},
	},
	{
		strings.Fields("intstr.IntOrString resource.Quantity"),
		[]string{
			"Type=string", "XIntOrString|Pattern=´^[0-9]{1,3}m?$´", rule("self != false"), "Enum=30;http",
			rule("type(self) == string or self >= 0 && self < 65536"), rule("type(self) == int"),
		},
	},
	{
		strings.Fields("runtime.RawExtension metav1.ObjectMeta metav1.Condition metav1.LabelSelector"),
		[]string{"Type=object", "XPreserveUnknownFields", "EmbeddedResource"},
	},
}

// rule spells a CEL rule as a marker. Its text has "or" for ||, since a bar joins markers.
func rule(text string) string { return fmt.Sprintf("XValidation:rule=%q", text) }

const blindPreamble = `// +groupName=example.com
package v1

import (
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var _ = []any{json.Number(""), resource.Quantity{}, runtime.RawExtension{}, intstr.IntOrString{}}

type Octet uint8

type Name string

// +kubebuilder:validation:Type=string
type Wrapped struct {
	metav1.Duration ´json:"-"´
}

type Untagged struct {
	Port  int8
	Ports map[uint8]bool
}

type Picky string

func (p *Picky) UnmarshalText(text []byte) error {
	if string(text) == "k" {
		return errors.New("anything but k")
	}
	*p = Picky(text)
	return nil
}
`

// place leads to a value: each step is a field or a key, or item for the one item of a list.
type place []string

const item = "[]"

// goType is a type expression, with the markers for a field of that type, and the places in a value of it.
type goType struct {
	expr    string
	markers []string
	places  []place
}

// below returns the places of t, as its holder sees them.
func (t goType) below(step string) (places []place) {
	for _, p := range t.places {
		places = append(places, slices.Concat(place{step}, p))
	}
	return places
}

// untagged is a type that controller-gen takes only if it need not describe it.
var untagged = goType{
	expr: "Untagged", markers: []string{"Schemaless|Type=object|XPreserveUnknownFields"},
	places: []place{{}, {"Port"}, {"Ports"}},
}

// author writes one package.
type author struct {
	*rand.Rand
	source strings.Builder
	names  int
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func (a *author) oneIn(n int) bool { return a.IntN(n) == 0 }

// randomAPI returns a package with some kinds, and the places in each by its name.
func randomAPI(r *rand.Rand, kinds, fields int) (source string, places map[string][]place) {
	a := &author{Rand: r}
	a.source.WriteString(blindPreamble)
	places = map[string][]place{}
	for i := range kinds {
		name, spec := fmt.Sprintf("Kind%d", i), a.structure(fields, 2)
		a.declare(name, nil, "struct {\nmetav1.TypeMeta ´json:\",inline\"´\n"+
			"metav1.ObjectMeta ´json:\"metadata,omitempty\"´\nSpec "+spec.expr+" ´json:\"spec,omitzero\"´\n}")
		places[name] = spec.below("spec")
	}
	return strings.ReplaceAll(a.source.String(), "´", "`"), places
}

// declare adds a named type. It makes a name up if it is given none.
func (a *author) declare(name string, markers []string, definition string) string {
	if name == "" {
		a.names++
		name = fmt.Sprintf("T%d", a.names)
	}
	fmt.Fprintf(&a.source, "\n%stype %s %s\n", comments(markers), name, definition)
	return name
}

func comments(markers []string) (lines string) {
	for _, group := range markers {
		for m := range strings.SplitSeq(group, "|") {
			if !strings.HasPrefix(m, "+") {
				m = "+kubebuilder:validation:" + strings.ReplaceAll(m, " or ", " || ")
			}
			lines += "// " + m + "\n"
		}
	}
	return lines
}

func (a *author) anyType(depth int) goType {
	switch {
	case depth == 0 || !a.oneIn(3):
		return a.leaf()
	case a.oneIn(3):
		return a.structure(1+a.IntN(3), depth-1)
	}
	return a.collection(depth - 1)
}

func (a *author) leaf() goType {
	family := leaves[pick(a.Rand, 0, a.IntN(len(leaves)), a.IntN(len(leaves)))]
	t := goType{expr: pick(a.Rand, family.types...), places: []place{{}}}
	if !a.oneIn(4) {
		t.markers = []string{pick(a.Rand, family.markers...)}
	}
	if strings.HasPrefix(t.expr, "[]") {
		t.places = append(t.places, place{item})
	}
	return t
}

func (a *author) collection(depth int) goType {
	elem := a.anyType(depth)
	// A type that is declared as a struct of another package would lose that one's methods.
	if elem.markers != nil && !strings.Contains(elem.expr, ".") && elem.expr != "Wrapped" {
		elem.expr = a.declare("", elem.markers, elem.expr)
	}
	holder := pick(a.Rand, "[]", "[]", "[]*", "[2]", "map[string]", "map[Name]", "map[Picky]")
	t, step, bound := goType{expr: holder + elem.expr}, item, "MaxItems=4"
	if strings.HasPrefix(holder, "map") {
		step, bound = "k", "MaxProperties=4"
	}
	t.places = append(elem.below(step), place{})
	t.markers = []string{pick(a.Rand, bound, bound, "+optional", "Format=ipv4", "XPreserveUnknownFields")}
	switch a.IntN(8) {
	case 0:
		t.markers = []string{"Schemaless|XPreserveUnknownFields"}
	case 1:
		t.markers = []string{bound + "|" + rule("self == self")}
	}
	if step == item && a.oneIn(8) && !strings.HasPrefix(t.markers[0], "Schemaless") {
		t.markers = append(t.markers, "+listType=set")
	}
	return t
}

func (a *author) structure(fields, depth int) goType {
	t := goType{places: []place{{}}}
	var body strings.Builder
	for i := range fields {
		// Names repeat between a struct and one that it inlines, but seldom.
		name := fmt.Sprintf("f%d", i+fields*a.IntN(8))
		if a.oneIn(10) {
			name += pick(a.Rand, "__a__", "__dash__", "-a")
		}
		field := a.anyType(depth)
		if a.oneIn(30) {
			field = untagged
		}
		if a.oneIn(6) {
			field.markers = append(field.markers, "+nullable")
		}
		option := pick(a.Rand, "", "", "", "", "", "", "", ",omitzero", ",string")
		fmt.Fprintf(&body, "%sF%d %s%s ´json:\"%s,omitempty%s\"´\n",
			comments(field.markers), i, pick(a.Rand, "", "*"), field.expr, name, option)
		t.places = append(t.places, field.below(name)...)
	}
	if depth > 0 && a.oneIn(3) {
		inlined := a.structure(1, depth-1)
		fmt.Fprintf(&body, "%s%s ´json:\",inline\"´\n", pick(a.Rand, "", "*"), inlined.expr)
		t.places = append(t.places, inlined.places...)
	}
	switch a.IntN(8) {
	case 0:
		t.markers = []string{"XPreserveUnknownFields"}
	case 1:
		t.markers = []string{rule("self == self")}
	case 2:
		t.markers = []string{"Schemaless|Type=object|XPreserveUnknownFields"}
	}
	t.expr = a.declare("", nil, "struct {\n"+body.String()+"}")
	return t
}

// scramble edits some schemas at or below s, as someone might who keeps a CRD by hand.
func scramble(r *rand.Rand, s *apiextv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		scramble(r, &property)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		scramble(r, s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		scramble(r, s.AdditionalProperties.Schema)
	}
	// A spec has many fields, and is mostly left whole.
	if r.IntN(4+len(s.Properties)) > 0 {
		return
	}
	scalar := apiextv1.JSONSchemaProps{Type: pick(r, "string", "integer", "boolean", "number")}
	*s = pick(r,
		scalar,
		apiextv1.JSONSchemaProps{XIntOrString: true, Type: pick(r, "", "string", "integer")},
		apiextv1.JSONSchemaProps{XPreserveUnknownFields: new(true), Type: pick(r, "", "object")},
		apiextv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextv1.JSONSchemaProps{"k": scalar}},
		apiextv1.JSONSchemaProps{Type: "object", AdditionalProperties: &apiextv1.JSONSchemaPropsOrBool{Allows: true}},
		apiextv1.JSONSchemaProps{
			Type: "object", AdditionalProperties: &apiextv1.JSONSchemaPropsOrBool{Allows: true, Schema: &scalar},
		},
		apiextv1.JSONSchemaProps{
			Type: "array", XPreserveUnknownFields: new(true),
			Items: &apiextv1.JSONSchemaPropsOrArray{Schema: &apiextv1.JSONSchemaProps{Type: "object"}},
		},
	)
}
