package input

import (
	"context"
	"fmt"
	"maps"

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
func List(
	ctx context.Context, cluster dynamic.Interface, resource schema.GroupVersionResource,
) ([]manifest.Object, error) {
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

// PriceOverlays returns the names of the cluster's overlays that set or adjust a price.
func PriceOverlays(ctx context.Context, cluster dynamic.Interface) ([]string, error) {
	objects, err := List(ctx, cluster, overlayKind.resource())
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	var names []string
	for _, o := range objects {
		spec, _ := o.Content["spec"].(map[string]any)
		if spec["price"] != nil || spec["priceAdjustment"] != nil {
			names = append(names, o.Name())
		}
	}
	return names, err
}

func (k *kind) resource() schema.GroupVersionResource { return k.GroupVersion().WithResource(k.plural) }

func (in *Input) readCluster(ctx context.Context, cluster dynamic.Interface) error {
	read := func(k *kind, into Objects) error {
		objects, err := List(ctx, cluster, k.resource())
		if apierrors.IsNotFound(err) {
			in.Warnings = append(in.Warnings, fmt.Sprintf("the cluster does not serve %s %s", k.GroupVersion(), k.Kind))
			return nil
		}
		maps.Copy(into, byName(objects))
		return err
	}
	if err := read(overlayKind, in.Proposed.Overlays); err != nil {
		return err
	}
	return read(poolKind, in.Proposed.Pools)
}
