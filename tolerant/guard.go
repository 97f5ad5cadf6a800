package tolerant

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/internal/patience"
)

// decodeLimit is how long a decoder may run. It is far above any honest
// decoding time, because a false alarm would blame a good object.
var decodeLimit = 3 * time.Second

var (
	errStuck  = errors.New("its decoder does not return")
	errExited = errors.New("its decoder ends its goroutine")
)

// An attempt is one run of the JSON decoder.
type attempt struct {
	target reflect.Type
	data   string
}

// stuckAttempts holds the attempts that passed decodeLimit and are still running. Go
// cannot end them, so each is started once, however often its object is listed.
var stuckAttempts sync.Map

// guardedUnmarshal returns a pointer to a new t, filled from data. A panic or a hang becomes an error.
func guardedUnmarshal(t reflect.Type, data []byte) (reflect.Value, error) {
	key := attempt{target: t, data: string(data)}
	if _, stuck := stuckAttempts.Load(key); stuck {
		return reflect.Value{}, errStuck
	}
	decoded := reflect.New(t)
	done := make(chan error, 1)
	go func() {
		err := errExited
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("its decoder panics: %v", r)
			}
			done <- err
		}()
		// The decoder gets a copy of data, since it may outlive this call.
		err = utiljson.Unmarshal([]byte(key.data), decoded.Interface())
	}()

	err, returned := patience.Wait(context.Background(), decodeLimit, done)
	if returned {
		return decoded, err
	}
	stuckAttempts.Store(key, struct{}{})
	go func() {
		<-done
		stuckAttempts.Delete(key)
	}()
	return reflect.Value{}, errStuck
}
