package crdfake

import (
	"context"
	"fmt"
	"io/fs"
	"reflect"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/testing"

	"github.com/crdsmith/crdsmith/internal/apiserver/inprocess"
)

// Clientset wraps a generated fake clientset in place, and returns it. The CRDs are those in and below
// some folders: the FS of a generated embed package, or an os.DirFS.
//
// The clientset still records its actions, and a reactor that is prepended afterwards still comes first.
// Read objects back through the clientset, since its tracker no longer holds them.
func Clientset[Fake testing.FakeClient](t T, fake Fake, crds ...fs.FS) Fake {
	t.Helper()
	r := &reactor{tracker: fake.Tracker()}
	server := newServer(t, crds, r.newObject)
	served, err := dynamic.NewForConfig(server.Config())
	if err != nil {
		t.Fatalf("crdfake: %v", err)
	}
	r.server, r.served = server, served
	fake.PrependReactor("*", "*", r.react)
	fake.PrependWatchReactor("*", r.watch)
	return fake
}

// reactor answers a clientset's actions from the server. The clientset calls it for one action at a time.
type reactor struct {
	tracker testing.ObjectTracker
	served  dynamic.Interface
	server  *inprocess.Server
}

// resource is what an action is about.
type resource struct {
	client dynamic.ResourceInterface
	kind   schema.GroupVersionKind
	// The clientset wants its own Go types back.
	listType, objectType reflect.Type
}

// resourceOf returns nil for a kind that is not the server's. It moves the kind's objects out of the tracker.
func (r *reactor) resourceOf(action testing.Action) (*resource, error) {
	kind, err := r.server.Mapper.KindFor(action.GetResource())
	if err != nil || kind.Group != action.GetResource().Group {
		return nil, nil
	}
	if err := r.takeOver(action.GetResource().Resource, kind.GroupKind()); err != nil {
		return nil, fmt.Errorf("crdfake: taking over the fake's objects: %w", err)
	}
	list, err := r.tracker.List(action.GetResource(), kind, metav1.NamespaceAll)
	if err != nil {
		return nil, err
	}
	objectType, err := itemType(list)
	if err != nil {
		return nil, err
	}
	return &resource{
		client: r.served.Resource(action.GetResource()).Namespace(action.GetNamespace()), kind: kind,
		listType: reflect.TypeOf(list).Elem(), objectType: objectType,
	}, nil
}

// newObject finds a Go type by way of a list, since a clientset does not show its scheme.
func (r *reactor) newObject(kind schema.GroupVersionKind) (runtime.Object, error) {
	guessed, _ := meta.UnsafeGuessKindToResource(kind)
	list, err := r.tracker.List(guessed, kind, metav1.NamespaceAll)
	if err != nil {
		return nil, err
	}
	objectType, err := itemType(list)
	if err != nil {
		return nil, err
	}
	return reflect.New(objectType).Interface().(runtime.Object), nil
}

func itemType(list runtime.Object) (reflect.Type, error) {
	items, err := meta.GetItemsPtr(list)
	if err != nil {
		return nil, err
	}
	item := reflect.TypeOf(items).Elem().Elem()
	if item.Kind() == reflect.Pointer {
		return item.Elem(), nil
	}
	return item, nil
}

// takeOver moves the objects of a kind, in any version, from the tracker to the server.
func (r *reactor) takeOver(plural string, groupKind schema.GroupKind) error {
	for _, kind := range r.server.Versions(groupKind) {
		// The tracker files the objects that it starts with under a plural that it guesses.
		guessed, _ := meta.UnsafeGuessKindToResource(kind)
		for _, filedAs := range []schema.GroupVersionResource{guessed, kind.GroupVersion().WithResource(plural)} {
			if err := r.move(filedAs, kind); err != nil && !runtime.IsNotRegisteredError(err) {
				return err
			}
		}
	}
	return nil
}

func (r *reactor) move(filedAs schema.GroupVersionResource, kind schema.GroupVersionKind) error {
	list, err := r.tracker.List(filedAs, kind, metav1.NamespaceAll)
	if err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		object, err := asSent(item, kind)
		if err != nil {
			return err
		}
		if err := r.server.Seed(object); err != nil {
			return err
		}
		return r.tracker.Delete(filedAs, object.GetNamespace(), object.GetName())
	})
}

