package derive

import (
	"fmt"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/text"
)

// expectRefusal makes a case expect the refusal that c gives, and reports whether its reply holds that.
func (d *deriver) expectRefusal(c constraint.Constraint, tc *casebook.Case) bool {
	tc.Refusal = refusal.Wording(string(c.Keyword), c.Holder())
	tc.At = ""
	if tc.Unguarded && c.Keyword != constraint.Pattern {
		return false
	}
	switch c.Keyword {
	case constraint.Pattern:
		// The case leaves the pattern's text out, but another pattern of the node would be worded the same.
		whole := cases.Expectation{Path: tc.Path, Refusal: refusal.PatternWording(c.Holder().Pattern) + "\n"}
		return slices.ContainsFunc(tc.Reply.Causes, whole.Matches)
	case constraint.Rule:
		rule := c.Rule()
		at, err := d.ruleFields.Get(rule.FieldPath, func() (string, error) {
			return admit.RuleField(d.node.Schema, rule)
		})
		if err != nil {
			return false
		}
		tc.At = at
		tc.Refusal = d.ruleWording(rule, tc)
	case constraint.ListType:
		list, _ := tc.Value.([]any)
		tc.At = fmt.Sprintf("[%d]", len(list)-1)
	default:
	}
	if tc.Refusal == "" || !slices.ContainsFunc(tc.Reply.Causes, tc.Matches) {
		return false
	}
	if c.Keyword == constraint.Enum {
		// The message lists the members. With all of it, one refused value notices any new member.
		expectToTheEnd(tc)
	}
	return true
}

// expectToTheEnd extends the refusal that a case expects, and gets, to the end of the server's message.
func expectToTheEnd(tc *casebook.Case) {
	cause := tc.Reply.Causes[slices.IndexFunc(tc.Reply.Causes, tc.Matches)]
	_, rest, _ := strings.Cut(cause.Detail, tc.Refusal)
	tc.Refusal += rest + "\n"
}

// ruleWording returns the words by which a case knows the refusal of one of the node's rules, or "".
func (d *deriver) ruleWording(rule apiextv1.ValidationRule, tc *casebook.Case) string {
	if ptr.Deref(rule.Reason, "") == apiextv1.FieldValueDuplicate {
		// For this reason the server drops the message, and words the cause as for a set.
		return refusal.Wording(string(constraint.ListType), d.node.Schema)
	}
	var others []string
	for _, other := range d.node.Schema.XValidations {
		if other.Rule != rule.Rule && other.MessageExpression == "" {
			others = append(others, refusal.RuleMessage(other))
		}
	}
	if rule.MessageExpression == "" {
		return opening(refusal.RuleMessage(rule), others)
	}
	// A computed message is the one that neither a keyword nor another rule accounts for.
	for _, cause := range tc.Reply.Causes {
		if cause.Is(tc.Field()) && !cause.FromSchema() && !slices.Contains(others, cause.Detail) {
			return opening(cause.Detail, others)
		}
	}
	return ""
}

// opening returns the first words of a long message: enough to read, and to tell it from the others.
func opening(message string, others []string) string {
	const leastKept, leastDropped = 32, 8
	for end := leastKept; end < len(message)-leastDropped; end++ {
		hasStart := func(other string) bool { return strings.Contains(other, message[:end]) }
		if message[end] == ' ' && !slices.ContainsFunc(others, hasStart) {
			return strings.TrimSpace(message[:end])
		}
	}
	return message
}

// objections returns the causes that each stand for a broken constraint.
func objections(tc *casebook.Case) []refusal.Cause {
	isRemark := func(cause refusal.Cause) bool { return cause.RuleFailed() || cause.IsSummary() }
	return slices.DeleteFunc(slices.Clone(tc.Reply.Causes), isRemark)
}

// isDecisive reports whether a case would fail if its constraint gave the other verdict.
// It would not if a second cause reads like the one that it expects.
func isDecisive(tc *casebook.Case) bool {
	alike := 0
	for _, cause := range objections(tc) {
		if tc.Matches(cause) {
			alike++
		}
	}
	return alike <= 1
}

// label starts the name of a constraint's cases.
func label(c constraint.Constraint) string {
	switch c.Keyword {
	case constraint.ListType:
		return "listType"
	case constraint.Rule:
		return ruleLabel(c.Rule())
	default:
		return string(c.Keyword)
	}
}

// ruleLabel takes the first clause of a rule's message, which says what the rule is about.
// For "must be a duration, such as 1h" it returns "rule must be a duration:".
func ruleLabel(rule apiextv1.ValidationRule) string {
	const punctuation = ",;:"
	name := "rule"
	for i, word := range strings.Fields(strings.TrimPrefix(refusal.RuleMessage(rule), refusal.FailedRule)) {
		if i > 0 && (len(name)+len(word) > 52 || word == "such") {
			break
		}
		name += " " + word
		endsClause := strings.TrimRight(word, punctuation) != word
		if endsClause && len(name) > 24 {
			break
		}
	}
	return text.Line(strings.TrimRight(text.Clip(name, 56), punctuation)) + ":"
}
