package tolerant

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxQuantityLength = 1024
	maxQuotedValue    = 64
	maxQuotedCause    = 256
)

// patience is how long one value's decoder may run. It is far above any honest
// decoding time, because a false alarm would hide a good object.
var patience = 3 * time.Second

var (
	quantityType = reflect.TypeFor[resource.Quantity]()
	hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9][0-9]{4}`)

	errHugeQuantity = errors.New("quantity is too long or its exponent too large to parse")
	errStuck        = errors.New("its decoder does not return")
)

func vetLeaf(t reflect.Type, value any, path *field.Path) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	// ParseQuantity computes 10^exponent in full. Nothing can stop it once it
	// has started, so such values must never reach it.
	_, isText := value.(string)
	if isText && holdsQuantity(t) && (len(data) > maxQuantityLength || hugeExponent.Match(data)) {
		err = errHugeQuantity
	} else {
		err = tryDecoder(t, data)
	}
	if err == nil || path == nil {
		return err
	}
	return fmt.Errorf("%s: cannot decode %.*s: %.*s", path, maxQuotedValue, data, maxQuotedCause, err.Error())
}

// holdsQuantity reports whether t is a Quantity or a wrapper around one.
func holdsQuantity(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if f.Type == quantityType || f.Type == reflect.PointerTo(quantityType) {
			return true
		}
	}
	return t.ConvertibleTo(quantityType)
}

type attempt struct {
	decoder reflect.Type
	data    string
}

// stuck holds the attempts that ran out of patience and are still running. Go
// cannot end them, so each is started once, however often its object is listed.
var stuck sync.Map

// tryDecoder runs t's UnmarshalJSON on data, surviving a panic or a hang.
func tryDecoder(t reflect.Type, data []byte) error {
	key := attempt{t, string(data)}
	if _, ok := stuck.Load(key); ok {
		return errStuck
	}
	done := make(chan error, 1)
	go func() {
		defer func() {
			if r := recover(); r != nil {
				done <- fmt.Errorf("its decoder panics: %v", r)
			}
		}()
		done <- reflect.New(t).Interface().(json.Unmarshaler).UnmarshalJSON([]byte(key.data))
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		stuck.Store(key, struct{}{})
		go func() {
			<-done
			stuck.Delete(key)
		}()
		return errStuck
	}
}
