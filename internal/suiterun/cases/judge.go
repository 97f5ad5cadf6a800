package cases

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Cause is one reason for a refusal.
type Cause struct {
	// Field is empty for the object as a whole.
	Field string
	// Reason is the server's word for the kind of error, such as FieldValueRequired.
	Reason  string
	Message string
	// Detail is the end of Message, after the value. Only the offline apiserver gives it.
	Detail string
}

// NewCause takes a field path as the apiserver prints it.
func NewCause(field, reason, message string) Cause {
	return Cause{Field: strings.TrimPrefix(field, "<nil>"), Reason: reason, Message: message}
}

// Is reports whether the cause is at the field. The schema's errors write a map
// key as .key, and those of rules as [key].
func (c Cause) Is(field string) bool { return Dotted(c.Field) == Dotted(field) }

var dots = strings.NewReplacer(".[", ".", "[", ".", "]", "", `"`, "")

// Dotted writes every step of a field path as .step, but for the first.
func Dotted(field string) string { return strings.Trim(dots.Replace(field), ".") }

// RuleFailed reports whether the cause is a CEL rule that could not be evaluated.
func (c Cause) RuleFailed() bool {
	return slices.ContainsFunc([]string{
		" evaluating rule: ", "call arguments did not match a supported operator", "rule compile error: ",
		"no further validation rules will be run",
	}, func(s string) bool { return strings.Contains(c.Message, s) })
}

// Reply is a server's answer to a write.
type Reply struct {
	// Stored is the object that the server holds, if it admits the write.
	Stored Object
	Causes []Cause
}

// Admitted reports whether the server took the write.
func (r Reply) Admitted() bool { return len(r.Causes) == 0 }

// Lines returns a line for each cause, safe to print and of bounded length.
func (r Reply) Lines() []string {
	if r.Admitted() {
		return []string{"admitted"}
	}
	lines := make([]string, len(r.Causes))
	for i, c := range r.Causes {
		lines[i] = text.Line(text.Clip(strings.TrimPrefix(c.Field+": "+c.Message, ": "), 600))
	}
	return lines
}

// Field is the path at which the refusal is expected.
func (e Expectation) Field() string {
	if e.At == "" || len(e.Path) == 0 || e.At[0] == '[' || e.At[0] == '.' {
		return e.Path.String() + e.At
	}
	return e.Path.String() + "." + e.At
}

// Matches reports whether c is the expected refusal.
func (e Expectation) Matches(c Cause) bool {
	return (c.Is(e.Field()) || c.Is(BelowStatus(e.Field()))) && strings.Contains(c.Message+"\n", e.Refusal)
}

// BelowStatus returns a field path without its leading status. That is how
// Kubernetes 1.30 reports what the schema refuses in a status write.
func BelowStatus(field string) string {
	field = Dotted(field)
	if first, rest, _ := strings.Cut(field, "."); first == "status" {
		return rest
	}
	return field
}

// Judge says what is wrong with a reply, if anything.
func (e Expectation) Judge(r Reply) error {
	switch {
	case !e.Unguarded && slices.ContainsFunc(r.Causes, Cause.RuleFailed):
		return errors.New("a rule could not be evaluated")
	case e.Refusal != "" && slices.ContainsFunc(r.Causes, e.Matches):
		return nil
	case e.Refusal != "" && e.Field() == "":
		return fmt.Errorf("want the object refused with %q", strings.TrimSpace(e.Refusal))
	case e.Refusal != "":
		return fmt.Errorf("want %s refused with %q", text.Line(e.Field()), strings.TrimSpace(e.Refusal))
	case !r.Admitted():
		return errors.New("want the object admitted")
	case e.Stored == "":
		return nil
	}
	var want any
	if err := json.Unmarshal([]byte(e.Stored), &want); err != nil {
		return fmt.Errorf("reading Stored: %w", err)
	}
	got, ok := e.Path.Get(r.Stored)
	if !ok {
		return fmt.Errorf("want %s stored as %s, but it is missing", e.Path, e.Stored)
	}
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("want %s stored as %s, got %v", e.Path, e.Stored, got)
	}
	return nil
}
