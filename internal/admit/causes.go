package admit

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Causes returns Errors in a fixed order, without the server's remark that
// other errors kept the CEL rules from running.
func (r Result) Causes() field.ErrorList {
	causes := slices.DeleteFunc(slices.Clone(r.Errors), func(err *field.Error) bool {
		return strings.HasPrefix(err.Detail, "some validation rules were not checked")
	})
	slices.SortStableFunc(causes, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return causes
}
