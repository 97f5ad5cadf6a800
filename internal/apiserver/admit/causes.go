package admit

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Causes returns Errors in a fixed order, without the server's remark that
// other errors kept the CEL rules from running.
func (r Result) Causes() field.ErrorList {
	causes := slices.DeleteFunc(slices.Clone(r.Errors), func(err *field.Error) bool {
		return strings.HasPrefix(err.Detail, "some validation rules were not checked")
	})
	for i, err := range causes {
		// The check of a number's format puts the field in its text only.
		if _, path, ok := strings.Cut(err.Detail, " in "); ok && err.Field == "<nil>" && strings.HasPrefix(err.Detail, "Checked value") {
			causes[i] = &field.Error{Type: err.Type, Field: path, BadValue: field.OmitValueType{}, Detail: err.Detail}
		}
	}
	slices.SortStableFunc(causes, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return causes
}

// Brief words an error as the server does, with a long value or pattern cut short.
func Brief(err *field.Error) string {
	brief := *err
	if value, ok := err.BadValue.(string); ok {
		brief.BadValue = text.Clip(value, 48)
	}
	brief.Detail = text.Clip(err.Detail, 320)
	return text.Clip(brief.Error(), 500)
}
