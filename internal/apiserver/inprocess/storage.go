package inprocess

import (
	"bytes"
	"context"
	"path"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
)

func prefixOf(resource schema.GroupResource) string {
	return path.Join("/", resource.Group, resource.Resource)
}

// GetRESTOptions gives the handler the storage of one version of a resource.
func (m *memory) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	config := storagebackend.Config{Codec: unstructured.UnstructuredJSONScheme}
	return generic.RESTOptions{
		StorageConfig: config.ForResource(resource), ResourcePrefix: prefixOf(resource),
		EnableGarbageCollection: true, DeleteCollectionWorkers: 1,
		Decorator: func(
			config *storagebackend.ConfigForResource, _ string, _ func(runtime.Object) (string, error),
			newObject, _ func() runtime.Object, _ storage.AttrFunc, _ storage.IndexerFuncs, _ *cache.Indexers,
		) (storage.Interface, factory.DestroyFunc, error) {
			return &store{memory: m, codec: config.Codec, newObject: newObject}, func() {}, nil
		},
	}, nil
}

// store is the apiserver's storage interface on a memory. Its codec prunes, defaults and converts.
type store struct {
	memory    *memory
	codec     runtime.Codec
	newObject func() runtime.Object
}

var versioner = storage.APIObjectVersioner{}

func (s *store) encode(object runtime.Object) ([]byte, error) {
	if err := versioner.PrepareObjectForStorage(object); err != nil {
		return nil, err
	}
	return runtime.Encode(s.codec, object)
}

// decode leaves the zero value in out for an entry that does not exist.
func (s *store) decode(e entry, out runtime.Object) error {
	if !e.exists() {
		return runtime.SetZeroValue(out)
	}
	if _, _, err := s.codec.Decode(e.data, nil, out); err != nil {
		return err
	}
	return versioner.UpdateObject(out, e.revision)
}

// read returns the entry at a key and decodes it.
func (s *store) read(key string, ignoreNotFound bool, out runtime.Object) (entry, error) {
	e := s.memory.get(key)
	if !e.exists() && !ignoreNotFound {
		return e, storage.NewKeyNotFoundError(key, 0)
	}
	return e, s.decode(e, out)
}

func (s *store) Get(_ context.Context, key string, opts storage.GetOptions, out runtime.Object) error {
	_, err := s.read(key, opts.IgnoreNotFound, out)
	return err
}

// GetList ignores a limit, which the API allows a server to do.
func (s *store) GetList(_ context.Context, key string, opts storage.ListOptions, list runtime.Object) error {
	entries, revision := s.memory.list(selection{key, opts.Recursive})
	var items []runtime.Object
	for _, e := range entries {
		object, err := s.matching(e, opts.Predicate)
		if err != nil {
			return err
		}
		if object != nil {
			items = append(items, object)
		}
	}
	if err := meta.SetList(list, items); err != nil {
		return err
	}
	return versioner.UpdateList(list, revision, "", nil)
}

// matching returns the object of an entry, or nil if there is none or the selectors leave it out.
func (s *store) matching(e entry, selectors storage.SelectionPredicate) (runtime.Object, error) {
	if !e.exists() {
		return nil, nil
	}
	object := s.newObject()
	if err := s.decode(e, object); err != nil {
		return nil, err
	}
	if matches, err := selectors.Matches(object); !matches {
		return nil, err
	}
	return object, nil
}

func (s *store) Create(_ context.Context, key string, object, out runtime.Object, _ uint64) error {
	if revision, err := versioner.ObjectResourceVersion(object); err == nil && revision != 0 {
		return storage.ErrResourceVersionSetOnCreate
	}
	data, err := s.encode(object)
	if err != nil {
		return err
	}
	written, ok := s.memory.swap(key, entry{}, data)
	if !ok {
		return storage.NewKeyExistsError(key, 0)
	}
	return s.decode(written, out)
}

func (s *store) GuaranteedUpdate(
	_ context.Context, key string, out runtime.Object, ignoreNotFound bool, preconditions *storage.Preconditions,
	update storage.UpdateFunc, _ runtime.Object,
) error {
	for {
		current := s.newObject()
		read, err := s.read(key, ignoreNotFound, current)
		if err != nil {
			return err
		}
		if err := preconditions.Check(key, current); err != nil {
			return err
		}
		next, _, err := update(current, storage.ResponseMeta{ResourceVersion: read.revision})
		if err != nil {
			return err
		}
		data, err := s.encode(next)
		if err != nil {
			return err
		}
		// A write that changes nothing makes no new revision, and wakes no watcher.
		if bytes.Equal(data, read.data) {
			return s.decode(read, out)
		}
		if written, ok := s.memory.swap(key, read, data); ok {
			return s.decode(written, out)
		}
	}
}

func (s *store) Delete(
	ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions,
) error {
	for {
		current := s.newObject()
		read, err := s.read(key, false, current)
		if err != nil {
			return err
		}
		if err := preconditions.Check(key, current); err != nil {
			return err
		}
		if err := validate(ctx, current); err != nil {
			return err
		}
		if deleted, ok := s.memory.swap(key, read, nil); ok {
			return s.decode(entry{read.data, deleted.revision}, out)
		}
	}
}

func (s *store) GetCurrentResourceVersion(context.Context) (uint64, error) {
	_, revision := s.memory.list(selection{})
	return revision, nil
}

func (*store) Versioner() storage.Versioner { return versioner }

// The rest serves a watch cache, health checks and metrics, none of which is here.

func (*store) Stats(context.Context) (storage.Stats, error)        { return storage.Stats{}, nil }
func (*store) ReadinessCheck() error                               { return nil }
func (*store) RequestWatchProgress(context.Context) error          { return nil }
func (*store) EnableResourceSizeEstimation(storage.KeysFunc) error { return nil }
func (*store) CompactRevision() int64                              { return 0 }
