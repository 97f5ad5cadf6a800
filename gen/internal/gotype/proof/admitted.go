package proof

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Admitted has at least every value that the apiserver admits at a node.
type Admitted struct {
	Strings automata.Strings
	Numbers Interval
	// Fractions reports that a number need not be whole.
	Fractions                      bool
	Booleans, Lists, Objects, Null bool
	Default                        known.Value

	step    float64       // a whole number that every integer is a multiple of
	members []known.Value // of the enum
	// terms has the author's own branches among its shortest members.
	terms *automata.Language
	// broader has the strings that are admitted but for the pattern, if there are more constraints.
	// Those are often the same on many fields, and enough for a proof.
	broader *automata.Language
	// Where Strings is too large for an automaton, spelt are matches of the patterns in the
	// schema and its rules, and patterns are those that every string must match.
	spelt    []known.Value
	patterns []*regexp.Regexp
}

// Source is everything that Admitted depends on. Nodes with equal keys admit the same values.
type Source struct {
	schema apiextv1.JSONSchemaProps
	// above are the rules of the parent, which is a list, a map, or an object with the node as field.
	above []string
	from  relation
	field string
	// intFormats is set if every targeted server enforces format: int32.
	intFormats bool
}

// Values describes the values at n. intFormats says whether format: int32 can be relied on.
func Values(n *model.Node, intFormats bool) Source {
	s := Source{schema: *n.Schema, intFormats: intFormats}
	s.schema.Description, s.schema.Properties, s.schema.Items, s.schema.AdditionalProperties = "", nil, nil, nil
	if n.Parent == nil || !n.IsLeaf() {
		s.schema.XValidations = nil
		return s
	}
	switch {
	case n.Parent.IsList():
		s.from = asElement
	case n.Parent.IsMap():
		s.from = asMapValue
	default:
		s.from, s.field = asField, n.Name
	}
	if s.above = createRules(n.Parent.Schema, s.field); s.above == nil {
		s.field = ""
	}
	return s
}

// AsReplicas narrows s to what the server admits in a field that the scale subresource counts.
func (s Source) AsReplicas() Source {
	s.schema.AllOf = append(slices.Clip(s.schema.AllOf), apiextv1.JSONSchemaProps{Minimum: new(0.0), Maximum: new(float64(math.MaxInt32))})
	return s
}

// Keys describes the keys of the map n.
func Keys(n *model.Node) Source {
	return Source{schema: apiextv1.JSONSchemaProps{Type: "string"}, above: createRules(n.Schema, ""), from: asElement}
}

// Key identifies s.
func (s Source) Key() string {
	key, _ := json.Marshal([]known.Value{s.schema, s.above, s.from, s.field}) // the schema came from JSON
	return string(key)
}

// Admitted reads the schema and the rules.
func (s Source) Admitted() Admitted {
	schema := &s.schema
	is := func(name string) bool { return schema.Type == name || schema.Type == "" && !schema.XIntOrString }
	a := Admitted{
		Strings: automata.OfSchema(schema), Numbers: noNumber, step: 1,
		Fractions: is("number"), Booleans: is("boolean"), Lists: is("array"), Objects: is("object"), Null: schema.Nullable,
	}
	if is("number") || is("integer") || schema.XIntOrString {
		a.Numbers = s.bounds(schema)
	}
	if m := schema.MultipleOf; m != nil && *m >= 1 && *m == math.Trunc(*m) {
		a.step = *m
	}
	if schema.Default != nil {
		a.Default = decode(*schema.Default)
	}
	for _, member := range schema.Enum {
		a.members = append(a.members, decode(member))
	}
	for _, rule := range createRules(schema, "") {
		for _, c := range claims(rule, asSelf, "") {
			a.Numbers = a.Numbers.meet(c.numbers(true))
		}
	}
	for _, rule := range s.above {
		for _, c := range claims(rule, s.from, s.field) {
			a.Numbers = a.Numbers.meet(c.numbers(true))
			if automata.IsCELString(schema.Format) {
				// A claim may be about other things as well, so it only lowers the upper bound.
				upper := automata.OfExpr(c.expr, c.subject)
				upper.Lower = upper.Upper
				a.Strings = a.Strings.And(upper)
			}
		}
	}
	a.terms = a.Strings.Upper
	if own, err := automata.Regexp(schema.Pattern); err == nil && schema.Pattern != "" {
		a.terms = own
		if rest := *schema; len(rest.AllOf)+len(rest.XValidations) > 0 {
			rest.Pattern = ""
			a.broader = automata.OfSchema(&rest).Upper
		}
	}
	if a.Strings.TooLarge {
		a.spell(schema)
	}
	return a
}

