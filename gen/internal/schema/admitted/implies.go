package admitted

import (
	"math"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Implies reports whether every value that old admits surely meets c, on each release from oldest
// on. The node of c stands in old's place in another schema, and has its type. False means "not proved".
//
// It says nothing of null, or of a list that a format lets in where a string belongs.
func Implies(old *model.Node, c constraint.Constraint, oldest release.Release) bool {
	hasEnums := c.Keyword == constraint.Enum && len(old.Schema.Enum) > 0
	if hasEnums {
		if len(MembersOutside(old.Schema.Enum, c.Holder().Enum)) == 0 {
			return true
		}
		if len(old.Schema.Enum) > manyMembers {
			return false
		}
	}
	switch c.Keyword {
	case constraint.Rule:
		return impliesRule(old, c)
	case constraint.Pattern, constraint.MinLength, constraint.MaxLength:
		return impliesForStrings(old, c)
	case constraint.Minimum, constraint.Maximum:
		return impliesBound(old, c, oldest)
	case constraint.MultipleOf:
		return impliesMultiple(old, *c.Holder().MultipleOf)
	case constraint.MinItems, constraint.MaxItems, constraint.MinProperties, constraint.MaxProperties:
		return impliesSize(old, c)
	case constraint.Format:
		return impliesFormat(old, c)
	case constraint.Enum, constraint.OneOf, constraint.Not, constraint.AnyOf, constraint.AllOf:
		return old.Schema.Type == "string" && impliesForStrings(old, c)
	default:
		return false
	}
}

// manyMembers is the size past which two enums are only compared as sets, and not as automata.
const manyMembers = 256

// MembersOutside returns the members of one enum that another lacks.
func MembersOutside(members, others []apiextv1.JSON) (outside []apiextv1.JSON) {
	has := make(map[string]bool, len(others))
	for _, other := range others {
		has[string(other.Raw)] = true
	}
	for _, member := range members {
		if !has[string(member.Raw)] {
			outside = append(outside, member)
		}
	}
	return outside
}

// StringsMeeting returns the strings that meet c, whatever the node's other constraints say.
func StringsMeeting(c constraint.Constraint) Strings {
	only := c.Alone(c.Node.Schema)
	if c.Keyword == constraint.Rule {
		only.Format = c.Node.Schema.Format // it decides whether the rule sees a string
	}
	return StringsOf(only)
}

// ElementsMeeting is StringsMeeting for the items or the keys that a rule is about.
func ElementsMeeting(c constraint.Constraint) Strings {
	only := c.Alone(c.Node.Schema)
	only.Items = c.Node.Schema.Items
	return ElementsOf(only)
}

func impliesForStrings(old *model.Node, c constraint.Constraint) bool {
	return StringsAt(old).Within(StringsMeeting(c))
}

func impliesRule(old *model.Node, c constraint.Constraint) bool {
	// A rule about strings fails on a null item, and on a list that a format lets in.
	listsStrings := old.IsList() && old.Elem != nil && old.Elem.Schema.Type == "string" &&
		!old.Elem.Schema.Nullable && (old.Elem.Schema.Format == "" || old.Elem.Guards.NoList)
	switch {
	case followsByLogic(old, c):
		return true
	case celexpr.IsTransition(c.Rule().Rule):
		return false
	case old.Schema.Type == "string":
		return impliesForStrings(old, c)
	case old.IsMap() || listsStrings:
		return ElementsAt(old).Within(ElementsMeeting(c))
	}
	return false
}

func impliesBound(old *model.Node, c constraint.Constraint, oldest release.Release) bool {
	// constraint.Integers takes a huge exclusive bound for an inclusive one, which would ask too little here.
	integers, _ := At(old, oldest).Numbers()
	limit, exclusive := c.Bound()
	if exclusive && integers.Has(limit) {
		return false
	}
	return numbersWithin(old, c.Alone(c.Node.Schema), oldest)
}

// impliesFormat judges numbers as the newest release does. One that ignores their format admits all under it.
func impliesFormat(old *model.Node, c constraint.Constraint) bool {
	if old.Schema.Type == "" || old.Schema.XIntOrString {
		return false // there a format refuses the other types
	}
	only := c.Alone(c.Node.Schema)
	only.Type = c.Node.Schema.Type // int32 means nothing without it
	return impliesForStrings(old, c) && numbersWithin(old, only, release.Newest)
}

// numbersWithin takes a schema whose intervals are exact: one with only a bound or a format.
func numbersWithin(old *model.Node, only *constraint.Schema, r release.Release) bool {
	integers, floats := At(old, r).Numbers()
	return integers.Within(constraint.Integers(only, r)) && floats.Within(constraint.Floats(only, r))
}

func impliesMultiple(old *model.Node, factor float64) bool {
	step := ptr.Deref(old.Schema.MultipleOf, 0)
	if step == 0 && old.Schema.Type == "integer" {
		step = 1
	}
	// The server cuts the fraction off a factor before it divides an integer, and refuses all if that leaves 0.
	areWhole := step == math.Trunc(step) && factor == math.Trunc(factor)
	return step != 0 && (areWhole || step < 1) && math.Mod(step, factor) == 0
}

func impliesSize(old *model.Node, c constraint.Constraint) bool {
	least, most := old.SizeRange()
	hasOnlyItsFields := !old.IsList() && !old.IsMap() && !old.KeepsUnknown()
	if hasOnlyItsFields {
		least = max(least, len(slices.Compact(slices.Sorted(slices.Values(old.Schema.Required)))))
		most = min(most, len(old.Fields))
	}
	if c.Lower() {
		return int64(least) >= *c.Size()
	}
	return int64(most) <= *c.Size()
}
