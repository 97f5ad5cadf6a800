package cases

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Field is where the refusal is expected.
func (e Expectation) Field() string {
	if e.At == "" || len(e.Path) == 0 || e.At[0] == '[' || e.At[0] == '.' {
		return e.Path.String() + e.At
	}
	return e.Path.String() + "." + e.At
}

// Matches reports whether c is the expected refusal.
func (e Expectation) Matches(c refusal.Cause) bool {
	atField := c.Is(e.Field()) || c.Is(refusal.BelowStatus(e.Field()))
	// A Refusal that ends in a line break matches only the end of the message.
	return atField && strings.Contains(c.Message+"\n", e.Refusal)
}

// Judge says what is wrong with a reply, if anything.
func (e Expectation) Judge(r request.Reply) error {
	switch {
	case !e.Unguarded && slices.ContainsFunc(r.Causes, refusal.Cause.RuleFailed):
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
	return e.judgeStored(r.Stored)
}

func (e Expectation) judgeStored(stored request.Object) error {
	var want any
	if err := json.Unmarshal([]byte(e.Stored), &want); err != nil {
		return fmt.Errorf("reading Stored: %w", err)
	}
	got, ok := e.Path.Get(stored)
	if !ok {
		return fmt.Errorf("want %s stored as %s, but it is missing", e.Path, e.Stored)
	}
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("want %s stored as %s, got %v", e.Path, e.Stored, got)
	}
	return nil
}
