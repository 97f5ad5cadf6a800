// Package live sends the write of a case to a real apiserver.
package live

import (
	"context"
	"errors"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

// Client writes objects of one resource, one at a time.
type Client struct {
	resource   dynamic.ResourceInterface
	apiVersion string
	// created is the object to delete once the case is over.
	created *unstructured.Unstructured
}

// newClient returns a client for a resource, whose version overrides the apiVersion of manifests.
func newClient(config *rest.Config, resource schema.GroupVersionResource, namespaced bool) (*Client, error) {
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
func (c *Client) Send(ctx context.Context, w cases.Write) (cases.Reply, error) {
	if w.Old == nil {
		return c.store(ctx, w.Object, w.Status)
	}
	old, err := c.store(ctx, w.Old, w.Status)
	if err != nil {
		return old, err
	}
	if !old.Admitted() {
		return old, request.OldRefused(old)
	}
	return c.Replace(ctx, old.Stored, w.Object, w.Status)
}

func (c *Client) store(ctx context.Context, object cases.Object, status bool) (cases.Reply, error) {
	created, err := c.resource.Create(ctx, c.manifest(object), metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return reply(nil, err)
	}
	if c.created = created; !status {
		return reply(created, nil)
	}
	return c.Replace(ctx, created.Object, object, true)
}

// Replace writes object, or only its status, over the stored one.
func (c *Client) Replace(ctx context.Context, stored, object cases.Object, status bool) (cases.Reply, error) {
	next := c.manifest(object)
	next.SetResourceVersion((&unstructured.Unstructured{Object: stored}).GetResourceVersion())
	options := metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict}
	if status {
		return reply(c.resource.UpdateStatus(ctx, next, options))
	}
	return reply(c.resource.Update(ctx, next, options))
}

func (c *Client) manifest(object cases.Object) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: maps.Clone(object)}
	if metadata, ok := object["metadata"].(cases.Object); ok {
		u.Object["metadata"] = maps.Clone(metadata)
	}
	u.SetAPIVersion(c.apiVersion)
	u.SetNamespace("")
	return u
}

// Clean deletes what Send stored, so that the next case can use the name.
func (c *Client) Clean(ctx context.Context) error {
	created := c.created
	if c.created = nil; created == nil {
		return nil
	}
	if len(created.GetFinalizers()) > 0 {
		if _, err := c.resource.Patch(ctx, created.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return c.resource.Delete(ctx, created.GetName(), metav1.DeleteOptions{})
}

func reply(stored *unstructured.Unstructured, err error) (r cases.Reply, _ error) {
	if err == nil {
		return cases.Reply{Stored: stored.Object}, nil
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
		return r, err
	}
	return cases.Reply{Causes: refusal.FromStatus(status.ErrStatus)}, nil
}
