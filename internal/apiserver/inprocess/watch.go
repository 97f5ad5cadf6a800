package inprocess

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"
)

// watcher sends the changes of a memory as events.
type watcher struct {
	*watch.ProxyWatcher
	store     *store
	wanted    selection
	selectors storage.SelectionPredicate
	events    chan watch.Event
}

func (s *store) Watch(ctx context.Context, key string, opts storage.ListOptions) (watch.Interface, error) {
	from, err := versioner.ParseResourceVersion(opts.ResourceVersion)
	if err != nil {
		return nil, err
	}
	w := &watcher{store: s, wanted: selection{key, opts.Recursive}, selectors: opts.Predicate}
	w.events = make(chan watch.Event)
	w.ProxyWatcher = watch.NewProxyWatcher(w.events)

	existing, now := s.memory.list(w.wanted)
	sendsExisting := ptr.Deref(opts.SendInitialEvents, from == 0)
	if sendsExisting || from == 0 {
		from = now
	}
	stopWaiting := context.AfterFunc(ctx, w.Stop)
	go func() {
		defer stopWaiting()
		defer close(w.events)
		if sendsExisting {
			w.sendExisting(existing, now, opts.SendInitialEvents != nil && opts.Predicate.AllowWatchBookmarks)
		}
		w.follow(from)
	}()
	return w, nil
}

// sendExisting sends each entry as added. A streaming list ends with a bookmark.
func (w *watcher) sendExisting(entries []entry, revision uint64, withBookmark bool) {
	for _, e := range entries {
		w.send(w.eventOf(change{after: e}))
	}
	if !withBookmark {
		return
	}
	bookmark := w.store.newObject()
	err := versioner.UpdateObject(bookmark, revision)
	if err == nil {
		err = storage.AnnotateInitialEventsEndBookmark(bookmark)
	}
	w.send(watch.Event{Type: watch.Bookmark, Object: bookmark}, err)
}

// follow sends the changes after a revision, until the watcher is stopped.
func (w *watcher) follow(revision uint64) {
	for {
		changes, more := w.store.memory.since(revision)
		for _, c := range changes {
			revision = c.revision
			if w.wanted.has(c.key) {
				w.send(w.eventOf(c))
			}
		}
		select {
		case <-more:
		case <-w.StopChan():
			return
		}
	}
}

// eventOf returns a change as the selectors see it: an object that stops matching them is deleted.
// The event has no type if they match neither side.
func (w *watcher) eventOf(c change) (watch.Event, error) {
	before, err := w.store.matching(entry{c.before.data, c.after.revision}, w.selectors)
	if err != nil {
		return watch.Event{}, err
	}
	after, err := w.store.matching(c.after, w.selectors)
	switch {
	case before != nil && after != nil:
		return watch.Event{Type: watch.Modified, Object: after}, err
	case after != nil:
		return watch.Event{Type: watch.Added, Object: after}, err
	case before != nil:
		return watch.Event{Type: watch.Deleted, Object: before}, err
	}
	return watch.Event{}, err
}

func (w *watcher) send(event watch.Event, err error) {
	if err != nil {
		event = watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus}
	}
	if event.Type == "" {
		return
	}
	select {
	case w.events <- event:
	case <-w.StopChan():
	}
}
