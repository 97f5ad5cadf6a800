package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/tolerant"
)

type adapted[E any] struct {
	overlay overlay.Overlay
	effects E
}

// decoded is one stored object, as the engine sees it.
type decoded[T any] struct {
	object *unstructured.Unstructured
	value  T
	// fault is why the Go type cannot decode the object.
	fault error
	// readable is the object, without its status if the fault lies there. If it
	// is nil, value is unset.
	readable *unstructured.Unstructured
}

// decoder lists one kind, and decodes each version of an object once.
type decoder[T any] struct {
	kind    schema.GroupVersionKind
	convert func(*unstructured.Unstructured) (T, error)
	known   map[string]*decoded[T]
	// absent is set if the cluster does not serve the kind.
	absent bool
	// readsLabels is set if convert looks at metadata.labels.
	readsLabels bool
}

func newDecoder[O, T any](kind schema.GroupVersionKind, adapt func(*O) T) *decoder[T] {
	return &decoder[T]{kind: kind, convert: func(u *unstructured.Unstructured) (value T, err error) {
		// adapt runs the API's own parsers on whatever a looser CRD let in.
		defer recoverInto(&err)
		object, err := tolerant.Decode[O](u)
		if err != nil {
			return value, err
		}
		return adapt(object), nil
	}}
}

// list returns the stored objects in order of name.
func (d *decoder[T]) list(ctx context.Context, reader client.Reader) ([]*decoded[T], error) {
	if d.absent {
		return nil, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(d.kind.GroupVersion().WithKind(d.kind.Kind + "List"))
	if err := reader.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing each %s: %w", d.kind.Kind, err)
	}
	known := make(map[string]*decoded[T], len(list.Items))
	for _, u := range list.Items {
		entry := d.known[u.GetName()]
		sameObject := entry != nil && entry.object.GetUID() == u.GetUID()
		if !sameObject || entry.object.GetResourceVersion() != u.GetResourceVersion() {
			entry = d.decode(&u)
		}
		known[u.GetName()] = entry
	}
	d.known = known
	return slices.SortedFunc(maps.Values(known), func(a, b *decoded[T]) int {
		return strings.Compare(a.object.GetName(), b.object.GetName())
	}), nil
}

func (d *decoder[T]) decode(u *unstructured.Unstructured) *decoded[T] {
	entry := &decoded[T]{object: u, readable: u}
	entry.value, entry.fault = d.convert(u)
	if entry.fault == nil {
		return entry
	}
	// A bad status is no reason to ignore a good spec.
	entry.readable = &unstructured.Unstructured{Object: maps.Clone(u.Object)}
	delete(entry.readable.Object, "status")
	var err error
	if entry.value, err = d.convert(entry.readable); err != nil {
		entry.fault = err
		entry.readable = nil
	}
	return entry
}

// edited passes the updates that can change an evaluation, and so not a healthy status write.
func (d *decoder[T]) edited() predicate.Predicate {
	decodes := func(o client.Object) bool {
		_, err := d.convert(o.(*unstructured.Unstructured))
		return err == nil
	}
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		old, now := e.ObjectOld, e.ObjectNew
		// A relist shows an object that was deleted and made again as an update.
		return old.GetUID() != now.GetUID() || old.GetGeneration() != now.GetGeneration() ||
			d.readsLabels && !maps.Equal(old.GetLabels(), now.GetLabels()) ||
			decodes(old) != decodes(now)
	}}
}

func recoverInto(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic: %v", r)
	}
}

func newObject(kind schema.GroupVersionKind) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	return u
}