func (a *Admitted) spell(schema *apiextv1.JSONSchemaProps) {
	var sources []string
	for _, s := range append([]apiextv1.JSONSchemaProps{*schema}, schema.AllOf...) {
		if re, err := regexp.Compile(s.Pattern); err == nil && s.Pattern != "" {
			a.patterns, sources = append(a.patterns, re), append(sources, s.Pattern)
		}
	}
	for _, rule := range schema.XValidations {
		for _, use := range celexpr.Uses(&model.Node{Schema: schema}, rule.Rule) {
			sources = append(sources, use.Patterns...)
		}
	}
	for _, pattern := range sources {
		for _, match := range automata.Spell(pattern, 200) {
			a.spelt = append(a.spelt, match)
		}
	}
}

func decode(raw apiextv1.JSON) (value known.Value) {
	_ = kjson.Unmarshal(raw.Raw, &value) // the CRD's own decoder has accepted it
	return value
}

func (s Source) bounds(schema *apiextv1.JSONSchemaProps) Interval {
	if !slices.Contains([]string{"", "integer", "number"}, schema.Type) {
		return noNumber
	}
	i := anyNumber
	if schema.Minimum != nil {
		i = i.meet(above(*schema.Minimum, schema.ExclusiveMinimum))
	}
	if schema.Maximum != nil {
		i = i.meet(below(*schema.Maximum, schema.ExclusiveMaximum))
	}
	if s.intFormats && schema.Type == "integer" && schema.Format == "int32" {
		i = i.meet(Interval{math.MinInt32, math.MaxInt32})
	}
	if len(schema.Enum) > 0 {
		hull := noNumber
		for _, member := range schema.Enum {
			if x, ok := asNumber(decode(member)); ok {
				hull = hull.join(Interval{x, x})
			}
		}
		i = i.meet(hull)
	}
	for _, part := range schema.AllOf {
		i = i.meet(s.bounds(&part))
	}
	for _, branches := range [][]apiextv1.JSONSchemaProps{schema.AnyOf, schema.OneOf} {
		hull := noNumber
		for _, branch := range branches {
			hull = hull.join(s.bounds(&branch))
		}
		if len(branches) > 0 {
			i = i.meet(hull)
		}
	}
	return i
}

func asNumber(value known.Value) (float64, bool) {
	if whole, ok := value.(int64); ok {
		return float64(whole), true
	}
	x, ok := value.(float64)
	return x, ok
}

// MayAdmit reports whether value is not known to be refused.
func (a Admitted) MayAdmit(value known.Value) bool {
	switch v := value.(type) {
	case nil:
		return a.Null
	case string:
		return a.Strings.Upper.Contains(v) && !slices.ContainsFunc(a.patterns, func(re *regexp.Regexp) bool { return !re.MatchString(v) })
	case int64:
		return a.Numbers.has(float64(v))
	case float64:
		return a.Fractions && a.Numbers.has(v)
	case bool:
		return a.Booleans
	case []known.Value:
		return a.Lists
	}
	return a.Objects
}

// Interval is the numbers from min to max, both included.
type Interval struct{ min, max float64 }

var (
	anyNumber = Interval{math.Inf(-1), math.Inf(1)}
	noNumber  = Interval{math.Inf(1), math.Inf(-1)}
)

func above(x float64, strictly bool) Interval {
	if strictly {
		x = math.Nextafter(x, math.Inf(1))
	}
	return Interval{x, math.Inf(1)}
}

func below(x float64, strictly bool) Interval {
	return Interval{math.Inf(-1), -above(-x, strictly).min}
}

func (i Interval) empty() bool        { return i.min > i.max }
func (i Interval) has(x float64) bool { return i.min <= x && x <= i.max }

func (i Interval) meet(j Interval) Interval {
	if both := (Interval{max(i.min, j.min), min(i.max, j.max)}); !both.empty() {
		return both
	}
	return noNumber
}

func (i Interval) join(j Interval) Interval { return Interval{min(i.min, j.min), max(i.max, j.max)} }

// whole narrows i to the integers that the apiserver can hold.
func (i Interval) whole() Interval {
	return Interval{math.Ceil(i.min), math.Floor(i.max)}.meet(Interval{math.MinInt64, math.MaxInt64})
}

// Exceeds reports whether i has whole numbers below r, and above it.
func (i Interval) Exceeds(r known.Range) (low, high bool) {
	return i.whole().min < float64(r.Min), i.whole().max > float64(r.Max)
}
