package admit

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Object is request.Object.
type Object = map[string]any

// Result is the apiserver's answer to one write.
type Result struct {
	Object  Object
	Errors  field.ErrorList
	Unknown []string
}

// Admitted reports whether the server takes the write.
func (r Result) Admitted() bool { return len(r.Errors) == 0 }

func (b body) result() Result { return Result{b.Object, b.errs, b.unknown} }

// Create judges a new object.
func (v *Validator) Create(obj Object) Result { return v.judgeCreate(obj).result() }

// Update judges obj as the successor of old.
func (v *Validator) Update(old, obj Object) Result { return v.judgeUpdate(old, obj, false).result() }

// UpdateStatus judges a write of obj to the status subresource of old.
func (v *Validator) UpdateStatus(old, obj Object) Result {
	return v.judgeUpdate(old, obj, true).result()
}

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
