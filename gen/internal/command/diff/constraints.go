package diff

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/narrowing"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// comparedApart are the keywords that have findings of their own, since they do more than refuse values.
var comparedApart = []constraint.Keyword{
	constraint.Type, constraint.Required, constraint.Default, constraint.Nullable, constraint.ListType,
}

// reportedFirst are the keywords whose findings precede a node's others, in this order.
var reportedFirst = []constraint.Keyword{
	constraint.Enum, constraint.Pattern, constraint.Format, constraint.MinLength, constraint.MaxLength,
}

// restrictions returns the constraints of n that only refuse values: its own keywords, those of each
// entry of allOf, and its rules.
func restrictions(n *model.Node) []constraint.Constraint {
	all := slices.DeleteFunc(constraint.Of(n), func(c constraint.Constraint) bool {
		return slices.Contains(comparedApart, c.Keyword) || c.Combines() && !c.HasEffect()
	})
	rank := func(c constraint.Constraint) []int {
		if c.Keyword == constraint.Rule {
			return []int{len(n.Schema.AllOf) + 1}
		}
		if i := slices.Index(reportedFirst, c.Keyword); i >= 0 {
			return []int{c.Entry(), i}
		}
		return []int{c.Entry(), len(reportedFirst)}
	}
	slices.SortStableFunc(all, func(a, b constraint.Constraint) int { return slices.Compare(rank(a), rank(b)) })
	return all
}

// without returns the constraints of which others has no equal.
func without(constraints, others []constraint.Constraint) []constraint.Constraint {
	return slices.DeleteFunc(slices.Clone(constraints), func(c constraint.Constraint) bool {
		only := c.Alone(c.Node.Schema)
		return slices.ContainsFunc(others, func(other constraint.Constraint) bool {
			return other.Keyword == c.Keyword && reflect.DeepEqual(other.Alone(other.Node.Schema), only)
		})
	})
}

// constraints reports each keyword and rule that is new, or meets values in a new form, and is not proved harmless.
func (d *schemaDiff) constraints(p narrowing.Pair) {
	had, has := restrictions(p.Old), restrictions(p.Next)
	gone, added := without(had, has), without(has, had)
	for _, c := range has {
		isNew := slices.Contains(added, c)
		if !isNew && !p.Reinterprets(c) {
			continue
		}
		w, verdict := d.change.Constraint(p, c)
		if verdict == narrowing.Harmless {
			continue
		}
		f := shownBy(w, report.Finding{Cause: string(c.Keyword), Message: describe(c, gone), Remedy: fixByScan})
		if !isNew {
			f.Message = describeReinterpreted(c)
		}
		if verdict == narrowing.Undecided {
			f = undecided(f)
		}
		if f.AdmittedBefore != "" {
			f.Message += ", which narrows the field before Kubernetes " + f.AdmittedBefore
		}
		if f.OldObject != nil {
			f.Remedy = fix("check that no client makes such an update")
		}
		d.report(p.Next, c.Path(), f)
	}
}

// describe words a new constraint, as a change of one that is gone if that has its keyword.
func describe(c constraint.Constraint, gone []constraint.Constraint) string {
	i := slices.IndexFunc(gone, func(old constraint.Constraint) bool { return old.Keyword == c.Keyword })
	if i < 0 || c.Keyword == constraint.Rule {
		return fmt.Sprintf("%s %s is new", c.Keyword, argument(c))
	}
	return fmt.Sprintf("%s changes from %s to %s", c.Keyword, argument(gone[i]), argument(c))
}

func describeReinterpreted(c constraint.Constraint) string {
	if c.Keyword == constraint.Rule {
		return fmt.Sprintf("rule %s is the same, but what it reads has another type in CEL", argument(c))
	}
	return fmt.Sprintf("%s %s is the same, but now meets a field that a new default adds", c.Keyword, argument(c))
}

// argument returns what a constraint says, short enough for a message.
func argument(c constraint.Constraint) string {
	said := c.Argument()
	switch c.Keyword {
	case constraint.Rule:
		return "`" + text.Clip(strings.Join(strings.Fields(said), " "), 100) + "`"
	case constraint.Minimum, constraint.Maximum:
		if _, exclusive := c.Bound(); exclusive {
			said += " (exclusive)"
		}
	default:
	}
	return text.Clip(said, 60)
}

// removedRules warns of each rule that is gone, unless the new schema is proved to refuse all that it did. That breaks
// no stored object, but whoever reads the objects may count on it. It is the judging of a new rule, with the sides
// swapped.
func (d *schemaDiff) removedRules(p narrowing.Pair) {
	for _, c := range constraint.Of(p.Old) {
		if c.Keyword != constraint.Rule || isKept(c.Rule().Rule, p.Next) {
			continue
		}
		w, verdict := d.change.Reversed().Constraint(narrowing.Pair{Old: p.Next, Next: p.Old}, c)
		if verdict == narrowing.Harmless {
			continue
		}
		f := shownBy(w, d.removedRule(c))
		switch {
		case verdict == narrowing.Breaks:
			f.Message += ", so the new CRD admits what the old one refuses"
		case slices.ContainsFunc(d.findingsAt(p.Next), func(f report.Finding) bool { return f.Cause == "rule" }):
			continue // it is reworded, and the new wording has a finding
		default:
			f.Message += "; cannot decide whether the new CRD still refuses all that it did"
		}
		f.Refusal = "" // that is for an answer of the new CRD
		d.report(p.Next, "", f)
	}
}

func (d *schemaDiff) removedRule(c constraint.Constraint) report.Finding {
	return report.Finding{
		Severity: report.Warning, Cause: "removed-rule", Pos: d.oldPos(c.Node, c.Path()),
		Message: fmt.Sprintf("rule %s is removed", argument(c)),
		Remedy:  fix("keep it, unless nothing counts on it"),
	}
}

// isKept reports whether n has the rule, perhaps with more alternatives.
func isKept(rule string, n *model.Node) bool {
	old, oldParses := celexpr.Parse(rule)
	for _, other := range n.Schema.XValidations {
		next, nextParses := celexpr.Parse(other.Rule)
		if other.Rule == rule || oldParses && nextParses && celexpr.Widens(next, old) {
			return true
		}
	}
	return false
}
