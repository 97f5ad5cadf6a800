package tolerant

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// guardedKey is set in the context of the requests that NewInformer's informers make.
type guardedKey struct{}

// NewInformer is cache.NewSharedIndexInformer, with an [Indexer] around its store.
// Set it as NewInformer in controller-runtime's cache.Options, so that a cached Get
// of an undecodable object fails with a [Fault].
func NewInformer(
	source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers,
) cache.SharedIndexInformer {
	inner := cache.ToListerWatcherWithContext(source)
	guarded := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return inner.ListWithContext(context.WithValue(ctx, guardedKey{}, true), options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return inner.WatchWithContext(context.WithValue(ctx, guardedKey{}, true), options)
		},
	}
	source = cache.ToListWatcherWithWatchListSemantics(guarded, source)
	return guardedInformer{cache.NewSharedIndexInformer(source, example, resync, indexers)}
}

type guardedInformer struct{ cache.SharedIndexInformer }

func (i guardedInformer) GetStore() cache.Store { return i.GetIndexer() }

func (i guardedInformer) GetIndexer() cache.Indexer {
	return Indexer(i.SharedIndexInformer.GetIndexer())
}

// Indexer returns a view of indexer in which getting a partial copy fails with
// a [Fault]. Its lists still hold the copy. Build client-go listers on it:
//
//	lister := listersv1.NewWidgetLister(tolerant.Indexer(informer.GetIndexer()))
func Indexer(indexer cache.Indexer) cache.Indexer { return guardedIndexer{indexer} }

type guardedIndexer struct{ cache.Indexer }

func (i guardedIndexer) Get(object any) (any, bool, error) {
	return refusePartial(i.Indexer.Get(object))
}

func (i guardedIndexer) GetByKey(key string) (any, bool, error) {
	return refusePartial(i.Indexer.GetByKey(key))
}

// refusePartial passes on a store's answer, unless that is a partial copy.
func refusePartial(item any, exists bool, err error) (any, bool, error) {
	if object, ok := item.(metav1.Object); ok {
		if fault := FaultOf(object); fault != nil {
			return nil, true, fault
		}
	}
	return item, exists, err
}
