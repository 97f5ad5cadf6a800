package derive

import (
	"fmt"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/text"
)

// wordings are the parts of the apiserver's messages that every supported release
// has. A pattern is left out of its own, so that only its effect is under test.
var wordings = map[mutation.Keyword]string{
	mutation.Type:          "must be of type",
	mutation.Format:        "must be of type",
	mutation.Required:      "Required value",
	mutation.Enum:          "supported values: ",
	mutation.Minimum:       "should be greater than",
	mutation.Maximum:       "should be less than",
	mutation.MultipleOf:    "should be a multiple of",
	mutation.MinLength:     "should be at least %d chars long",
	mutation.MaxLength:     "Too long",
	mutation.MinItems:      "should have at least %d items",
	mutation.MaxItems:      "must have at most %d item",
	mutation.MinProperties: "should have at least %d properties",
	mutation.MaxProperties: "must have at most %d item",
	mutation.ListType:      "Duplicate value",
	mutation.Pattern:       "should match",
}

// blame sets what e expects to the refusal that c gives, and reports whether the reply holds it.
func blame(c constraint, e *entry) bool {
	e.Refusal, e.At = wordings[c.Keyword], ""
	switch {
	case e.Unguarded && c.Keyword != mutation.Pattern:
		return false
	case c.Keyword == mutation.Rule:
		return blameRule(c, e)
	case e.Refusal == "":
		return false
	case strings.Contains(e.Refusal, "%d"):
		e.Refusal = fmt.Sprintf(e.Refusal, *c.Size())
	case c.Keyword == mutation.Format:
		e.Refusal += " " + c.Holder().Format
	case c.Keyword == mutation.ListType:
		list, _ := e.Value.([]any)
		e.At = fmt.Sprintf("[%d]", len(list)-1)
	case c.Keyword == mutation.Pattern:
		// Another pattern of the node would be worded the same.
		whole := e.Expectation
		whole.Refusal += " '" + c.Holder().Pattern + "'\n"
		return slices.ContainsFunc(e.Reply.Causes, whole.Matches)
	}
	i := slices.IndexFunc(e.Reply.Causes, e.Matches)
	if i >= 0 && c.Keyword == mutation.Enum {
		// With the whole list, up to its end, one stranger notices any new member.
		e.Refusal = e.Reply.Causes[i].Detail + "\n"
	}
	return i >= 0
}

func blameRule(c constraint, e *entry) bool {
	rule := c.Rule()
	e.At = strings.TrimPrefix(strings.NewReplacer("['", "[", "']", "]").Replace(rule.FieldPath), ".")
	var others []string
	for _, other := range c.Node.Schema.XValidations {
		if other.Rule != rule.Rule && other.MessageExpression == "" {
			others = append(others, mutation.Message(other))
		}
	}
	switch {
	case rule.Reason != nil && *rule.Reason == apiextv1.FieldValueDuplicate:
		e.Refusal = wordings[mutation.ListType] // the server drops the message
	case rule.MessageExpression != "":
		i := slices.IndexFunc(e.Reply.Causes, func(cause cases.Cause) bool {
			return cause.Is(e.Field()) && !slices.Contains(others, cause.Detail) && !strings.Contains(cause.Detail, " in body ")
		})
		if i < 0 {
			return false
		}
		e.Refusal = opening(e.Reply.Causes[i].Detail, others)
	default:
		e.Refusal = opening(mutation.Message(rule), others)
	}
	return e.Refusal != "" && slices.ContainsFunc(e.Reply.Causes, e.Matches)
}

// opening returns the first words of a long message: enough to read, and to tell it from the others.
func opening(message string, others []string) string {
	for i := 32; i < len(message)-8; i++ {
		if message[i] == ' ' && !slices.ContainsFunc(others, func(o string) bool { return strings.Contains(o, message[:i]) }) {
			return strings.TrimSpace(message[:i])
		}
	}
	return message
}

// objections returns the causes of a refusal, without the server's remarks on them.
func objections(e *entry) []cases.Cause {
	return slices.DeleteFunc(slices.Clone(e.Reply.Causes), func(c cases.Cause) bool {
		return c.RuleFailed() || c.Field == "" && (strings.Contains(c.Message, "some validation rules were not checked") || strings.Contains(c.Message, " must validate "))
	})
}

// pivotal reports whether e would fail if its constraint gave the other verdict:
// no second cause reads like the one that it expects.
func pivotal(e *entry) bool {
	return len(slices.DeleteFunc(objections(e), func(c cases.Cause) bool { return !e.Matches(c) })) <= 1
}

// label starts the name of a constraint's cases.
func label(c constraint) string {
	if c.Keyword == mutation.ListType {
		return "listType"
	}
	if c.Keyword != mutation.Rule {
		return string(c.Keyword)
	}
	name := "rule"
	words := strings.Fields(strings.TrimPrefix(mutation.Message(c.Rule()), "failed rule: "))
	for i, word := range words {
		if i > 0 && (len(name)+len(word) > 52 || word == "such") {
			break
		}
		// The first clause of a message says what the rule is about.
		if name += " " + word; len(name) > 24 && strings.ContainsAny(word[len(word)-1:], ",;:") {
			break
		}
	}
	return text.Line(strings.TrimRight(text.Clip(name, 56), ",;:")) + ":"
}
