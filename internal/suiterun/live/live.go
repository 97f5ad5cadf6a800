// Package live sends the write of a case to a real apiserver.
package live

import (
	"context"
	"errors"
	"maps"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// Client writes objects of one resource, one at a time.
type Client struct {
	// CRD is the resource's, as it is installed.
	CRD *apiextv1.CustomResourceDefinition

	resource   dynamic.ResourceInterface
	apiVersion string
	// created is the object to delete once the case is over.
	created *unstructured.Unstructured
}

// NewClient returns a client for a resource, whose version overrides the apiVersion of manifests.
func NewClient(config *rest.Config, resource schema.GroupVersionResource, namespaced bool) (*Client, error) {
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Client{resource: client.Resource(resource), apiVersion: resource.GroupVersion().String()}
	if namespaced {
		c.resource = client.Resource(resource).Namespace(metav1.NamespaceDefault)
	}
	return c, nil
}

// Send makes a write. It fails if the server gives no verdict, or does not admit
// the old object. What it stores stays until Clean.
func (c *Client) Send(ctx context.Context, w request.Write) (request.Reply, error) {
	return w.SendTo(request.Server{
		Create: func(object request.Object) (request.Reply, error) { return c.create(ctx, object) },
		Replace: func(stored, object request.Object, status bool) (request.Reply, error) {
			return c.Replace(ctx, stored, object, status)
		},
	})
}

func (c *Client) create(ctx context.Context, object request.Object) (request.Reply, error) {
	options := metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}
	created, err := c.resource.Create(ctx, c.manifest(object), options)
	if err == nil {
		c.created = created
	}
	return reply(created, err)
}

// Get reads a stored object again, in the client's version.
func (c *Client) Get(ctx context.Context, stored request.Object) (request.Object, error) {
	u, err := c.resource.Get(ctx, (&unstructured.Unstructured{Object: stored}).GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return u.Object, nil
}

// Replace writes object, or only its status, over the stored one.
func (c *Client) Replace(ctx context.Context, stored, object request.Object, status bool) (request.Reply, error) {
	next := c.manifest(object)
	next.SetResourceVersion((&unstructured.Unstructured{Object: stored}).GetResourceVersion())
	options := metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict}
	if status {
		return reply(c.resource.UpdateStatus(ctx, next, options))
	}
	return reply(c.resource.Update(ctx, next, options))
}

// manifest returns a copy of object for the client's own version and namespace.
func (c *Client) manifest(object request.Object) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: maps.Clone(object)}
	if metadata, ok := object["metadata"].(request.Object); ok {
		u.Object["metadata"] = maps.Clone(metadata)
	}
	u.SetAPIVersion(c.apiVersion)
	u.SetNamespace("")
	return u
}

// Clean deletes what Send stored, so that the next case can use the name.
func (c *Client) Clean(ctx context.Context) error {
	created := c.created
	if created == nil {
		return nil
	}
	c.created = nil
	if len(created.GetFinalizers()) > 0 {
		patch := []byte(`{"metadata":{"finalizers":null}}`)
		_, err := c.resource.Patch(ctx, created.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return err
		}
	}
	return c.resource.Delete(ctx, created.GetName(), metav1.DeleteOptions{})
}

// reply tells a refusal, which is an answer, from an error that leaves the write without one.
func reply(stored *unstructured.Unstructured, err error) (request.Reply, error) {
	if err == nil {
		return request.Reply{Stored: stored.Object}, nil
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
		return request.Reply{}, err
	}
	return request.Reply{Causes: refusal.FromStatus(status.ErrStatus)}, nil
}
