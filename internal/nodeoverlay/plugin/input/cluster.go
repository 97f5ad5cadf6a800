package input

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

// List reads a resource in pages and as raw JSON, so that an object which Go cannot decode fails nothing.
func List(ctx context.Context, cluster dynamic.Interface, resource schema.GroupVersionResource) ([]manifest.Object, error) {
	var objects []manifest.Object
	err := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
		return cluster.Resource(resource).List(ctx, opts)
	}).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		objects = append(objects, manifest.Object{Content: item.(*unstructured.Unstructured).Object})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
	}
	return objects, nil
}

func (in *Input) readCluster(ctx context.Context, cluster dynamic.Interface) error {
	read := func(k *kind, into Objects) error {
		objects, err := List(ctx, cluster, k.GroupVersion().WithResource(k.plural))
		if apierrors.IsNotFound(err) {
			in.Warnings = append(in.Warnings, fmt.Sprintf("the cluster does not serve %s %s", k.GroupVersion(), k.Kind))
			return nil
		}
		for _, o := range objects {
			into[o.Name()] = o.Content
		}
		return err
	}
	if err := read(overlayKind, in.Proposed.Overlays); err != nil {
		return err
	}
	return read(poolKind, in.Proposed.Pools)
}
