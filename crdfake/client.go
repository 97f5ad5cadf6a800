package crdfake

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/crdsmith/crdsmith/internal/apiserver/inprocess"
)

// Client wraps controller-runtime's fake client. The CRDs are those in and below some folders: the FS of a
// generated embed package, or an os.DirFS.
//
// The fake's indexes keep working. WithStatusSubresource is not needed, since the CRDs say which kinds have one.
// To intercept calls, pass the result to interceptor.NewClient.
func Client(t T, fake client.WithWatch, crds ...fs.FS) client.WithWatch {
	t.Helper()
	if _, intercepted := fake.(interface{ Unwrap() client.WithWatch }); intercepted {
		t.Fatalf("crdfake: interceptors inside the fake would not see custom resources; " +
			"in place of WithInterceptorFuncs, pass the result of crdfake.Client to interceptor.NewClient, " +
			"and give all folders of CRDs in one call")
	}
	server := newServer(t, crds, fake.Scheme().New)
	config := server.Config()
	// The default handler needs controller-runtime's logger, which few tests set.
	config.WarningHandler = rest.WarningLogger{}
	served, err := client.NewWithWatch(config, client.Options{Scheme: fake.Scheme(), Mapper: server.Mapper})
	if err != nil {
		t.Fatalf("crdfake: %v", err)
	}
	r := &router{fake: fake, served: served, server: server}
	mapper := meta.FirstHitRESTMapper{MultiRESTMapper: meta.MultiRESTMapper{server.Mapper, fake.RESTMapper()}}
	return interceptor.NewClient(withMapper{fake, mapper}, r.funcs())
}

// withMapper is a fake that knows the scope of each custom kind, which client.NewNamespacedClient asks for.
type withMapper struct {
	client.WithWatch
	mapper meta.RESTMapper
}

func (c withMapper) RESTMapper() meta.RESTMapper { return c.mapper }

func (c withMapper) IsObjectNamespaced(object runtime.Object) (bool, error) {
	return apiutil.IsObjectNamespaced(object, c.Scheme(), c.mapper)
}

// Unwrap lets fake.AddIndex find the fake.
func (c withMapper) Unwrap() client.WithWatch { return c.WithWatch }

// router sends each call to the fake or to the server, by its kind.
type router struct {
	fake, served client.WithWatch
	server       *inprocess.Server
	// mu guards the custom resources in the fake.
	mu sync.Mutex
}

// route makes a call on the client that holds the kind of an object or a list.
func (r *router) route(ctx context.Context, object runtime.Object, call func(client.WithWatch) error) error {
	kind, err := r.fake.GroupVersionKindFor(object)
	if meta.IsListType(object) {
		kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	}
	if err != nil || len(r.server.Versions(kind.GroupKind())) == 0 {
		return call(r.fake)
	}
	if err := r.takeOver(ctx, kind); err != nil {
		return fmt.Errorf("crdfake: taking over the fake's objects: %w", err)
	}
	return call(r.served)
}

// routeApply is route for an apply configuration, which has its kind only in its JSON.
func (r *router) routeApply(
	ctx context.Context, c runtime.ApplyConfiguration, call func(client.WithWatch) error,
) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	var object metav1.PartialObjectMetadata
	if err := json.Unmarshal(data, &object.TypeMeta); err != nil {
		return err
	}
	return r.route(ctx, &object, call)
}

// takeOver moves the objects of a kind from the fake to the server.
func (r *router) takeOver(ctx context.Context, asked schema.GroupVersionKind) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, kind := range r.server.Versions(asked.GroupKind()) {
		// Listing a version that the scheme lacks would add it there, and tests share their scheme.
		if kind != asked && !r.fake.Scheme().Recognizes(kind) {
			continue
		}
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := r.fake.List(ctx, list); err != nil {
			return err
		}
		for _, object := range list.Items {
			if err := r.server.Seed(&object); err != nil {
				return err
			}
			if err := r.removeFromFake(ctx, &object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *router) removeFromFake(ctx context.Context, object client.Object) error {
	var err error
	if len(object.GetFinalizers()) > 0 {
		noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		err = r.fake.Patch(ctx, object, noFinalizers)
	}
	if err == nil {
		err = r.fake.Delete(ctx, object)
	}
	return client.IgnoreNotFound(err)
}
