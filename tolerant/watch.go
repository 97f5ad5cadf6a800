package tolerant

import (
	"bytes"
	"encoding/json"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// watchBody is a watch stream with partial copies in the place of undecodable objects.
type watchBody struct {
	io.Closer
	reply   *reply
	events  *json.Decoder
	pending bytes.Buffer
}

func newWatchBody(r *reply, stream io.ReadCloser) *watchBody {
	return &watchBody{Closer: stream, reply: r, events: json.NewDecoder(stream)}
}

func (w *watchBody) Read(p []byte) (int, error) {
	for w.pending.Len() == 0 {
		if err := w.queueEvent(); err != nil {
			return 0, err
		}
	}
	return w.pending.Read(p)
}

type event struct {
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

// queueEvent reads one event, and queues what the client should see of it.
func (w *watchBody) queueEvent() error {
	var e event
	err := w.events.Decode(&e)
	if err != nil {
		return err
	}
	e.Object, err = w.reply.rewriteEvent(e)
	if err != nil || e.Object == nil {
		return err
	}
	return json.NewEncoder(&w.pending).Encode(e)
}

// rewriteEvent returns the object that the client gets with e, or nil if it must not get e. The type of an
// event never changes, so only the server says that an object is gone.
func (r *reply) rewriteEvent(e event) ([]byte, error) {
	if e.Type == watch.Bookmark || e.Type == watch.Error {
		return e.Object, nil
	}
	t := r.try(e.Object, metav1.TypeMeta{})
	if t.err == nil {
		return e.Object, nil
	}
	if e.Type == watch.Deleted {
		// With a selector, the object may only have ceased to match.
		if !hasSelector(r.request) {
			r.faults.forget(r.pathOf(t), t.head.ResourceVersion)
		}
		return t.partialCopy()
	}
	r.report(t.fault())
	if e.Type == watch.Modified && r.toUnguardedCache {
		// The cache keeps the last whole version, and goes on serving the other objects.
		return nil, nil
	}
	return r.standIn(t)
}
