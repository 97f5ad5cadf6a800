package crdfake

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// list falls back on the fake's indexes for a field that the server cannot select by. In a manager, the cache
// serves such a list.
func (r *router) list(ctx context.Context, c client.WithWatch, list client.ObjectList, opts []client.ListOption) error {
	err := c.List(ctx, list, opts...)
	options := new(client.ListOptions).ApplyOptions(opts)
	if c == r.fake || options.FieldSelector == nil || !apierrors.IsBadRequest(err) {
		return err
	}
	byOtherOptions := &client.ListOptions{Namespace: options.Namespace, LabelSelector: options.LabelSelector}
	if err := c.List(ctx, list, byOtherOptions); err != nil {
		return err
	}
	indexed, err := r.selectByIndex(ctx, list, options)
	if err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	isLeftOut := func(item runtime.Object) bool { return !indexed[keyOf(item)] }
	return meta.SetList(list, slices.DeleteFunc(items, isLeftOut))
}

// selectByIndex returns which items of a list the fake selects. It does not show its indexes, so it is lent
// a copy of the items for one List.
func (r *router) selectByIndex(
	ctx context.Context, list client.ObjectList, options *client.ListOptions,
) (selected map[client.ObjectKey]bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lent []client.Object
	defer func() {
		for _, object := range lent {
			err = errors.Join(err, r.removeFromFake(ctx, object))
		}
	}()
	err = meta.EachListItem(list, func(item runtime.Object) error {
		object := item.DeepCopyObject().(client.Object)
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		lent = append(lent, object)
		isBeingDeleted := object.GetDeletionTimestamp() != nil
		if err := r.fake.Create(ctx, object); err != nil || !isBeingDeleted {
			return err
		}
		// Create drops the timestamp, which an index may read. The object's finalizers keep it in the fake.
		return r.fake.Delete(ctx, object)
	})
	if err != nil {
		return nil, err
	}
	found := list.DeepCopyObject().(client.ObjectList)
	if err := r.fake.List(ctx, found, options); err != nil {
		return nil, err
	}
	selected = map[client.ObjectKey]bool{}
	err = meta.EachListItem(found, func(item runtime.Object) error {
		selected[keyOf(item)] = true
		return nil
	})
	return selected, err
}

func keyOf(item runtime.Object) client.ObjectKey {
	return client.ObjectKeyFromObject(item.(client.Object))
}
