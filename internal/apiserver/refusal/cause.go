// Package refusal reads the apiserver's reasons for refusing a request. Every piece of the server's wording that
// crdsmith parses or expects is in wording.go.
//
// Generated suites import this package, so it stays clear of the apiserver's own code.
package refusal

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Cause is one reason for a refusal.
type Cause struct {
	// Field is the place as the server writes it. It is empty for the object as a whole.
	Field string
	// Reason is the server's word for the sort of error, such as FieldValueRequired.
	Reason metav1.CauseType
	// Message is all that the server says after the field: the sort of error, the value and the detail.
	Message string

	// Only the offline apiserver gives the rest.

	// Location is Field, resolved against the object and its schema.
	Location location.Location
	// Value is the value that Message quotes.
	Value any
	// Detail is the end of Message, after the value.
	Detail string
}

// FromErrors returns the causes in the errors of the apiserver's validation code, without their Location.
func FromErrors(errs field.ErrorList) []Cause {
	causes := make([]Cause, len(errs))
	for i, err := range errs {
		causes[i] = Cause{
			Field:   err.Field,
			Reason:  metav1.CauseType(err.Type),
			Message: err.ErrorBody(),
			Value:   err.BadValue,
			Detail:  err.Detail,
		}
	}
	return tidy(causes)
}

// FromStatus returns the causes in a real server's refusal. There is at least one.
func FromStatus(status metav1.Status) []Cause {
	var causes []Cause
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			causes = append(causes, Cause{Field: cause.Field, Reason: cause.Type, Message: cause.Message})
		}
	}
	causes = tidy(causes)
	if len(causes) == 0 {
		return []Cause{{Reason: metav1.CauseType(status.Reason), Message: status.Message}}
	}
	return causes
}

// tidy gives each cause its true field, drops those that say nothing about the object, and sorts the rest:
// the server walks maps, in no fixed order.
func tidy(causes []Cause) []Cause {
	for i := range causes {
		causes[i].mendField()
	}
	causes = slices.DeleteFunc(causes, Cause.saysRulesWereSkipped)
	slices.SortStableFunc(causes, func(a, b Cause) int { return strings.Compare(a.String(), b.String()) })
	return causes
}

// String returns the cause as the server prints it.
func (c Cause) String() string { return cmp.Or(c.Field, noField) + ": " + c.Message }

// AsError returns a cause from the offline apiserver as the error that it was made from.
func (c Cause) AsError() *field.Error {
	return &field.Error{
		Type: field.ErrorType(c.Reason), Field: cmp.Or(c.Field, noField), BadValue: c.Value, Detail: c.Detail,
	}
}

// Brief is String for a cause from the offline apiserver, with a long value or pattern cut short.
func (c Cause) Brief() string {
	brief := c.AsError()
	brief.Detail = text.Clip(c.Detail, 320)
	if value, ok := c.Value.(string); ok {
		brief.BadValue = text.Clip(value, 48)
	}
	return text.Clip(brief.Error(), 500)
}

// BriefMessage is Brief without the field.
func (c Cause) BriefMessage() string {
	return strings.TrimPrefix(c.Brief(), cmp.Or(c.Field, noField)+": ")
}

// Is reports whether the cause is at the field, whichever way each writes the keys of maps.
func (c Cause) Is(field string) bool { return Dotted(c.Field) == Dotted(field) }

var dots = strings.NewReplacer(".[", ".", "[", ".", "]", "", `"`, "")

// Dotted joins all steps of a field with dots, so that two spellings can be compared without the object.
// The server writes a map's key as .key when a keyword refuses it, and as [key] when a rule does.
func Dotted(field string) string { return strings.Trim(dots.Replace(field), ".") }

// BelowStatus returns a dotted field without its leading status. That is how a server without
// release.StatusErrorPaths names what the schema refuses in a status write.
func BelowStatus(field string) string {
	field = Dotted(field)
	first, rest, _ := strings.Cut(field, ".")
	if first == "status" {
		return rest
	}
	return field
}
