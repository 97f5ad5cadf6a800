package tolerant

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// partialCopy returns the JSON of object, marked, and without the values that its
// Go type t cannot decode. If t refuses even that, the error is the fault itself.
func partialCopy(t reflect.Type, object map[string]any, fault Fault) ([]byte, error) {
	partial := &unstructured.Unstructured{Object: decodableMembers(t, object)}
	// A custom decoder of the whole kind may refuse each member when it stands alone.
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		if value, ok := object[key]; ok {
			partial.Object[key] = value
		}
	}
	if err := setMark(partial, fault); err != nil {
		return nil, err
	}
	if !decodes(t, partial.Object) {
		return nil, fault
	}
	return json.Marshal(partial.Object)
}

func decodes(t reflect.Type, value any) bool {
	_, err := decodeValue(t, value)
	return err == nil
}

// decodableMembers returns what t can decode of a JSON object.
//
// Each member is tried alone, on the real decoder. One that fails is pruned in the
// same way and tried again, and is left out if it still fails. So of
// {"status": {"id": "i-1", "seen": "yesterday"}}, only "seen" is lost.
func decodableMembers(t reflect.Type, members map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range members {
		fits := func(v any) bool { return decodes(t, map[string]any{key: v}) }
		if part, ok := decodablePart(memberType(t, key), value, fits); ok {
			kept[key] = part
		}
	}
	return kept
}

// decodableItems is decodableMembers for a JSON list and a slice type.
func decodableItems(t reflect.Type, items []any) []any {
	kept := []any{}
	fits := func(v any) bool { return decodes(t, []any{v}) }
	for _, item := range items {
		if part, ok := decodablePart(t.Elem(), item, fits); ok {
			kept = append(kept, part)
		}
	}
	return kept
}

// decodablePart returns as much of value as fits, or false if nothing does. t is its Go type, or nil if unknown.
func decodablePart(t reflect.Type, value any, fits func(any) bool) (any, bool) {
	if fits(value) {
		return value, true
	}
	if t == nil {
		return nil, false
	}
	t = withoutPointers(t)
	var part any
	switch value := value.(type) {
	case map[string]any:
		part = decodableMembers(t, value)
	case []any:
		if t.Kind() != reflect.Slice {
			return nil, false
		}
		part = decodableItems(t, value)
	default:
		return nil, false
	}
	return part, fits(part)
}
