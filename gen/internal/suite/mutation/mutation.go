// Package mutation lists the constraints of a schema, and the small changes to
// each that a suite should notice. Package derive looks for cases that tell
// these mutants from the original, and package mutate runs a suite against them.
package mutation

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Mutant is a schema with one constraint changed.
type Mutant struct {
	Constraint
	Description string
	// Regexp is set if the change is to a pattern, be it the keyword or one in a rule.
	Regexp *RegexpMutant

	edit func(*Schema)
}

// Schema returns the node's schema after the change. A required field is the
// business of its parent, whose schema the caller has to change.
func (m Mutant) Schema() *Schema {
	s := editable(m.Node.Schema)
	m.edit(s)
	return s
}

// Mutated returns the rule of a mutant of one, after the change.
func (m Mutant) Mutated() apiextv1.ValidationRule { return m.Schema().XValidations[m.index] }

// Mutants returns the changes to c. A type has none: a CRD without one does not install.
func (c Constraint) Mutants() []Mutant {
	if c.Keyword == Type {
		return nil
	}
	all := []Mutant{{Constraint: c, Description: "drop " + c.String(), edit: c.drop}}
	add := func(description string, edit func(holder *Schema)) {
		all = append(all, Mutant{Constraint: c, Description: description, edit: func(s *Schema) { edit(c.in(s)) }})
	}
	h := c.Holder()
	switch c.Keyword {
	case Minimum, Maximum:
		c.moveNumber(add)
	case Enum:
		if stranger, ok := newMember(h.Enum); ok {
			add("add "+string(stranger.Raw)+" to enum", func(h *Schema) { h.Enum = append(slices.Clip(h.Enum), stranger) })
		}
		for i, member := range h.Enum {
			if len(h.Enum) > 1 {
				add("drop "+string(member.Raw)+" from enum", func(h *Schema) { h.Enum = slices.Delete(slices.Clone(h.Enum), i, i+1) })
			}
		}
	case Pattern:
		for _, m := range RegexpOf(h.Pattern).Mutants {
			add("pattern: "+m.Description, func(h *Schema) { h.Pattern = m.Pattern() })
			all[len(all)-1].Regexp = m
		}
	case Rule:
		all = append(all, c.ruleMutants()...)
	default:
	}
	if size := c.Size(); size != nil {
		for _, to := range []int64{*size - 1, *size + 1} {
			if to > 0 || to == 0 && !c.Lower() {
				add(fmt.Sprintf("move %s to %d", c, to), func(h *Schema) {
					c.copy(h, &Schema{MinLength: &to, MaxLength: &to, MinItems: &to, MaxItems: &to, MinProperties: &to, MaxProperties: &to})
				})
			}
		}
	}
	return all
}

// MaxExact is the magnitude up to which a schema's bounds, which are float64, can be moved by one.
const MaxExact = 1<<53 - 2

// Bound returns the limit of a minimum or a maximum, and whether the limit itself is excluded.
func (c Constraint) Bound() (limit float64, exclusive bool) {
	h := c.Holder()
	if c.Lower() {
		return *h.Minimum, h.ExclusiveMinimum
	}
	return *h.Maximum, h.ExclusiveMaximum
}

func (c Constraint) moveNumber(add func(string, func(*Schema))) {
	limit, exclusive := c.Bound()
	if math.Abs(limit) > MaxExact {
		return
	}
	set := func(limit float64, exclusive bool) func(*Schema) {
		return func(h *Schema) {
			c.copy(h, &Schema{Minimum: &limit, Maximum: &limit, ExclusiveMinimum: exclusive, ExclusiveMaximum: exclusive})
		}
	}
	for _, to := range []float64{limit - 1, limit + 1} {
		add(fmt.Sprintf("move %s to %s", c, strconv.FormatFloat(to, 'f', -1, 64)), set(to, exclusive))
	}
	if exclusive {
		add("make "+c.String()+" inclusive", set(limit, false))
	}
}

// newMember is on purpose not the stranger that derived cases send.
func newMember(members []apiextv1.JSON) (apiextv1.JSON, bool) {
	var candidates []string
	if _, err := strconv.Atoi(string(members[0].Raw)); err == nil {
		candidates = []string{"7919", "7927"}
	} else if members[0].Raw[0] == '"' {
		candidates = []string{`"Mutant"`, `"OtherMutant"`}
	}
	for _, raw := range candidates {
		if !slices.ContainsFunc(members, func(m apiextv1.JSON) bool { return string(m.Raw) == raw }) {
			return apiextv1.JSON{Raw: []byte(raw)}, true
		}
	}
	return apiextv1.JSON{}, false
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
		return "listType " + *c.Holder().XListType
	case c.Keyword == Rule:
		return fmt.Sprintf("rule %q", text.Clip(Message(c.Rule()), 64))
	}
	return string(c.Keyword)
}
