package refusal

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// wordings holds, for each schema keyword, a part of its refusal that every supported release has.
// The bound stands in place of %d.
var wordings = map[string]string{
	"type":                   "must be of type",
	"format":                 "must be of type",
	"required":               "Required value",
	"enum":                   "supported values: ",
	"pattern":                "should match",
	"minimum":                "should be greater than",
	"maximum":                "should be less than",
	"multipleOf":             "should be a multiple of",
	"minLength":              "should be at least %d chars long",
	"maxLength":              "Too long",
	"minItems":               "should have at least %d items",
	"maxItems":               "must have at most %d item",
	"minProperties":          "should have at least %d properties",
	"maxProperties":          "must have at most %d item",
	"x-kubernetes-list-type": "Duplicate value",
}

// Wording returns a part of the message with which the server refuses a value for one keyword of s, or "" if the
// keyword has none of its own. It leaves a pattern out, so that a case tests the pattern's effect and not its text.
func Wording(keyword string, s *apiextv1.JSONSchemaProps) string {
	wording := wordings[keyword]
	switch keyword {
	case "format":
		return wording + " " + s.Format
	case "minLength":
		return fmt.Sprintf(wording, *s.MinLength)
	case "minItems":
		return fmt.Sprintf(wording, *s.MinItems)
	case "maxItems":
		return fmt.Sprintf(wording, *s.MaxItems)
	case "minProperties":
		return fmt.Sprintf(wording, *s.MinProperties)
	case "maxProperties":
		return fmt.Sprintf(wording, *s.MaxProperties)
	}
	return wording
}

// PatternWording returns the end of the message with which the server refuses a value for this very pattern.
func PatternWording(pattern string) string { return wordings["pattern"] + " '" + pattern + "'" }

// Breaks reports whether the cause is worded as a refusal for the keyword, whatever its bound.
// The server words type and format alike, and maxItems and maxProperties.
func (c Cause) Breaks(keyword string) bool {
	wording, known := wordings[keyword]
	beforeBound, afterBound, _ := strings.Cut(wording, "%d")
	_, rest, found := strings.Cut(c.withoutValue(), beforeBound)
	return known && found && strings.HasPrefix(strings.TrimLeft(rest, "0123456789"), afterBound)
}

// withoutValue returns Message without the user's value, which may hold any words, if the two can be told apart.
func (c Cause) withoutValue() string {
	if c.Detail == "" {
		return c.Message
	}
	return field.ErrorType(c.Reason).String() + ": " + c.Detail
}

// FromSchema reports whether a cause with the reason FieldValueInvalid comes from a keyword, and not from a rule.
func (c Cause) FromSchema() bool { return strings.Contains(c.withoutValue(), " in body ") }

var typeMismatch = regexp.MustCompile(`must be of type ([a-z,]+): "([a-z]+)"$`)

// TypeMismatch returns the JSON types that the schema wants and that the value has, such as integer,string and
// number. They are empty for any other cause.
func (c Cause) TypeMismatch() (want, got string) {
	match := typeMismatch.FindStringSubmatch(c.Message)
	if match == nil || c.Reason != metav1.CauseTypeTypeInvalid {
		return "", ""
	}
	return match[1], match[2]
}

var summary = regexp.MustCompile(`" must validate (at least one|one and only one|all the) schema`)

// IsSummary reports whether the cause only says that an anyOf, oneOf or allOf failed. It has no field, and mostly
// comes with a cause that says why.
func (c Cause) IsSummary() bool { return c.Field == "" && summary.MatchString(c.Message) }

// Summarizes reports whether c is a summary about the field of another cause.
func (c Cause) Summarizes(other Cause) bool {
	return c.IsSummary() && strings.Contains(c.Message, strconv.Quote(other.Field)+" must validate")
}

var combination = regexp.MustCompile(`^("(?:[^"\\]|\\.)*") must (?:not )?validate `)

// CombinedField returns the field whose anyOf, oneOf, allOf or not failed, which the server names only in its text.
// It needs a cause from the offline apiserver.
func (c Cause) CombinedField() (field string, ok bool) {
	match := combination.FindStringSubmatch(c.Detail)
	if match == nil || c.Field != "" {
		return "", false
	}
	field, err := strconv.Unquote(match[1])
	return field, err == nil
}

