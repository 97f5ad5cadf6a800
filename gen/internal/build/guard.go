package build

import (
	"math"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/cel"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const (
	// maxCheapCopies is how often an integer may occur in an object and still get a rule of its own.
	// The server multiplies a rule's cost by that number, which is 1.5 million in an unbounded list.
	maxCheapCopies = 1000

	integerMessage = "an integer must be written without a decimal point or an exponent"
	// Comparing a list with itself also fails if two items have one key.
	repeatedKeyMessage = ", and no two list items may have the same key"
)

// guardFormat closes the gap that a format opens: the server then takes any list or string for the right type.
func guardFormat(n *model.Node) {
	s := n.Schema
	if s.Format == "" || s.Type == "" || s.Type == "integer" || s.Type == "number" || len(s.Enum) > 0 {
		return
	}
	n.Guards.NoList = s.Type != "array"
	n.Guards.NoString = s.Type != "string"
}

// guardIntegers makes CEL read every integer at or below n, which may occur copies times in an object.
//
// The server takes 30.000000000000004 for an integer and stores it as it is. No keyword tells the two apart, but CEL
// does. A rule on the integer itself names the field in a refusal, so that is the first choice. Where it would
// cost too much, one rule further up compares a whole list or item with itself, at almost no estimated cost.
func guardIntegers(n *model.Node, copies float64) {
	// A list is priced by its length, so it suits only where it occurs once. An item has a flat price.
	cheapAsWhole := n.Elem != nil && copies == 1 || n.Elem == nil && copies > 1
	switch {
	case n.Schema.XIntOrString:
		n.Guards.Integers = &apiextv1.ValidationRule{Rule: model.ReadIntOrString, Message: integerMessage}
	case n.HoldsInteger():
		n.Guards.Integers = &apiextv1.ValidationRule{Rule: model.ReadAll, Message: integerMessage}
	case cheapAsWhole && hasCostlyInteger(n, copies) && UnequalPart(n) == nil:
		n.Guards.Integers = &apiextv1.ValidationRule{Rule: model.ReadAll, Message: integerMessage}
		if hasKeyedList(n) {
			n.Guards.Integers.Message += repeatedKeyMessage
		}
	case n.Elem != nil:
		guardIntegers(n.Elem, copies*mostElements(n))
	default:
		for _, field := range n.Fields {
			guardIntegers(field, copies)
		}
	}
}

// mostElements is at least 1, so that it can be multiplied by infinity.
func mostElements(n *model.Node) float64 {
	bound := n.Schema.MaxProperties
	if n.IsList() {
		bound = n.Schema.MaxItems
	}
	if bound == nil {
		return math.Inf(1)
	}
	return max(float64(*bound), 1)
}

func hasCostlyInteger(n *model.Node, copies float64) bool {
	if n.Elem != nil {
		return hasCostlyInteger(n.Elem, copies*mostElements(n))
	}
	if n.HoldsInteger() {
		return copies > maxCheapCopies
	}
	return slices.ContainsFunc(n.Fields, func(field *model.Node) bool { return hasCostlyInteger(field, copies) })
}

func hasKeyedList(n *model.Node) bool {
	for below := range n.All() {
		if len(below.Schema.XListMapKeys) > 0 {
			return true
		}
	}
	return false
}

// UnequalPart returns the first node at or below n because of which self == self may fail, on some supported server,
// for a value of n that Go can read. It returns nil if there is none.
func UnequalPart(n *model.Node) *model.Node {
	for below := range n.All() {
		if below != n && tripsEquality(below) || tripsListEquality(below) {
			return below
		}
	}
	return nil
}

// tripsEquality reports whether CEL may fail to find or to read a valid value of n when it compares n's parent.
func tripsEquality(n *model.Node) bool {
	s := n.Schema
	switch {
	case s.Nullable:
		return true // a null field counts as missing from one side
	case strings.Contains(n.Name, "__"):
		return true // the name is taken for an escaped one
	case s.Type == "" && !s.XIntOrString:
		return n.Parent.IsList() // such an item may be null
	case s.Format == "byte":
		return true // CEL reads another base64 alphabet than Go writes
	case s.Format == "date-time":
		// The format admits times that CEL cannot read. Nor can these two types, but a string can.
		return n.Go == nil || !isKubernetesTime(known.Lookup(n.Go.Base()))
	default:
		return false
	}
}

func isKubernetesTime(t *known.Type) bool {
	return t != nil && (t.Name == known.Time || t.Name == known.MicroTime)
}

// tripsListEquality reports whether CEL may fail to pair the items of n, if that is a set or a keyed list.
func tripsListEquality(n *model.Node) bool {
	if ptr.Deref(n.Schema.XListType, "") == "set" && n.Elem != nil {
		item := n.Elem.Schema
		plainString := item.Type == "string" && item.Format == ""
		return !plainString && !n.Elem.HoldsInteger() && item.Type != "boolean"
	}
	// Keys are looked up by their escaped names, and more than three are joined into an ambiguous string.
	keys := n.Schema.XListMapKeys
	return len(keys) > 3 || slices.ContainsFunc(keys, func(key string) bool {
		escaped, ok := cel.Escape(key)
		return ok && escaped != key
	})
}
