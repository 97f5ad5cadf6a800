package scan

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// pageSize is how many objects are asked for, and held, at a time.
const pageSize = 500

// cluster makes all the requests of a scan.
type cluster struct {
	client    dynamic.Interface
	discovery rest.Interface
	// namespace, if set, limits the lists of namespaced kinds.
	namespace string
}

func (c cluster) objects(kind *model.Kind, version string) dynamic.ResourceInterface {
	all := c.client.Resource(schema.GroupVersionResource{Group: kind.Group, Version: version, Resource: kind.Plural})
	if kind.Namespaced {
		return all.Namespace(c.namespace)
	}
	return all
}

// pages lists the objects of a kind in some version, as raw JSON. An error is the last thing that it yields.
func (c cluster) pages(
	ctx context.Context, kind *model.Kind, version string,
) iter.Seq2[[]unstructured.Unstructured, error] {
	return func(yield func([]unstructured.Unstructured, error) bool) {
		opts := metav1.ListOptions{Limit: pageSize}
		for {
			list, err := c.objects(kind, version).List(ctx, opts)
			if token := renewedToken(err); token != "" && token != opts.Continue {
				opts.Continue = token
				continue
			}
			if err != nil {
				yield(nil, err)
				return
			}
			opts.Continue = list.GetContinue()
			if !yield(list.Items, nil) || opts.Continue == "" {
				return
			}
		}
	}
}

// renewedToken returns the token that the server offers when a slow scan has outlived its snapshot, or "".
// That token goes on from the same object.
func renewedToken(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsResourceExpired(err) {
		return ""
	}
	return status.Status().Continue
}

// installed returns the cluster's CRD of that name. That is nil if there is none, or if the user may not read it:
// a scan needs only to list. Any other failure is an error, since a guess at the storage version and the password
// fields must not depend on a server's bad moment.
func (c cluster) installed(ctx context.Context, name string) (*apiextv1.CustomResourceDefinition, error) {
	crds := apiextv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	u, err := c.client.Resource(crds).Get(ctx, name, metav1.GetOptions{})
	var crd *apiextv1.CustomResourceDefinition
	if err == nil && u.GetName() == name {
		crd = &apiextv1.CustomResourceDefinition{}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, crd)
	}
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
	}
	return crd, nil
}

// findNamespace returns an error if the namespace cannot be read. A list in a misspelt one is merely empty.
func (c cluster) findNamespace(ctx context.Context) error {
	namespaces := schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	_, err := c.client.Resource(namespaces).Get(ctx, c.namespace, metav1.GetOptions{})
	return err
}

// isOutOfReach reports whether a request failed in a way that every other one would.
func isOutOfReach(err error) bool {
	network, ok := errors.AsType[*net.OpError](err)
	return ok && network.Op == "dial" || apierrors.IsUnauthorized(err)
}
