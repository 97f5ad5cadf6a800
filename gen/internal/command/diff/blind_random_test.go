package diff_test

import (
	"maps"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// This file makes random schemas, changes and values, as raw JSON. They are drawn from small pools, so that bounds
// and values often meet. It does not know which schemas are legal or which values fit: the server says that.

type object = map[string]any

func pool(yaml string) []any { return widget.Value(yaml).([]any) }

var (
	fieldNames = []string{"a", "b", "c"}
	scalars    = map[string][]any{
		"string": pool(`["", a, b, ab, abc, abcd, A, "1", YWJj, "YQ==", 1h, 60m, "2025-01-01", 192.0.2.1, é]`),
		// Some servers take a float for an integer if it is very near one.
		"integer": pool("[-2147483649, -1, 0, 1, 2, 3, 4, 6, 65, 2147483647, 2147483648, " +
			"1.0000000000000002, 2.0000000000000004, 3.0000000000000004, 0.9999999999999999]"),
		"number":  pool("[-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 1.0e+39]"),
		"boolean": pool("[true, false]"),
	}
	oddValues = pool(`[null, null, [], {}, "", a, 1, 0.5, true, [null], [{a: 1}],
		{a: null}, {a: {b: 1}}, {z: [{a: 1}]}]`)

	forNumbers = `{minimum: 0}, {minimum: 1}, {minimum: -1, exclusiveMinimum: true}, {minimum: 0.5}, {maximum: 2},
		{maximum: 3}, {maximum: 4, exclusiveMaximum: true}, {maximum: 2.5}, {maximum: 2147483647},
		{maximum: 3000000000},
		{multipleOf: 1}, {multipleOf: 2}, {multipleOf: 0.5}, {multipleOf: 1.5}, {enum: [1, 2]}, {enum: [0, 1, 2, 3]},
		{default: 1}, {not: {enum: [0]}}, {allOf: [{maximum: 3}]}, {anyOf: [{maximum: 1}, {minimum: 3}]}`
	forStrings = `{minLength: 1}, {minLength: 2}, {maxLength: 1}, {maxLength: 3}, {maxLength: 10}, {pattern: "^[ab]$"},
		{pattern: "^[a-z]+$"}, {pattern: "^a"}, {pattern: ".*"}, {enum: [a, b]}, {enum: [a, b, ab, A]}, {default: a},
		{not: {enum: [""]}}, {allOf: [{maxLength: 4}]}, {oneOf: [{maxLength: 1}, {minLength: 2}]}`
	// keywords has what may be merged into a schema of each sort.
	keywords = map[string][]any{
		"integer": pool("[" + forNumbers + ", {format: int32}, {format: int32}, {format: int64}]"),
		"number":  pool("[" + forNumbers + ", {format: float}, {format: double}, {enum: [0.5, 1.5]}]"),
		"string": pool("[" + forStrings + `, {format: byte}, {format: byte}, {format: date}, {format: duration},
			{format: ipv4}, {format: password}, {format: made-up}, {minItems: 1, maxItems: 0}]`),
		"boolean":       pool("[{enum: [true]}, {enum: [true, false]}, {default: true}, {not: {enum: [false]}}]"),
		"int-or-string": pool("[" + forNumbers + ", " + forStrings + ", {enum: [1, A]}, {format: date}]"),
		"any": pool("[" + forNumbers + ", " + forStrings + `, {format: password}, {maxProperties: 1}, {maxItems: 1},
			{required: [a]}, {enum: [a, 1, {}, []]}]`),
		"array": pool(`[{minItems: 1}, {maxItems: 1}, {maxItems: 2}, {maxItems: 8}, {default: []},
			{x-kubernetes-list-type: set}, {x-kubernetes-list-type: atomic},
			{x-kubernetes-preserve-unknown-fields: true},
			{x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}, {enum: [[], [{}], [a]]},
			{format: password}]`),
		"object": pool(`[{minProperties: 1}, {maxProperties: 1}, {maxProperties: 2}, {maxProperties: 3},
			{required: [a]}, {required: [a, b]}, {required: [c]}, {default: {}},
			{x-kubernetes-preserve-unknown-fields: true},
			{x-kubernetes-preserve-unknown-fields: true}, {additionalProperties: true}, {additionalProperties: false},
			{x-kubernetes-embedded-resource: true}, {x-kubernetes-map-type: atomic}, {not: {required: [c]}},
			{oneOf: [{required: [a]}, {required: [c]}]}, {anyOf: [{required: [a]}, {required: [b]}]},
			{enum: [{}, {a: 1}]}, {format: password}]`),
	}
	rules = map[string][]string{
		"integer":       {"self > 0", "self >= 1", "self < 4", "self != 2", "self % 2 == 0"},
		"number":        {"self > 0.0", "self <= 2.0", "self != 1.5"},
		"string":        {"size(self) <= 3", "size(self) > 0", "self != 'a'", "self.matches('^[a-z]*$')"},
		"boolean":       {"self", "self || !self"},
		"int-or-string": {"type(self) == int", "type(self) == string || self > 0", "self != false"},
		"array": {
			"size(self) < 3", "self.all(x, size(x) <= 3)", "self.all(x, x != 'b')", "self.all(x, x > 0)",
			"self.all(x, has(x.a))",
		},
		"object": {
			"has(self.a)", "!has(self.c)", "!has(self.c) || has(self.a)", "!has(self.a) || size(self.a) <= 3",
			"!has(self.a) || self.a > 0", "self.a != 'b'", "has(self.a) || has(self.b)", "size(self) < 2",
			"self.all(k, size(k) == 1)", "self.a == self.b",
		},
		"any": {"true"},
	}
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func clone[T any](value T) T { return runtime.DeepCopyJSONValue(value).(T) }

func sortOf(schema object) string {
	if typ, ok := schema["type"].(string); ok {
		return typ
	}
	if schema["x-kubernetes-int-or-string"] == true {
		return "int-or-string"
	}
	return "any"
}

func (d dice) schema(depth int) object {
	sorts := []string{"string", "string", "string", "integer", "integer", "number", "boolean", "int-or-string", "any"}
	if depth > 0 {
		sorts = append(sorts, "object", "object", "object", "object", "object", "map", "array", "array")
	}
	sort := pick(d, sorts)
	s := object{"type": sort}
	switch sort {
	case "int-or-string":
		s = object{"x-kubernetes-int-or-string": true}
	case "any":
		s = object{"x-kubernetes-preserve-unknown-fields": true}
	case "array":
		s["items"], s["maxItems"] = d.schema(depth-1), int64(8)
	case "map":
		s["type"], s["additionalProperties"], s["maxProperties"] = "object", d.schema(depth-1), int64(8)
	case "object":
		fields := object{}
		for _, name := range fieldNames[:d.IntN(3)] {
			fields[name] = d.schema(depth - 1)
		}
		s["properties"] = fields
	}
	for range d.IntN(3) {
		d.addKeyword(s)
	}
	return s
}

func (d dice) addKeyword(s object) {
	switch {
	case d.oneIn(7):
		s["nullable"] = true
	case d.oneIn(5):
		rule := pick(d, rules[sortOf(s)])
		if d.oneIn(6) {
			rule = pick(d, []string{"self == oldSelf", "self == self"})
		}
		have, _ := s["x-kubernetes-validations"].([]any)
		s["x-kubernetes-validations"] = append(have, object{"rule": rule})
	default:
		maps.Copy(s, clone(pick(d, keywords[sortOf(s)]).(object)))
	}
}

// nodes returns a schema and all below it.
func nodes(s object) []object {
	all := []object{s}
	fields, _ := s["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		all = append(all, nodes(fields[name].(object))...)
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if below, ok := s[key].(object); ok {
			all = append(all, nodes(below)...)
		}
	}
	return all
}

// changed returns a copy of a schema with a few edits, most of them at one node.
func (d dice) changed(old object) object {
	next := clone(old)
	s := pick(d, nodes(next))
	for range 1 + d.IntN(3) {
		if d.oneIn(4) {
			s = pick(d, nodes(next))
		}
		fields, hasFields := s["properties"].(object)
		switch {
		case d.oneIn(3) && len(s) > 0:
			if key := pick(d, slices.Sorted(maps.Keys(s))); key != "type" && key != "items" {
				delete(s, key)
			}
		case hasFields && d.oneIn(3):
			field := d.schema(d.IntN(2))
			if d.oneIn(2) {
				field["default"] = d.value(field)
			}
			fields[pick(d, fieldNames)] = field
		case hasFields && d.oneIn(6):
			delete(fields, pick(d, fieldNames))
		case hasFields && fields["a"] != nil && d.oneIn(8):
			s["additionalProperties"] = fields["a"]
			delete(s, "properties")
		default:
			d.addKeyword(s)
		}
	}
	return next
}

// value returns one that mostly has the schema's type.
func (d dice) value(s object) any {
	members, _ := s["enum"].([]any)
	switch sort := sortOf(s); {
	case d.oneIn(6), sort == "any" && d.oneIn(2):
		return clone([]any{pick(d, oddValues)})[0]
	case len(members) > 0 && d.oneIn(3):
		return clone(pick(d, members))
	case sort == "any", sort == "int-or-string":
		return pick(d, scalars[pick(d, []string{"string", "integer", "number"})])
	case sort == "array":
		items, _ := s["items"].(object)
		list := []any{}
		for range d.IntN(4) {
			list = append(list, d.value(items))
		}
		return list
	case sort == "object":
		return d.object(s)
	default:
		return pick(d, scalars[sort])
	}
}

func (d dice) object(s object) object {
	value := object{}
	fields, _ := s["properties"].(object)
	for _, name := range fieldNames {
		field, isNamed := fields[name].(object)
		if !isNamed {
			field, _ = s["additionalProperties"].(object)
		}
		if isNamed && !d.oneIn(3) || !isNamed && d.oneIn(3) {
			value[name] = d.value(field)
		}
	}
	if s["x-kubernetes-embedded-resource"] == true || d.oneIn(12) {
		value["apiVersion"], value["kind"] = "v1", "Thing"
		value["metadata"] = object{"name": "a", "labels": object{"a": "b"}}
	}
	return value
}