// FailedRule starts the server's message for a rule that has none of its own.
const FailedRule = "failed rule: "

// RuleMessage returns what the server says when a rule without a messageExpression is false.
func RuleMessage(rule apiextv1.ValidationRule) string {
	return cmp.Or(strings.TrimSpace(rule.Message), FailedRule+strings.TrimSpace(rule.Rule))
}

// These are parts of the messages for a rule that gives no answer.
const (
	evaluationError = " evaluating rule: "
	noOverload      = "call arguments did not match a supported operator"
	compileError    = "rule compile error: "
	overBudget      = "no further validation rules will be run"
)

// RuleFailed reports whether the cause is a rule that could not be evaluated.
func (c Cause) RuleFailed() bool {
	says := func(words string) bool { return strings.Contains(c.withoutValue(), words) }
	return slices.ContainsFunc([]string{evaluationError, noOverload, compileError, overBudget}, says)
}

// EvalError returns CEL's own words, such as "no such key: x", if the cause is that this rule failed on its value.
// It needs a cause from the offline apiserver.
func (c Cause) EvalError(rule apiextv1.ValidationRule) (words string, ok bool) {
	name := strings.TrimSpace(cmp.Or(rule.Message, rule.Rule))
	if words, ok := strings.CutSuffix(c.Detail, evaluationError+name); ok {
		return words, true
	}
	words, ok = strings.CutSuffix(c.Detail, " for rule: "+name)
	return words, ok && strings.Contains(words, noOverload)
}

// UnknownField returns the cause with which strict field validation refuses a field that the schema lacks.
func UnknownField(field string) Cause {
	return Cause{
		Reason:  metav1.CauseType(metav1.StatusReasonBadRequest),
		Message: fmt.Sprintf("unknown field %q", field),
	}
}

// saysRulesWereSkipped spots the server's remark that other causes kept the rules from running.
func (c Cause) saysRulesWereSkipped() bool {
	return c.Field == "" && strings.Contains(c.Message, ": "+rulesSkipped)
}

const rulesSkipped = "some validation rules were not checked"

// RulesWereSkipped reports whether the errors of the server's code have that remark, which FromErrors drops.
func RulesWereSkipped(errs field.ErrorList) bool {
	return slices.ContainsFunc(errs, func(err *field.Error) bool {
		return err.Field == noField && strings.HasPrefix(err.Detail, rulesSkipped)
	})
}

// noField is what the server writes as the field of a cause that has none.
const noField = "<nil>"

// numberFormat matches the refusal of a number that is too large for its format, which names the field in its text.
var numberFormat = regexp.MustCompile(`(?s)^Invalid value: "": (Checked value .*? in (.*))$`)

// mendField replaces noField with the field that the message names, or else with nothing.
func (c *Cause) mendField() {
	if c.Field != noField {
		return
	}
	c.Field = ""
	if match := numberFormat.FindStringSubmatch(c.Message); match != nil {
		c.Field = match[2]
		c.Value = field.OmitValueType{}
		c.Message = "Invalid value: " + match[1]
	}
}

// IsFailedConversion reports whether the message of a failed request blames a conversion webhook.
func IsFailedConversion(message string) bool {
	return strings.Contains(message, "conversion webhook for ")
}

// The rest is about the refusal of a CRD.

var reservedWord = regexp.MustCompile(`undefined field '(as|break|const|continue|else|for|function|if|import|let|` +
	`loop|package|namespace|return|var|void|while)'`)

// ReservedWord returns the field that kept a rule from compiling because CEL reserves its name.
func ReservedWord(compileError string) (word string, ok bool) {
	match := reservedWord.FindStringSubmatch(compileError)
	if match == nil {
		return "", false
	}
	return match[1], true
}

// IsRuleVerdict reports whether the detail of an error says that a rule does not compile, or costs too much.
func IsRuleVerdict(detail string) bool {
	return strings.Contains(detail, "compilation failed") || strings.Contains(detail, "exceeds budget")
}

// IsUnusedOldSelf reports whether the detail of an error says that a rule has optionalOldSelf and no oldSelf.
func IsUnusedOldSelf(detail string) bool { return strings.Contains(detail, "oldSelf is not used") }

// IsTotalCost reports whether the detail of an error is about the estimated cost of all of a schema's rules together.
func IsTotalCost(detail string) bool { return strings.Contains(detail, "cost total") }
