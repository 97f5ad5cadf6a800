package tablefile

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const (
	// longRun is the length in bytes from which a repeated text becomes a call of strings.Repeat.
	longRun = 32
	// maxUnit is the length of the longest text whose repeats are looked for.
	maxUnit = 16
	// longSeries is the number of items or keys from which they become a call of table.Series.
	longSeries = 6
)

// compact returns a Go expression for a JSON text, in which long runs of characters and long series of items
// or keys are calls.
func compact(encoded string) *jen.Statement {
	var value any
	if len(encoded) < longRun || utiljson.Unmarshal([]byte(encoded), &value) != nil {
		return Literal(encoded)
	}
	c := &compactor{sum: jen.Null()}
	c.value(value)
	c.flush()
	return c.sum
}

// compactor writes JSON as a sum of string literals and calls.
type compactor struct {
	sum     *jen.Statement
	started bool
	// pending is the text of the next literal.
	pending strings.Builder
}

func (c *compactor) add(term jen.Code) {
	if c.started {
		c.sum.Op("+")
	}
	c.sum.Add(term)
	c.started = true
}

func (c *compactor) flush() {
	if c.pending.Len() > 0 {
		c.add(Literal(c.pending.String()))
		c.pending.Reset()
	}
}

func (c *compactor) call(pkg, function, fragment string, count int) {
	c.flush()
	c.add(jen.Qual(pkg, function).Call(Literal(fragment), jen.Lit(count)))
}

// element is an item of a list, or an entry of a map.
type element struct {
	// key is an entry's key in JSON, with its colon. It is empty for an item.
	key   string
	value any
}

func (e element) json() string { return e.key + JSON(e.value) }

func (c *compactor) value(value any) {
	var elements []element
	switch v := value.(type) {
	case string:
		c.text(JSON(v))
	case []any:
		for _, item := range v {
			elements = append(elements, element{value: item})
		}
		c.elements("[", elements, "]")
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		if len(keys) >= longSeries {
			// With the short keys first, k9 comes before k10, as in a series.
			slices.SortStableFunc(keys, func(a, b string) int { return len(a) - len(b) })
		}
		for _, key := range keys {
			elements = append(elements, element{JSON(key) + ":", v[key]})
		}
		c.elements("{", elements, "}")
	default:
		c.pending.WriteString(JSON(v))
	}
}

func (c *compactor) elements(opening string, rest []element, closing string) {
	c.pending.WriteString(opening)
	for len(rest) > 0 {
		if fragment, length := leadingSeries(rest); length >= longSeries {
			c.call(tablePath, "Series", fragment, length)
			rest = rest[length:]
		} else {
			c.text(rest[0].key)
			c.value(rest[0].value)
			rest = rest[1:]
		}
		if len(rest) > 0 {
			c.pending.WriteString(",")
		}
	}
	c.pending.WriteString(closing)
}

// leadingSeries returns a fragment from which table.Series makes the first elements, and how many of them.
// The fragment has # where the first element has 1 and the second has 2.
func leadingSeries(elements []element) (fragment string, length int) {
	if len(elements) < longSeries {
		return "", 0
	}
	template, second := []byte(elements[0].json()), elements[1].json()
	if len(template) != len(second) || slices.Contains(template, '#') {
		return "", 0
	}
	for i := range template {
		if template[i] == '1' && second[i] == '2' {
			template[i] = '#'
		}
	}
	fragment = string(template)
	for i, e := range elements {
		if e.json() != strings.ReplaceAll(fragment, "#", strconv.Itoa(i+1)) {
			return fragment, i
		}
	}
	return fragment, len(elements)
}

func (c *compactor) text(s string) {
	for s != "" {
		if unit, count := leadingRun(s); len(unit)*count >= longRun {
			c.call("strings", "Repeat", unit, count)
			s = s[len(unit)*count:]
			continue
		}
		_, size := utf8.DecodeRuneInString(s)
		c.pending.WriteString(s[:size])
		s = s[size:]
	}
}

// leadingRun returns the short text whose repeats, three or more, cover the most of the start of s.
func leadingRun(s string) (unit string, count int) {
	for size := 1; size <= min(maxUnit, len(s)/3); size++ {
		repeats := 1
		for strings.HasPrefix(s[repeats*size:], s[:size]) {
			repeats++
		}
		if repeats >= 3 && repeats*size > len(unit)*count && utf8.ValidString(s[:size]) {
			unit, count = s[:size], repeats
		}
	}
	return unit, count
}
