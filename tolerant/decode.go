package tolerant

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Decode decodes u into a new T, as a typed client would. Where a field's
// decoder fails, panics or does not return, the error names that field.
func Decode[T any](u *unstructured.Unstructured) (*T, error) {
	out := new(T)
	if err := decodeInto(u.Object, out); err != nil {
		return nil, err
	}
	return out, nil
}

func decodeInto(object map[string]any, into any) error {
	if err := vet(reflect.TypeOf(into), object, nil); err != nil {
		return err
	}
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, into)
}

var unmarshalerType = reflect.TypeFor[json.Unmarshaler]()

// vet walks a raw JSON value beside its Go type and tries each custom decoder
// under guard. Plain mismatches are left to the JSON decoder, which is safe on
// them and names the field itself.
func vet(t reflect.Type, value any, path *field.Path) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if value == nil {
		return nil
	}
	if reflect.PointerTo(t).Implements(unmarshalerType) {
		return vetLeaf(t, value, path)
	}
	switch value := value.(type) {
	case []any:
		if t.Kind() != reflect.Slice && t.Kind() != reflect.Array {
			return nil
		}
		for i, item := range value {
			if err := vet(t.Elem(), item, path.Index(i)); err != nil {
				return err
			}
		}
	case map[string]any:
		return vetMembers(t, value, path)
	}
	return nil
}

// vetMembers goes in key order, so that an object always gets the same error.
func vetMembers(t reflect.Type, members map[string]any, path *field.Path) error {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		var err error
		switch t.Kind() {
		case reflect.Map:
			err = vet(t.Elem(), members[key], path.Key(key))
		case reflect.Struct:
			if member, ok := jsonFields(t)[key]; ok {
				err = vet(member, members[key], path.Child(key))
			}
		default:
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var fieldCache sync.Map // reflect.Type -> map[string]reflect.Type

// jsonFields maps a struct's JSON names to their types, inlined structs included.
func jsonFields(t reflect.Type) map[string]reflect.Type {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	fields, own := map[string]reflect.Type{}, map[string]reflect.Type{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			maps.Copy(fields, jsonFields(inner))
		case name == "-" || !f.IsExported():
		case name == "":
			own[f.Name] = f.Type
		default:
			own[name] = f.Type
		}
	}
	maps.Copy(fields, own)
	fieldCache.Store(t, fields)
	return fields
}
