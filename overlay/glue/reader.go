package glue

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

const maxCauses = 5

// Reader builds the engine's view of one object. It collects what the schema
// should have refused, since a looser one may have been installed.
type Reader struct {
	overlay.Overlay
	causes []string
}

// Done returns the overlay, with Err set if any field could not be used.
func (r *Reader) Done() overlay.Overlay {
	if len(r.causes) > 0 {
		r.Err = errors.New(text.AbridgeWith(r.causes, maxCauses, "; "))
	}
	return r.Overlay
}

// SetWeight sets a weight that must lie between lo and hi. Zero stands for none.
func (r *Reader) SetWeight(path string, weight, lo, hi int64) {
	if weight != 0 && (weight < lo || weight > hi) {
		r.refuse(path, fmt.Errorf("%d is not between %d and %d", weight, lo, hi))
	}
	r.Weight = weight
}

func (r *Reader) refuse(path string, err error) {
	r.causes = append(r.causes, fmt.Sprintf("%.128s: %.256s", path, err.Error()))
}

// Field reads one field of a group into a slot, and into value. A nil field is unset.
func Field[T, V any](r *Reader, slot overlay.Slot, path string, field *T, parse func(T) (V, error), value *V) {
	if field == nil {
		return
	}
	if i := slices.IndexFunc(r.Settings, func(s overlay.Setting) bool { return s.Slot == slot }); i >= 0 {
		r.refuse(path, fmt.Errorf("cannot be set together with %s", r.Settings[i].Field))
		return
	}
	parsed, err := parse(*field)
	if err != nil {
		r.refuse(path, err)
		return
	}
	*value = parsed
	r.Settings = append(r.Settings, setting(slot, path, field, parsed))
}

// Map reads a map field, with a slot for each key.
func Map[M ~map[K]T, K ~string, T, V any](
	r *Reader, slot overlay.Slot, path string, field M, parse func(K, T) (V, error),
) map[K]V {
	values := make(map[K]V, len(field))
	for _, key := range slices.Sorted(maps.Keys(field)) {
		parsed, err := parse(key, field[key])
		if key == "" {
			err = errors.New("a key must not be empty")
		}
		if err != nil {
			r.refuse(fmt.Sprintf("%s[%s]", path, key), err)
			continue
		}
		slot.Key = string(key)
		values[key] = parsed
		r.Settings = append(r.Settings, setting(slot, path, new(field[key]), parsed))
	}
	return values
}

// Keep is the parser of a field that names none.
func Keep[T any](value T) (T, error) { return value, nil }

// KeepEntry is the parser of a map field that names none.
func KeepEntry[K ~string, T any](_ K, value T) (T, error) { return value, nil }

// Check makes a parser of a function that only checks.
func Check[T any](check func(T) error) func(T) (T, error) {
	return func(value T) (T, error) { return value, check(value) }
}

// CheckEntry is [Check] for a map field.
func CheckEntry[K ~string, T any](check func(K, T) error) func(K, T) (T, error) {
	return func(key K, value T) (T, error) { return value, check(key, value) }
}

// NonZero returns nil for the zero value, which is how a field without a pointer is left unset.
func NonZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Requirement converts one entry of a selector.
func Requirement[K, O, V ~string](key K, operator O, values []V) overlay.Requirement {
	r := overlay.Requirement{Key: string(key), Operator: overlay.Operator(operator)}
	for _, v := range values {
		r.Values = append(r.Values, string(v))
	}
	return r
}

// Labels converts a pool's labels.
func Labels[M ~map[K]V, K, V ~string](m M) map[string]string {
	labels := make(map[string]string, len(m))
	for key, value := range m {
		labels[string(key)] = string(value)
	}
	return labels
}

func setting[T, V any](slot overlay.Slot, path string, field *T, parsed V) overlay.Setting {
	return overlay.Setting{
		Slot:      slot,
		Field:     path[strings.LastIndex(path, ".")+1:],
		Text:      spelling(field),
		Canonical: canonical(&parsed),
	}
}

// spelling returns a value as a manifest has it.
func spelling[T any](value *T) string {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(*value)
	}
	var unquoted string
	if json.Unmarshal(data, &unquoted) == nil {
		return unquoted
	}
	return string(data)
}

// canonical returns one string for all values that mean the same.
func canonical[V any](value *V) string {
	switch v := any(value).(type) {
	case *resource.Quantity:
		// String would tell 1Ki from 1024.
		amount, _ := new(big.Rat).SetString(new(v.DeepCopy()).AsDec().String())
		return amount.RatString()
	case fmt.Stringer:
		return v.String()
	default:
		return spelling(value)
	}
}
