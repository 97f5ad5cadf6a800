package tolerant

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/quantity"
)

// How many characters of a value, and of its decoder's error, a message quotes.
const (
	maxQuotedValue = 64
	maxQuotedCause = 256
)

var (
	jsonUnmarshalerType = reflect.TypeFor[json.Unmarshaler]()
	textUnmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()
	quantityType        = reflect.TypeFor[resource.Quantity]()

	errCostlyQuantity = errors.New("quantity is too long or its exponent too large to parse")
)

// Decode decodes u into a new T, as a typed client would. Where a field's
// decoder fails, panics or does not return, the error names that field.
// A partial copy gives its [Fault].
func Decode[T any](u *unstructured.Unstructured) (*T, error) {
	if err := FaultOf(u); err != nil {
		return nil, err
	}
	decoded, err := decodeValue(reflect.TypeFor[T](), u.Object)
	if err != nil {
		return nil, err
	}
	return decoded.Interface().(*T), nil
}

// decodeValue is decode for a value whose JSON text is not at hand.
func decodeValue(t reflect.Type, value any) (reflect.Value, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return reflect.Value{}, err
	}
	return decode(t, value, data)
}

// decode returns a pointer to a new t, filled from data. value is data as raw JSON values.
//
// It tries the custom decoders one by one first. That tells which field is at
// fault, and keeps costly quantities from the parser.
func decode(t reflect.Type, value any, data []byte) (reflect.Value, error) {
	if err := tryCustomDecoders(reflect.PointerTo(t), value, nil); err != nil {
		return reflect.Value{}, err
	}
	return guardedUnmarshal(t, data)
}

// tryCustomDecoders walks a raw JSON value beside its Go type, and returns the
// first failure of an UnmarshalJSON or UnmarshalText. Plain mismatches, such as a
// string for an int, are left to the JSON decoder, which names the field itself.
func tryCustomDecoders(t reflect.Type, value any, path *field.Path) error {
	isPointer := t.Kind() == reflect.Pointer
	if isPointer && value == nil {
		return nil
	}
	t = withoutPointers(t)
	// The JSON decoder looks for methods on pointers and on named types only.
	if (isPointer || t.Name() != "") && hasCustomDecoder(t) {
		return tryValue(t, value, path)
	}
	switch value := value.(type) {
	case []any:
		return tryItems(t, value, path)
	case map[string]any:
		return tryMembers(t, value, path)
	}
	return nil
}

func tryItems(t reflect.Type, items []any, path *field.Path) error {
	switch t.Kind() {
	case reflect.Slice:
	case reflect.Array:
		// The JSON decoder skips the items that do not fit.
		items = items[:min(len(items), t.Len())]
	default:
		return nil
	}
	for i, item := range items {
		if err := tryCustomDecoders(t.Elem(), item, path.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// tryMembers goes in key order, so that an object always gets the same error.
func tryMembers(t reflect.Type, members map[string]any, path *field.Path) error {
	isMap := t.Kind() == reflect.Map
	hasCustomKeys := isMap && reflect.PointerTo(t.Key()).Implements(textUnmarshalerType)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		member := memberType(t, key)
		if member == nil {
			continue
		}
		memberPath := path.Child(key)
		if isMap {
			memberPath = path.Key(key)
		}
		if hasCustomKeys {
			if err := tryValue(t.Key(), key, memberPath); err != nil {
				return err
			}
		}
		if err := tryCustomDecoders(member, members[key], memberPath); err != nil {
			return err
		}
	}
	return nil
}

// tryValue runs t's custom decoder on value.
func tryValue(t reflect.Type, value any, path *field.Path) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	text, isText := value.(string)
	if isText && holdsQuantity(t) && quantity.TooCostly(text) {
		err = errCostlyQuantity
	} else {
		_, err = guardedUnmarshal(t, data)
	}
	if err == nil || path == nil {
		return err
	}
	return fmt.Errorf("%s: cannot decode %.*s: %.*s", path, maxQuotedValue, data, maxQuotedCause, err.Error())
}

func hasCustomDecoder(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(jsonUnmarshalerType) || pointer.Implements(textUnmarshalerType)
}

// holdsQuantity reports whether t is a Quantity or a wrapper around one.
func holdsQuantity(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if withoutPointers(f.Type) == quantityType {
			return true
		}
	}
	return t.ConvertibleTo(quantityType)
}
