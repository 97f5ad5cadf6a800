// Package mutant lists the small changes to a schema that a suite should notice. Package derive looks for cases
// that tell each of these mutants from the original, and package score runs a suite against them.
//
// The mutants of maximum: 9, for instance, are no maximum, maximum: 8 and maximum: 10. docs/suite.md has all sorts.
package mutant

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Constraints returns the constraints of n that get cases and mutants.
func Constraints(n *model.Node) []constraint.Constraint {
	if len(n.Path) == 1 && n.InMeta() {
		return nil // the server has rules of its own for these
	}
	return slices.DeleteFunc(constraint.Of(n), func(c constraint.Constraint) bool { return !isTested(c) })
}

func isTested(c constraint.Constraint) bool {
	switch c.Keyword {
	case constraint.Type, constraint.Required:
		return c.Node.Parent != nil && c.Node.Path[0] != "metadata"
	case constraint.Format:
		return everyReleaseChecksFormat(c.Holder())
	default:
		return c.HasEffect() && !c.Combines()
	}
}

// everyReleaseChecksFormat keeps out the cases that would hold only on some servers, as for format: int32.
func everyReleaseChecksFormat(s *constraint.Schema) bool {
	if s.Type != "string" || s.Format == "password" {
		return false
	}
	return admit.KnowsFormat(release.Oldest, s.Type, s.Format)
}

// Mutant is a schema with one constraint changed.
type Mutant struct {
	// Constraint is as it was before the change.
	constraint.Constraint
	Description string
	// Regexp is set if the change is to a pattern, be it the keyword or one in a rule.
	Regexp *RegexpMutant

	// edit makes the change in a copy of the node's schema.
	edit func(*constraint.Schema)
}

// Schema returns the node's schema after the change. That a field is required stands in the schema of its parent,
// which the caller has to change.
func (m Mutant) Schema() *constraint.Schema {
	s := constraint.Editable(m.Node.Schema)
	m.edit(s)
	return s
}

// ChangedRule returns the rule after the change, for a mutant of a rule.
func (m Mutant) ChangedRule() apiextv1.ValidationRule { return *m.RuleIn(m.Schema()) }

// Of returns the mutants of c. A type has none: a CRD without one does not install.
func Of(c constraint.Constraint) []Mutant {
	dropped := []Mutant{newMutant(c, "drop "+c.String(), c.Drop)}
	switch c.Keyword {
	case constraint.Type:
		return nil
	case constraint.Minimum, constraint.Maximum:
		return append(dropped, ofBound(c)...)
	case constraint.Enum:
		return append(dropped, ofEnum(c)...)
	case constraint.Pattern:
		return append(dropped, ofPattern(c)...)
	case constraint.Rule:
		return append(dropped, ofRule(c)...)
	default:
		return append(dropped, ofSize(c)...)
	}
}

func newMutant(c constraint.Constraint, description string, edit func(*constraint.Schema)) Mutant {
	return Mutant{Constraint: c, Description: description, edit: edit}
}

func ofBound(c constraint.Constraint) (all []Mutant) {
	limit, exclusive := c.Bound()
	if math.Abs(limit) > constraint.MaxExact {
		return nil
	}
	for _, to := range []float64{limit - 1, limit + 1} {
		description := fmt.Sprintf("move %s to %s", c, strconv.FormatFloat(to, 'f', -1, 64))
		all = append(all, newMutant(c, description, func(s *constraint.Schema) { c.SetBound(s, to, exclusive) }))
	}
	if exclusive {
		description := fmt.Sprintf("make %s inclusive", c)
		all = append(all, newMutant(c, description, func(s *constraint.Schema) { c.SetBound(s, limit, false) }))
	}
	return all
}

func ofSize(c constraint.Constraint) (all []Mutant) {
	size := c.Size()
	if size == nil {
		return nil
	}
	for _, to := range []int64{*size - 1, *size + 1} {
		// A lower bound of 0 is the same as a dropped one.
		if to > 0 || to == 0 && !c.Lower() {
			description := fmt.Sprintf("move %s to %d", c, to)
			all = append(all, newMutant(c, description, func(s *constraint.Schema) { c.SetSize(s, to) }))
		}
	}
	return all
}

func ofEnum(c constraint.Constraint) (all []Mutant) {
	add := func(description string, members []apiextv1.JSON) {
		all = append(all, newMutant(c, description, func(s *constraint.Schema) { c.In(s).Enum = members }))
	}
	members := c.Holder().Enum
	if extra, ok := newMember(members); ok {
		add(fmt.Sprintf("add %s to enum", extra.Raw), append(slices.Clip(members), extra))
	}
	if len(members) > 1 {
		for i, member := range members {
			add(fmt.Sprintf("drop %s from enum", member.Raw), without(members, i))
		}
	}
	return all
}

// newMember returns a value that an enum of integers or strings lacks. It is on purpose none that derived cases
// send, since they have to notice any new member.
func newMember(members []apiextv1.JSON) (apiextv1.JSON, bool) {
	var candidates []string
	switch model.Decode(members[0]).(type) {
	case int64:
		candidates = []string{"7919", "7927"}
	case string:
		candidates = []string{`"Mutant"`, `"OtherMutant"`}
	}
	for _, raw := range candidates {
		if !slices.ContainsFunc(members, func(m apiextv1.JSON) bool { return string(m.Raw) == raw }) {
			return apiextv1.JSON{Raw: []byte(raw)}, true
		}
	}
	return apiextv1.JSON{}, false
}

func ofPattern(c constraint.Constraint) (all []Mutant) {
	for _, changed := range RegexpOf(c.Holder().Pattern).Mutants {
		edit := func(s *constraint.Schema) { c.In(s).Pattern = changed.Pattern() }
		m := newMutant(c, "pattern: "+changed.Description, edit)
		m.Regexp = changed
		all = append(all, m)
	}
	return all
}

// without returns a copy of list that lacks item i.
func without[T any](list []T, i int) []T { return slices.Concat(list[:i], list[i+1:]) }
