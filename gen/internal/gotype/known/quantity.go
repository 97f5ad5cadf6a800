package known

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/quantity"
)

var quantityType = &Type{
	Path:   apimachinery + "api/resource.Quantity",
	Parser: apimachinery + "api/resource.ParseQuantity",
	Decoder: Decoder{
		Name: "resource.Quantity", Integers: &int64Range, MaxFloat: math.MaxFloat64,
		Typical: "1", Unsafe: badQuantities,
		Respelt: []Value{
			"1.5Gi", "0.5", "1000", "1024Mi", int64(1), "1000E", "1000e99", "1000e999", "0.0001", "9999Ei",
		},
		Safe:      Syntax{Pattern: quantityPattern(`[+-]?`), Format: "quantity", Typical: "1Gi"},
		Spellings: quantitySpellings,
	},
	Reads: func() *automata.Language {
		const number, suffix = `(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)`, `(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,4})`
		syntax := automata.MustRegexp(`^[+-]?` + number + suffix + `?$`)
		return must(syntax.Intersect(automata.Length(0, quantity.MaxLength)))
	},
	Harden: func(n *model.Node) error {
		if n.Schema.XIntOrString {
			return format.Quantity(n.Schema)
		}
		return format.QuantityString().Apply(n.Schema)
	},
	Examples: []Value{"1", "2", "1Gi"},
}

// The last two do not fail: parsing them does not return.
var badQuantities = []Value{"1e1.5", "1e99999999999999999999", "1K", "1GB", "1e-999999999", "2E6024865272343"}

var withExponent = regexp.MustCompile(`^[+-]?[0-9.]*[eE][+-]?[0-9]+$`)

// IsCostlyQuantity reports whether value would hang any code that parses it as a quantity. Unlike
// quantity.TooCostly it is false for other text, so it also suits code that may parse something else.
func IsCostlyQuantity(value Value) bool {
	text, _ := value.(string)
	return withExponent.MatchString(text) && quantity.TooCostly(text)
}

// quantityPattern is one pattern, as controller-gen takes no more, for quantities below 10^21:
// from there on Go has no suffix to write them with.
func quantityPattern(sign string) string {
	branches := []string{
		`\d{0,11}\.\d{1,9}([KMGTPE]i|[numkMG])?`, `\d{0,2}\.\d{1,9}([TPE]|[eE]-?\d)`, `\d{1,21}([KMGTPE]i|[eE]-\d)?`,
	}
	for i, suffix := range []string{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"} {
		exponent := 3*i - 9
		if suffix != "" {
			branches = append(branches, fmt.Sprintf(`\d{1,%d}(%s|e%d)`, 21-exponent, suffix, exponent))
		}
	}
	branches = append(branches, `\d{1,12}[eE]\d`)
	return "^" + sign + "(" + strings.Join(branches, "|") + ")$"
}
