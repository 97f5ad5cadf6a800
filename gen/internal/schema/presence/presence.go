// Package presence writes the CEL that says whether a field is set.
//
// Set means what it does to Go. A pointer is set if it is there. Anything else is set if it is not zero or empty,
// since Go cannot tell that from an absent value and may write either back.
//
// # Anchors
//
// The server runs a rule only on a node that is there, and a rule that reads oldSelf only if the node was there
// before too. So self == oldSelf on spec.backup.bucket says nothing when an update removes backup, nor when the next
// one brings it back with another bucket. The rule that closes this hole has to stand above every optional node on
// the way, here on spec. That node is the field's anchor, and from it the field is set if
//
//	has(self.backup) && has(self.backup.bucket) && self.backup.bucket != ''
//
// The way up ends at a list item or a map value: one that is removed and added again is a new one.
package presence

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/cel"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Always is the condition that cannot be false.
const Always = "true"

// MayLack reports whether n can be absent or null in a parent that is there.
func MayLack(n *model.Node) bool { return n.Schema.Nullable || !n.Required && n.Schema.Default == nil }

// IsField reports whether n is a property of an object: neither the root, a list item nor a map value.
func IsField(n *model.Node) bool { return n.Parent != nil && n.Name != model.Each }

// IsVisible reports whether CEL can see n. It cannot see a value of no fixed type, nor a list or a map of such.
func IsVisible(n *model.Node) bool {
	return (n.Schema.Type != "" || n.Schema.XIntOrString) && (n.Elem == nil || IsVisible(n.Elem))
}

// Anchor returns the lowest node above the field n that an update cannot take away along with n.
func Anchor(n *model.Node) *model.Node {
	anchor := n.Parent
	for above := n; IsField(above); above = above.Parent {
		if MayLack(above) {
			anchor = above.Parent
		}
	}
	return anchor
}

// Select returns the expression for n, given that for a node above it. No list or map may lie between the two.
func Select(from *model.Node, value string, n *model.Node) string {
	for _, name := range n.Path[len(from.Path):] {
		// A name that CEL cannot spell stays as it is, and the rule install reports it.
		if escaped, ok := cel.Escape(name); ok {
			name = escaped
		}
		value += "." + name
	}
	return value
}

// Has returns the condition that n is there, given the expression for a node above it.
func Has(from *model.Node, value string, n *model.Node) string {
	if n == from {
		return Always
	}
	parent := Has(from, value, n.Parent)
	if !MayLack(n) {
		return parent
	}
	return And(parent, "has("+Select(from, value, n)+")")
}

// IsSet returns the condition that n is there and, unless it is a pointer, not zero.
func IsSet(from *model.Node, value string, n *model.Node) string {
	return And(Has(from, value, n), NotZero(n, Select(from, value, n)))
}

// NotZero returns the condition that a value of n counts as set. It is Always if the schema admits no other.
func NotZero(n *model.Node, value string) string {
	if n.Go == nil || n.Go.DecodesItself() {
		return Always
	}
	s := n.Schema
	inEnum := func(zero string) bool {
		isZero := func(member apiextv1.JSON) bool { return string(member.Raw) == zero }
		return len(s.Enum) == 0 || slices.ContainsFunc(s.Enum, isZero)
	}
	switch n.Go.Type.Underlying().(type) {
	case *types.Slice, *types.Map:
		if least, _ := n.SizeRange(); least == 0 && (n.Elem != nil || s.Format == "byte") {
			return "size(" + value + ") > 0"
		}
	case *types.Struct:
		return anyFieldIsSet(n, value)
	case *types.Basic:
		switch {
		case s.Type == "boolean":
			return value
		case s.Type == "string" && inEnum(`""`) && admitsEmpty(s):
			return value + " != ''"
		case s.Type == "integer" && inEnum("0") && ptr.Deref(s.Minimum, 0) <= 0:
			return value + " != 0"
		case s.Type == "number" && inEnum("0") && ptr.Deref(s.Minimum, 0) <= 0:
			return value + " != 0.0"
		}
	}
	return Always
}

func anyFieldIsSet(n *model.Node, value string) string {
	var conditions []string
	for _, field := range n.Fields {
		if !IsVisible(field) {
			return Always
		}
		conditions = append(conditions, IsSet(n, value, field))
	}
	if len(conditions) == 0 || n.KeepsUnknown() || slices.Contains(conditions, Always) {
		return Always
	}
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, " || ") + ")"
}

func admitsEmpty(s *apiextv1.JSONSchemaProps) bool {
	pattern, err := regexp.Compile(s.Pattern)
	return ptr.Deref(s.MinLength, 0) == 0 && celexpr.SeesString(s.Format) && (err != nil || pattern.MatchString(""))
}

var plainName = regexp.MustCompile(`^\w+$`)

// FieldPath returns the fieldPath by which a rule on a node above n blames n.
func FieldPath(from, n *model.Node) (path string) {
	for _, name := range n.Path[len(from.Path):] {
		if plainName.MatchString(name) {
			path += "." + name
		} else {
			path += "['" + name + "']"
		}
	}
	return path
}

// And joins conditions, none of which may have a || outside parentheses.
func And(conditions ...string) string {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == Always })
	if len(conditions) == 0 {
		return Always
	}
	return strings.Join(conditions, " && ")
}

// Group returns a condition in a form that can be an operand.
func Group(condition string) string {
	if strings.Contains(condition, " ") {
		return "(" + condition + ")"
	}
	return condition
}

// Not returns the opposite of a condition.
func Not(condition string) string {
	if condition == Always {
		return "false"
	}
	return "!" + Group(condition)
}

// Implies returns the condition that then holds wherever when does.
func Implies(when, then string) string {
	if when == Always || then == Always {
		return then
	}
	return Not(when) + " || " + then
}
