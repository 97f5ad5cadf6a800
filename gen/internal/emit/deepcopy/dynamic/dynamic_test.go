package dynamic

import (
	"reflect"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
)

type embedded struct{ Names []string }

type holder struct {
	embedded
	Pair   [2]*int
	Amount *resource.Quantity
}

func TestADetachedValueKeepsItsContentWhenTheOriginalChanges(t *testing.T) {
	build := func() map[string]any {
		// A quantity of this size holds a pointer in an unexported field.
		amount := resource.MustParse("123456789012345678901234567890")
		return map[string]any{
			"int": 1, "null": nil, "empty": []any{}, "list": []any{map[string]string{"a": "b"}},
			"struct": holder{embedded{[]string{"a"}}, [2]*int{new(1)}, &amount},
		}
	}
	original := build()
	detached := original
	detachValue(reflect.ValueOf(&detached).Elem())

	original["int"] = 2
	original["list"].([]any)[0].(map[string]string)["a"] = "c"
	held := original["struct"].(holder)
	held.Names[0] = "b"
	*held.Pair[0] = 2
	held.Amount.Add(resource.MustParse("1"))
	gomega.NewWithT(t).Expect(detached).To(gomega.Equal(build()))
}