func (r *reactor) react(action testing.Action) (handled bool, _ runtime.Object, _ error) {
	target, err := r.resourceOf(action)
	if target == nil {
		return err != nil, nil, err
	}
	reply, err := target.send(context.Background(), action)
	if err != nil || reply == nil {
		return true, nil, err
	}
	typed, err := target.typed(reply)
	return true, typed, err
}

// send makes the request that an action stands for. A deletion has no reply.
func (r *resource) send(ctx context.Context, action testing.Action) (runtime.Object, error) {
	var subresources []string
	kind := r.kind
	if name := action.GetSubresource(); name != "" {
		subresources = []string{name}
	}
	if action.GetSubresource() == "scale" {
		kind = scaleKind
	}
	switch a := action.(type) {
	case testing.GetActionImpl:
		return r.client.Get(ctx, a.Name, a.GetOptions, subresources...)
	case testing.ListActionImpl:
		return r.client.List(ctx, a.ListOptions)
	case testing.CreateActionImpl:
		object, err := asSent(a.Object, kind)
		if err != nil {
			return nil, err
		}
		return r.client.Create(ctx, object, a.CreateOptions, subresources...)
	case testing.UpdateActionImpl:
		object, err := asSent(a.Object, kind)
		if err != nil {
			return nil, err
		}
		return r.client.Update(ctx, object, a.UpdateOptions, subresources...)
	case testing.PatchActionImpl:
		return r.client.Patch(ctx, a.Name, a.PatchType, a.Patch, a.PatchOptions, subresources...)
	case testing.DeleteActionImpl:
		return nil, r.client.Delete(ctx, a.Name, a.DeleteOptions, subresources...)
	case testing.DeleteCollectionActionImpl:
		return nil, r.client.DeleteCollection(ctx, a.DeleteOptions, a.ListOptions)
	}
	return nil, apierrors.NewMethodNotSupported(action.GetResource().GroupResource(), action.GetVerb())
}

var scaleKind = autoscalingv1.SchemeGroupVersion.WithKind("Scale")

// typed decodes a reply as a real clientset does, which leaves apiVersion and kind empty.
func (r *resource) typed(reply runtime.Object) (runtime.Object, error) {
	goType := r.objectType
	if goType == reflect.TypeFor[unstructured.Unstructured]() {
		return reply, nil // to client-go's dynamic fake
	}
	if _, isList := reply.(*unstructured.UnstructuredList); isList {
		goType = r.listType
	} else if reply.GetObjectKind().GroupVersionKind() == scaleKind {
		goType = reflect.TypeFor[autoscalingv1.Scale]()
	}
	data, err := json.Marshal(reply)
	if err != nil {
		return nil, err
	}
	object := reflect.New(goType).Interface().(runtime.Object)
	if err := json.Unmarshal(data, object); err != nil {
		return nil, err
	}
	object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return object, nil
}

func (r *reactor) watch(action testing.Action) (handled bool, _ watch.Interface, _ error) {
	target, err := r.resourceOf(action)
	if target == nil {
		return err != nil, nil, err
	}
	untyped, err := target.client.Watch(context.Background(), action.(testing.WatchActionImpl).ListOptions)
	if err != nil {
		return true, nil, err
	}
	// watch.Filter would leave its goroutine behind if the watch were stopped with an event unread.
	events := make(chan watch.Event)
	typed := watch.NewProxyWatcher(events)
	go func() {
		<-typed.StopChan()
		untyped.Stop()
	}()
	go func() {
		defer close(events)
		defer typed.Stop()
		for event := range untyped.ResultChan() {
			select {
			case events <- target.typedEvent(event):
			case <-typed.StopChan():
				return
			}
		}
	}()
	return true, typed, nil
}

func (r *resource) typedEvent(event watch.Event) watch.Event {
	if event.Type == watch.Error {
		return event
	}
	object, err := r.typed(event.Object)
	if err != nil {
		return watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus}
	}
	return watch.Event{Type: event.Type, Object: object}
}
