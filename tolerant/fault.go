package tolerant

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
)

// A Fault is a stored object that its Go type cannot decode. Find it in an error with errors.As.
type Fault struct {
	// Object has the kind and metadata, which is enough to record an Event.
	Object *metav1.PartialObjectMetadata
	// Err is the cause, with the field's path.
	Err error
}

// Error names the object and the cause.
func (f Fault) Error() string {
	return fmt.Sprintf("%s %s is undecodable: %v", f.Object.Kind, klog.KObj(f.Object), f.Err)
}

// Unwrap returns the cause.
func (f Fault) Unwrap() error { return f.Err }

// markKey is the annotation that marks a partial copy. The space makes it an
// invalid key on purpose. No apiserver stores it, so nobody can mark a good
// object, and any client that sends a partial copy to be stored is turned away.
//
// The mark is repeated in metadata.selfLink, which no apiserver stores either.
// There it outlives a cache transform or a reconciler that replaces the annotations.
const markKey = "crdsmith/partial copy"

// mark is the annotation's value. It has the kind because typed objects lose theirs in decoding.
type mark struct {
	metav1.TypeMeta `json:",inline"`
	Cause           string `json:"cause"`
}

// setMark marks object as a partial copy of the fault's object.
func setMark(object metav1.Object, fault Fault) error {
	value, err := json.Marshal(mark{TypeMeta: fault.Object.TypeMeta, Cause: fault.Err.Error()})
	if err != nil {
		return err
	}
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[markKey] = string(value)
	object.SetAnnotations(annotations)
	object.SetSelfLink(markKey + string(value))
	return nil
}

// FaultOf returns a [Fault] if object is a partial copy, and nil if it is whole.
// Lists and event handlers get partial copies, which lack the values that do not decode.
func FaultOf(object metav1.Object) error {
	value, marked := object.GetAnnotations()[markKey]
	if !marked {
		value, marked = strings.CutPrefix(object.GetSelfLink(), markKey)
	}
	if !marked {
		return nil
	}
	var m mark
	if json.Unmarshal([]byte(value), &m) != nil {
		m.Cause = "it is marked as a partial copy"
	}
	head := meta.AsPartialObjectMetadata(object).DeepCopy()
	head.TypeMeta = m.TypeMeta
	return Fault{Object: head, Err: errors.New(m.Cause)}
}
