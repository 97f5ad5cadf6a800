package tolerant

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// A trial is the outcome of decoding one object from the server.
type trial struct {
	head   *metav1.PartialObjectMetadata
	goType reflect.Type
	object map[string]any
	// err is why goType cannot decode the object, or nil.
	err error
}

// tryObject decodes data into its Go type. It reports false if data is no object of a kind in
// scheme. defaultKind is for data that names none, as the items of built-in and aggregated lists do.
func tryObject(scheme *runtime.Scheme, data []byte, defaultKind metav1.TypeMeta) (trial, bool) {
	head := &metav1.PartialObjectMetadata{TypeMeta: defaultKind}
	if utiljson.Unmarshal(data, head) != nil {
		return trial{}, false
	}
	example, err := scheme.New(head.GroupVersionKind())
	if err != nil {
		return trial{}, false
	}
	// A Status, which is the reply to a deletion, has no object metadata to mark.
	_, hasMetadata := example.(metav1.Object)
	_, isUnstructured := example.(runtime.Unstructured)
	if !hasMetadata || isUnstructured {
		return trial{}, false
	}
	t := trial{head: head, goType: reflect.TypeOf(example).Elem()}
	// The one error left is a number beyond float64. That becomes null, and the rest is still parsed.
	_ = utiljson.Unmarshal(data, &t.object)
	_, t.err = decode(t.goType, t.object, data)
	return t, true
}

func (t trial) fault() Fault { return Fault{Object: t.head.DeepCopy(), Err: t.err} }

func (t trial) partialCopy() ([]byte, error) { return partialCopy(t.goType, t.object, t.fault()) }
