// Package constraint takes a schema apart into the single things that it demands, so that each can
// be named, tested, changed or compared by itself. It also has the range of numbers that they leave.
package constraint

import (
	"encoding/json"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strconv"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Constraint is one thing that the schema of a node demands.
type Constraint struct {
	Node    *model.Node
	Keyword Keyword
	// entry counts from 1 to the entry of allOf that has the keyword. It is 0 for the node's own schema.
	entry int
	// rule is the index of a rule.
	rule int
}

// Of lists the constraints of n: its type, that it is required, its keywords, and its rules.
func Of(n *model.Node) (all []Constraint) {
	if n.Schema.Type != "" || n.Schema.XIntOrString {
		all = append(all, Constraint{Node: n, Keyword: Type})
	}
	if n.Required {
		all = append(all, Constraint{Node: n, Keyword: Required})
	}
	var only Schema
	for _, f := range fields {
		for entry := range 1 + len(n.Schema.AllOf) {
			if f.keyword == AllOf && entry == 0 {
				continue // the node's own fields and items are nodes, with constraints of their own
			}
			c := Constraint{Node: n, Keyword: f.keyword, entry: entry}
			f.copy(&only, c.Holder())
			if !reflect.ValueOf(&only).Elem().IsZero() {
				all = append(all, c)
				only = Schema{}
			}
		}
	}
	for i := range n.Schema.XValidations {
		all = append(all, Constraint{Node: n, Keyword: Rule, rule: i})
	}
	return all
}

// HasEffect reports false for what a schema can say to no effect, such as minLength: 0.
func (c Constraint) HasEffect() bool {
	switch h := c.Holder(); c.Keyword {
	case MinLength, MinItems, MinProperties:
		return *c.Size() > 0
	case ListType:
		return ptr.Deref(h.XListType, "atomic") != "atomic"
	case AnyOf:
		// This one only restates x-kubernetes-int-or-string.
		return !reflect.DeepEqual(h.AnyOf, []Schema{{Type: "integer"}, {Type: "string"}})
	default:
		return true
	}
}

// Combines reports whether the constraint is made of other schemas.
func (c Constraint) Combines() bool {
	return slices.Contains([]Keyword{OneOf, Not, AnyOf, AllOf}, c.Keyword)
}

// Lower reports whether the constraint is a bound from below.
func (c Constraint) Lower() bool {
	return slices.Contains([]Keyword{Minimum, MinLength, MinItems, MinProperties}, c.Keyword)
}

// InAllOf reports whether the keyword stands in an entry of the node's allOf.
func (c Constraint) InAllOf() bool { return c.entry > 0 }

// Holder returns the schema that has the keyword: the node's, or an entry of its allOf.
func (c Constraint) Holder() *Schema { return c.In(c.Node.Schema) }

// Rule returns the rule of a constraint that is one.
func (c Constraint) Rule() apiextv1.ValidationRule { return *c.RuleIn(c.Node.Schema) }

// Size returns the bound of a constraint on a length or a count, or nil for any other.
func (c Constraint) Size() *int64 {
	switch h := c.Holder(); c.Keyword {
	case MinLength:
		return h.MinLength
	case MaxLength:
		return h.MaxLength
	case MinItems:
		return h.MinItems
	case MaxItems:
		return h.MaxItems
	case MinProperties:
		return h.MinProperties
	case MaxProperties:
		return h.MaxProperties
	default:
		return nil
	}
}

// Bound returns the limit of a minimum or a maximum, and whether the limit itself is excluded.
func (c Constraint) Bound() (limit float64, exclusive bool) {
	h := c.Holder()
	if c.Lower() {
		return *h.Minimum, h.ExclusiveMinimum
	}
	return *h.Maximum, h.ExclusiveMaximum
}

// Argument returns the text of a pattern, a format or a rule, and the value of another keyword as JSON.
// It is empty for Type and Required.
func (c Constraint) Argument() string {
	switch c.Keyword {
	case Pattern:
		return c.Holder().Pattern
	case Format:
		return c.Holder().Format
	case Rule:
		return c.Rule().Rule
	default:
		var keywords map[Keyword]json.RawMessage
		_ = json.Unmarshal([]byte(report.Spell(c.Alone(c.Node.Schema))), &keywords) // it has just been encoded
		return string(keywords[c.Keyword])
	}
}

// String names the constraint, with its bound if it has one.
func (c Constraint) String() string {
	switch {
	case c.Size() != nil:
		return fmt.Sprintf("%s %d", c.Keyword, *c.Size())
	case c.Keyword == Minimum || c.Keyword == Maximum:
		limit, _ := c.Bound()
		return string(c.Keyword) + " " + strconv.FormatFloat(limit, 'f', -1, 64)
	case c.Keyword == ListType:
		return "listType " + ptr.Deref(c.Holder().XListType, "atomic")
	case c.Keyword == Rule:
		return fmt.Sprintf("rule %q", text.Clip(refusal.RuleMessage(c.Rule()), 64))
	}
	return string(c.Keyword)
}

// Pos returns the marker behind the constraint, or else the field.
func (c Constraint) Pos() token.Position {
	setting := model.Setting{Keyword: string(c.Keyword)}
	switch {
	case c.Keyword == Rule:
		setting = model.Setting{Rule: c.Rule().Rule}
	case c.InAllOf():
		setting.Keyword = "allOf"
	}
	pos, _ := c.Node.Origin(setting)
	return pos
}

// Path returns where the node's schema has the constraint, such as allOf[0].pattern.
func (c Constraint) Path() string {
	switch {
	case c.Keyword == Rule:
		return fmt.Sprintf("x-kubernetes-validations[%d]", c.rule)
	case c.Keyword == AllOf:
		return fmt.Sprintf("allOf[%d]", c.entry-1)
	case c.InAllOf():
		return fmt.Sprintf("allOf[%d].%s", c.entry-1, c.Keyword)
	}
	return string(c.Keyword)
}

// Entry counts from 1 to the entry of allOf that has the keyword. It is 0 for the node's own schema.
func (c Constraint) Entry() int { return c.entry }
