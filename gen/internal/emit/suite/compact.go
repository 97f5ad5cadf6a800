package suite

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
)

// A run or a series is built at run time from this size on.
const (
	longRun    = 32
	longSeries = 6
	maxPeriod  = 16
)

// compact returns an expression for a JSON text, in which long runs of
// characters and long series of items or keys are calls.
func compact(text string) *jen.Statement {
	var value any
	if len(text) < longRun || json.Unmarshal([]byte(text), &value) != nil {
		return literal(text)
	}
	c := &compactor{code: jen.Null()}
	c.value(value)
	c.flush()
	return c.code
}

type compactor struct {
	code    *jen.Statement
	terms   int
	pending strings.Builder
}

func (c *compactor) term(code jen.Code) {
	if c.terms++; c.terms > 1 {
		c.code.Op("+")
	}
	c.code.Add(code)
}

func (c *compactor) flush() {
	if c.pending.Len() > 0 {
		c.term(literal(c.pending.String()))
		c.pending.Reset()
	}
}

func (c *compactor) call(path, name, fragment string, count int) {
	c.flush()
	c.term(jen.Qual(path, name).Call(literal(fragment), jen.Lit(count)))
}

func (c *compactor) value(value any) {
	switch v := value.(type) {
	case string:
		c.text(casebook.JSON(v))
	case []any:
		c.elements("[", "]", len(v), func(i int) string { return casebook.JSON(v[i]) }, func(i int) { c.value(v[i]) })
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		if len(keys) >= longSeries {
			// Numbered keys are then in the order of their numbers.
			slices.SortStableFunc(keys, func(a, b string) int { return len(a) - len(b) })
		}
		c.elements("{", "}", len(keys), func(i int) string { return casebook.JSON(keys[i]) + ":" + casebook.JSON(v[keys[i]]) }, func(i int) {
			c.text(casebook.JSON(keys[i]) + ":")
			c.value(v[keys[i]])
		})
	default:
		c.pending.WriteString(casebook.JSON(v))
	}
}

func (c *compactor) elements(open, closing string, count int, encode func(int) string, write func(int)) {
	c.pending.WriteString(open)
	for i := 0; i < count; {
		if i > 0 {
			c.pending.WriteString(",")
		}
		if fragment, length := series(count-i, func(j int) string { return encode(i + j) }); length >= longSeries {
			c.call(tablePath, "Series", fragment, length)
			i += length
		} else {
			write(i)
			i++
		}
	}
	c.pending.WriteString(closing)
}

// series returns a fragment from which table.Series makes the first elements, and how many of them.
func series(count int, element func(int) string) (fragment string, length int) {
	if count < longSeries {
		return "", 0
	}
	template, second := []byte(element(0)), element(1)
	if len(template) != len(second) || slices.Contains(template, '#') {
		return "", 0
	}
	for i := range template {
		if template[i] == '1' && second[i] == '2' {
			template[i] = '#'
		}
	}
	fragment = string(template)
	for length < count && element(length) == strings.ReplaceAll(fragment, "#", strconv.Itoa(length+1)) {
		length++
	}
	return fragment, length
}

func (c *compactor) text(s string) {
	for s != "" {
		if unit, count := run(s); len(unit)*count >= longRun {
			c.call("strings", "Repeat", unit, count)
			s = s[len(unit)*count:]
			continue
		}
		_, size := utf8.DecodeRuneInString(s)
		c.pending.WriteString(s[:size])
		s = s[size:]
	}
}

// run returns the short text whose repeats cover the most of the start of s.
func run(s string) (unit string, count int) {
	for period := 1; period <= min(maxPeriod, len(s)/3); period++ {
		n := 1
		for strings.HasPrefix(s[n*period:], s[:period]) {
			n++
		}
		if n >= 3 && n*period > len(unit)*count && utf8.ValidString(s[:period]) {
			unit, count = s[:period], n
		}
	}
	return unit, count
}
