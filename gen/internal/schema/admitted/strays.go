package admitted

import (
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Gap is a way in which the apiserver admits a value of another JSON type than the schema names.
type Gap string

// The gaps, as a message calls them.
const (
	// NearInteger lets in 30.000000000000004, and the server stores it as it is.
	NearInteger Gap = "a float for an integer"
	// ListUnderFormat and StringUnderFormat are open wherever a format is enforced.
	ListUnderFormat   Gap = "a list under a format"
	StringUnderFormat Gap = "a string under a format"
)

// Stray is a gap that may be open at a node, with values that are likely to get through it. There may be none.
type Stray struct {
	Gap        Gap
	Candidates []any
}

// closedGaps are those that something beside the node's schema closes.
type closedGaps struct{ All, List, String bool }

func closedByGuards(n *model.Node) closedGaps {
	closed := closedGaps{List: n.Guards.NoList, String: n.Guards.NoString}
	// CEL does not look into a value that has no type.
	for at := n; at.Schema.Type != "" || at.Schema.XIntOrString; at = at.Parent {
		closed.All = at.Guards.Integers != nil
		if closed.All || !isReadWithParent(at) {
			break
		}
	}
	return closed
}

// isReadWithParent reports whether CEL is sure to read n when it compares n's parent with itself.
// It takes a name such as a__b__c for an escaped one, and then passes over the field.
func isReadWithParent(n *model.Node) bool {
	if n.Parent == nil || strings.Contains(n.Name, "__") {
		return false
	}
	// How the members of a set are compared differs by release, unless they are scalars.
	return n.IsLeaf() || ptr.Deref(n.Parent.Schema.XListType, "") != "set"
}

// Strays returns the gaps that are not known to be closed, on the source's release or a later one.
func (s Source) Strays() (strays []Stray) {
	floats := s.nearIntegers()
	isOneInteger := floats.Min == floats.Max && floats.Min == math.Trunc(floats.Min)
	if !floats.Empty() && !isOneInteger {
		strays = append(strays, Stray{NearInteger, nearIntegersIn(floats, &s.schema)})
	}
	if s.formatSkipsType() {
		if s.schema.Type != "array" && !s.closed.List {
			strays = append(strays, Stray{ListUnderFormat, []any{[]any{}, []any{"a"}}})
		}
		if s.schema.Type != "string" && !s.closed.String {
			var candidates []any
			for _, member := range stringsOfFormat(s.schema.Format).Lower.Members(2) {
				candidates = append(candidates, member)
			}
			strays = append(strays, Stray{StringUnderFormat, candidates})
		}
	}
	if len(strays) == 0 || s.closed.All || s.isReadByRule() {
		return nil
	}
	return strays
}

// nearIntegers returns an interval with every float that may pass for an integer.
func (s Source) nearIntegers() constraint.Interval {
	schema := s.schema
	holdsInteger := schema.Type == "integer" || schema.XIntOrString
	// Newer servers look closer wherever a schema says type: integer, as one branch of an int-or-string may.
	namesType := schema.Type == "integer" || branchesByType(schema) || slices.ContainsFunc(schema.AllOf, branchesByType)
	if !holdsInteger || namesType && s.release.Has(release.NumberFormats) {
		return constraint.NoNumber
	}
	bounds := apiextv1.JSONSchemaProps{
		Minimum: schema.Minimum, ExclusiveMinimum: schema.ExclusiveMinimum,
		Maximum: schema.Maximum, ExclusiveMaximum: schema.ExclusiveMaximum, Enum: schema.Enum,
	}
	return constraint.Floats(&bounds, s.release)
}

func branchesByType(s apiextv1.JSONSchemaProps) bool {
	return len(s.AnyOf) == 2 && s.AnyOf[0].Type == "integer" && s.AnyOf[1].Type == "string"
}

// nearIntegersIn returns floats just above a positive integer, the only ones that every lenient server takes.
func nearIntegersIn(floats constraint.Interval, schema *apiextv1.JSONSchemaProps) (candidates []any) {
	step := max(ptr.Deref(schema.MultipleOf, 1), 1)
	wholes := []float64{30, math.Ceil(max(floats.Min, 1)/step) * step}
	for _, member := range schema.Enum {
		if whole, ok := model.Decode(member).(int64); ok && whole > 0 {
			wholes = append(wholes, float64(whole))
		}
	}
	for _, whole := range wholes {
		if near := math.Nextafter(whole, math.Inf(1)); floats.Has(near) && near != math.Trunc(near) {
			candidates = append(candidates, near)
		}
	}
	return candidates
}

// formatSkipsType reports whether the server may take any list or string for a value of the right type.
func (s Source) formatSkipsType() bool {
	_, enforced := formats[strings.ReplaceAll(s.schema.Format, "-", "")]
	if !enforced && s.schema.Format != "password" {
		return false
	}
	switch s.schema.Type {
	case "string":
		isList := func(member apiextv1.JSON) bool {
			_, ok := model.Decode(member).([]any)
			return ok
		}
		return len(s.schema.Enum) == 0 || slices.ContainsFunc(s.schema.Enum, isList)
	case "array", "object", "boolean":
		return !s.release.Has(release.StringOnlyFormats)
	}
	return false
}

// isReadByRule reports whether some rule cannot be true without reading the value. CEL fails to read a stray.
func (s Source) isReadByRule() bool {
	own := claimsOf(rulesOnEveryWrite(&s.schema, ""), asSelf, "")
	return slices.ContainsFunc(slices.Concat(own, s.parentClaims()), func(c claim) bool {
		mayHold := celexpr.Logic[bool]{
			Always: true, Never: false,
			And:  func(a, b bool) bool { return a && b },
			Or:   func(a, b bool) bool { return a || b },
			Atom: c.mayComeOutUnread,
		}
		return !mayHold.When(c.condition, true)
	})
}

// mayComeOutUnread reports whether e may have the outcome although the value cannot be read.
func (c claim) mayComeOutUnread(e ast.Expr, outcome bool) bool {
	name, args := celexpr.Call(e)
	switch {
	case c.isPresence(e):
		return outcome
	case name == operators.In:
		// A search in a list of constants may take an error for a value that is not there.
		return !outcome || !c.failsWithValue(args[0])
	}
	return !c.failsWithValue(e)
}

// strictFunctions fail if one of their arguments does.
var strictFunctions = []string{
	operators.Equals, operators.NotEquals,
	operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
	operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate,
	"type", "int", "double", "string", "size", "duration", "timestamp",
	"matches", "startsWith", "endsWith", "contains",
	"quantity", "isQuantity", "url", "isURL", "ip", "isIP", "cidr", "isCIDR",
}

// failsWithValue reports whether e is sure to fail if reading the value does.
func (c claim) failsWithValue(e ast.Expr) bool {
	name, args := celexpr.Call(e)
	return c.isValue(e) || slices.Contains(strictFunctions, name) && slices.ContainsFunc(args, c.failsWithValue)
}
