package conversion

import (
	"encoding/json"
	"fmt"
	"maps"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Annotation returns the key under which an object of a group holds what its version has no field for.
//
// The value is stored data, and the number in the key is that of its format. So a release that is rolled back
// passes a later format on untouched, like any other annotation.
func Annotation(group string) string { return group + "/kept-fields-1" }

// kept is what an object, or an element of a list or a map, had in a version that it has left. Its keys are paths
// in that version. The annotation is a JSON object with one for each such version.
type kept struct {
	Values   map[string]keptValue     `json:"values,omitempty"`
	Elements map[string][]keptElement `json:"elements,omitempty"`
}

func (k kept) isEmpty() bool { return len(k.Values) == 0 && len(k.Elements) == 0 }

type keptValue struct {
	// Value is missing if the field was unset.
	Value json.RawMessage `json:"value,omitempty"`
	// Seen has the fingerprints of what the other version shows in its place, if that has such a place.
	Seen []string `json:"seen,omitempty"`
}

type keptElement struct {
	// Key is a digest of the element's keys in the other version, and Seen has the fingerprints of a list's item there.
	Key  string   `json:"key,omitempty"`
	Seen []string `json:"seen,omitempty"`
	kept
}

// readKept returns an empty map if the annotation is missing or cannot be read.
func readKept(u *unstructured.Unstructured) (map[string]kept, error) {
	text, ok := u.GetAnnotations()[Annotation(u.GroupVersionKind().Group)]
	if !ok {
		return map[string]kept{}, nil
	}
	var byVersion map[string]kept
	if err := json.Unmarshal([]byte(text), &byVersion); err != nil || byVersion == nil {
		return map[string]kept{}, err
	}
	return byVersion, nil
}

// writeKept fails if the values do not fit. To leave some out would lose them with the next write.
func writeKept(u *unstructured.Unstructured, byVersion map[string]kept) error {
	maps.DeleteFunc(byVersion, func(_ string, k kept) bool { return k.isEmpty() })
	key, annotations := Annotation(u.GroupVersionKind().Group), u.GetAnnotations()
	if len(byVersion) == 0 {
		if _, ok := annotations[key]; ok {
			unstructured.RemoveNestedField(u.Object, "metadata", "annotations", key)
			if len(annotations) == 1 {
				u.SetAnnotations(nil)
			}
		}
		return nil
	}
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = string(encode(byVersion))
	if err := apivalidation.ValidateAnnotationsSize(annotations); err != nil {
		return fmt.Errorf("what %s has no field for does not fit into an annotation: %w", u.GetAPIVersion(), err)
	}
	u.SetAnnotations(annotations)
	return nil
}
