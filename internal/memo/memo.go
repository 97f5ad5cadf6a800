// Package memo remembers the results of costly computations by key.
package memo

import "sync"

// Map computes a value once for each key. Callers that ask for a key while it is being computed wait for
// that result. The zero Map is ready to use, from any number of goroutines.
type Map[K comparable, V any] struct {
	entries sync.Map // K to func() V
}

// Get returns the value for key, which the first caller's compute provides.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	entry, found := m.entries.Load(key)
	if !found {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return entry.(func() V)()
}

// Fallible is a Map for computations that can fail. It remembers errors too.
type Fallible[K comparable, V any] struct {
	results Map[K, result[V]]
}

type result[V any] struct {
	value V
	err   error
}

// Get returns the value or the error for key, which the first caller's compute provides.
func (f *Fallible[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	r := f.results.Get(key, func() result[V] {
		value, err := compute()
		return result[V]{value, err}
	})
	return r.value, r.err
}
