package diff

import (
	"crypto/sha256"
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
// It returns the old rules that its findings name as replaced.
func (d *schemaDiff) constraints(p narrowing.Pair) (replaced []string) {
	had, has := restrictions(p.Old), restrictions(p.Next)
	gone, added := without(had, has), without(has, had)
	for _, c := range has {
		isNew := slices.Contains(added, c)
		if !isNew && !p.Reinterprets(c) {
			continue
		}
		w, verdict := d.change.Constraint(p, c)
		if verdict == narrowing.Harmless {
			if c.Keyword == constraint.Rule {
				d.proved(c, gone)
			}
			continue
		}
		f := shownBy(w, report.Finding{Cause: string(c.Keyword), Remedy: fixByScan})
		switch old, isChanged := predecessor(c, gone, added); {
		case !isNew:
			f.Message = describeReinterpreted(c)
		case isChanged:
			f.Message = fmt.Sprintf("%s changes from %s to %s", c.Keyword, argument(old), argument(c))
			if c.Keyword == constraint.Rule {
				replaced = append(replaced, old.Rule().Rule)
			}
		default:
			f.Message = fmt.Sprintf("%s %s is new", c.Keyword, argument(c))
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
	return replaced
}

// predecessor returns the constraint that is gone, and of which c is the new form. A node can have many rules, so for
// a rule that is the one with the same message, or else the only one that went while only c came.
func predecessor(c constraint.Constraint, gone, added []constraint.Constraint) (old constraint.Constraint, found bool) {
	isOneForOne := len(rulesAmong(gone)) == 1 && len(rulesAmong(added)) == 1
	for _, old := range gone {
		if old.Keyword != c.Keyword {
			continue
		}
		if c.Keyword != constraint.Rule {
			return old, true
		}
		was, is := old.Rule(), c.Rule()
		if was.Rule != is.Rule && (isOneForOne || was.Message != "" && was.Message == is.Message) {
			return old, true
		}
	}
	return old, false
}

func rulesAmong(constraints []constraint.Constraint) []constraint.Constraint {
	isKeyword := func(c constraint.Constraint) bool { return c.Keyword != constraint.Rule }
	return slices.DeleteFunc(slices.Clone(constraints), isKeyword)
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
		return shortened("`"+strings.Join(strings.Fields(said), " ")+"`", 102)
	case constraint.Minimum, constraint.Maximum:
		if _, exclusive := c.Bound(); exclusive {
			said += " (exclusive)"
		}
	default:
	}
	return shortened(said, 60)
}

// shortened clips a text, and then adds a digest of it. Findings are grouped and accepted by their messages, so two
// long enums must not read alike.
func shortened(said string, limit int) string {
	short := text.Clip(said, limit)
	if short == said {
		return said
	}
	return fmt.Sprintf("%s (digest %.4x)", short, sha256.Sum256([]byte(said)))
}

// removedRules warns of each rule that is gone, unless the new schema is proved to refuse all that it did. That breaks
// no stored object, but whoever reads the objects may count on it. It is the judging of a new rule, with the sides
// swapped.
func (d *schemaDiff) removedRules(p narrowing.Pair, replaced []string) {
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
		case slices.Contains(replaced, c.Rule().Rule):
			continue // the finding on its new wording names it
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
	for _, other := range n.Schema.XValidations {
		if widens(other.Rule, rule) {
			return true
		}
	}
	return false
}

// widens reports whether the rule wide has each alternative of the rule narrow.
func widens(wide, narrow string) bool {
	wideTree, wideParses := celexpr.Parse(wide)
	narrowTree, narrowParses := celexpr.Parse(narrow)
	return wide == narrow || wideParses && narrowParses && celexpr.Widens(wideTree, narrowTree)
}
