package conversion

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Annotation returns the key under which an object holds what its version has no field for.
//
// Each kind has its own, since controllers copy annotations from an owner to the objects that they make for it.
//
// The value is stored data, and the number in the key is that of its format. So a release that is rolled back
// passes a later format on untouched, like any other annotation.
func Annotation(kind schema.GroupKind) string {
	return strings.ToLower(kind.Kind) + "." + kind.Group + "/kept-fields-1"
}

// record is the annotation's value.
type record struct {
	Versions map[string]kept `json:"versions"`
	// Receipts is set if each field has one.
	Receipts bool `json:"receipts,omitempty"`
}

// kept is what an object, or an element of a list or a map, had in a version that it has left. Its keys are paths
// in that version.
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
	key, annotations := Annotation(u.GroupVersionKind().GroupKind()), u.GetAnnotations()
	text, ok := annotations[key]
	if !ok {
		return map[string]kept{}, nil
	}
	var r record
	if err := json.Unmarshal([]byte(text), &r); err != nil || r.Versions == nil {
		return map[string]kept{}, err
	}
	if r.Receipts {
		sift(r.Versions, func(receipt string) bool {
			_, ok := annotations[key+"."+receipt]
			return ok
		})
	}
	return r.Versions, nil
}

// writeKept fails if the values do not fit. To leave some out would lose them with the next write.
func writeKept(u *unstructured.Unstructured, byVersion map[string]kept) error {
	maps.DeleteFunc(byVersion, func(_ string, k kept) bool { return k.isEmpty() })
	key, before := Annotation(u.GroupVersionKind().GroupKind()), u.GetAnnotations()
	annotations := map[string]string{}
	for name, value := range before {
		if name != key && !strings.HasPrefix(name, key+".") {
			annotations[name] = value
		}
	}
	if len(byVersion) > 0 {
		all := receipts(byVersion)
		if len(all) > maxReceipts {
			all = nil
		}
		for _, receipt := range all {
			annotations[key+"."+receipt] = ""
		}
		annotations[key] = string(encode(record{byVersion, len(all) > 0}))
	}
	switch err := apivalidation.ValidateAnnotationsSize(annotations); {
	case maps.Equal(annotations, before):
	case err != nil:
		return fmt.Errorf("what %s has no field for does not fit into an annotation: %w", u.GetAPIVersion(), err)
	case len(annotations) == 0:
		u.SetAnnotations(nil)
	default:
		u.SetAnnotations(annotations)
	}
	return nil
}
