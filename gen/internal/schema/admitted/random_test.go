package admitted

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes random schemas as YAML. It draws on few constants, so that the bounds of one
// schema often meet, and so that a short list of candidates lies on both sides of each.
type generator struct{ *rand.Rand }

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// The types of a leaf.
const (
	stringType      = "type: string"
	integerType     = "type: integer"
	numberType      = "type: number"
	intOrStringType = "x-kubernetes-int-or-string: true"
)

func (g generator) integer() string {
	return g.pick("-2", "-1", "0", "0", "1", "2", "3", "255", "256", "2147483647",
		"9007199254740992", "9007199254740993")
}

func (g generator) number(leafType string) string {
	if leafType == numberType && g.IntN(2) == 0 {
		return g.pick("-1.5", "-0.5", "0.5", "2.5")
	}
	return g.integer()
}

func (g generator) text() string { return g.pick("''", "'a'", "'b'", "'ab'", "'é'", "'1'") }

func (g generator) pattern() string { return g.pick("'^a'", "'b$'", "'^[ab]*$'", "'^.?$'", "'[0-9]'") }

// keyword returns one constraint. Each is an entry of allOf, so that two of a kind can stand together.
func (g generator) keyword(leafType string, depth int) string {
	if depth > 0 && g.IntN(4) == 0 {
		a, b := g.keyword(leafType, depth-1), g.keyword(leafType, depth-1)
		return g.pick("{not: "+a+"}", "{anyOf: ["+a+", "+b+"]}", "{oneOf: ["+a+", "+b+"]}", "{allOf: ["+a+", "+b+"]}")
	}
	if leafType == stringType || leafType == intOrStringType && g.IntN(2) == 0 {
		return g.pick(
			"{pattern: "+g.pattern()+"}", fmt.Sprintf("{%sLength: %d}", g.pick("min", "max"), g.IntN(3)),
			"{enum: ["+g.text()+", "+g.text()+"]}",
		)
	}
	x, exclusive := g.number(leafType), g.pick("true", "false")
	return g.pick(
		"{minimum: "+x+", exclusiveMinimum: "+exclusive+"}", "{maximum: "+x+", exclusiveMaximum: "+exclusive+"}",
		"{enum: ["+x+", "+g.number(leafType)+"]}", "{multipleOf: "+g.pick("1", "2", "4")+"}",
	)
}

// atom returns a condition on the value x. Some cannot be read, and some fail on some values.
func (g generator) atom(leafType, x string) string {
	op := g.pick("<", "<=", ">", ">=", "==", "!=")
	if g.IntN(8) == 0 {
		return g.pick("true", "false", "type("+x+") "+g.pick("==", "!=")+" "+g.pick("int", "string", "double"))
	}
	if leafType == stringType || leafType == intOrStringType && g.IntN(2) == 0 {
		return g.pick(
			x+".matches("+g.pattern()+")", x+"."+g.pick("startsWith", "endsWith", "contains")+"("+g.text()+")",
			x+" "+op+" "+g.text(), x+" in ["+g.text()+", "+g.text()+"]", "string("+x+") == "+g.text(),
			fmt.Sprintf("size(%s) %s %d", x, op, g.IntN(3)), fmt.Sprintf("%d %s %s.size()", g.IntN(3), op, x),
			"int("+x+") > 0",
		)
	}
	literal := g.number(leafType)
	if leafType == numberType && !strings.Contains(literal, ".") {
		literal += ".0"
	}
	return g.pick(
		x+" "+op+" "+literal, x+" "+op+" "+literal, literal+" "+op+" "+x, x+" in ["+literal+"]",
		x+" + "+x+" "+op+" "+literal, literal+" / "+x+" "+op+" "+literal,
	)
}

func (g generator) condition(depth int, atom func() string) string {
	if depth == 0 || g.IntN(3) == 0 {
		return atom()
	}
	a, b, c := g.condition(depth-1, atom), g.condition(depth-1, atom), g.condition(depth-1, atom)
	return g.pick("("+a+" && "+b+")", "("+a+" || "+b+")", "!("+a+")", "("+a+" ? "+b+" : "+c+")")
}

func rules(rule string) string { return fmt.Sprintf("x-kubernetes-validations: [{rule: %q}]", rule) }

func (g generator) leaf(leafType string) string {
	parts := []string{leafType}
	if leafType == integerType && g.IntN(2) == 0 {
		parts = append(parts, "format: int32")
	}
	if leafType == numberType && g.IntN(4) == 0 {
		parts = append(parts, "format: float")
	}
	var keywords []string
	for range g.IntN(3) {
		keywords = append(keywords, g.keyword(leafType, 1))
	}
	parts = append(parts, "allOf: ["+strings.Join(keywords, ", ")+"]")
	if g.IntN(2) == 0 {
		parts = append(parts, rules(g.condition(2, func() string { return g.atom(leafType, "self") })))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// holder is the parent of a leaf.
type holder struct {
	// schema has a %s for the leaf's.
	schema string
	// around returns the parent's value, given the leaf's.
	around func(value any) any
}

// holder returns an object, a list or a map, half of the time with a rule about its leaf.
func (g generator) holder(leafType string) holder {
	about := func(x string, others ...string) string {
		return g.condition(2, func() string {
			return g.pick(append(others, g.atom(leafType, x), g.atom(leafType, x))...)
		})
	}
	var h holder
	var rule string
	switch g.IntN(3) {
	case 0:
		h.schema = "type: object, properties: {x: %s, other: {type: integer}}"
		h.around = func(value any) any { return map[string]any{"x": value, "other": int64(1)} }
		rule = about("self.x", g.pick("has(self.x)", "self.other > 0", "self.other > 1"))
	case 1:
		h.schema = "type: array, items: %s"
		h.around = func(value any) any { return []any{value} }
		rule = g.pick("", "", "!", "size(self) == 1 || ") + "self.all(x, " + about("x") + ")"
	default:
		h.schema = "type: object, additionalProperties: %s"
		h.around = func(value any) any { return map[string]any{"key": value} }
		rule = "self.all(k, " + about("self[k]", "k == 'key'") + ")"
	}
	if g.IntN(2) == 0 {
		h.schema += ", " + rules(rule)
	}
	return h
}
