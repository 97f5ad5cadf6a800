package tolerant

import (
	"bytes"
	"encoding/json"
	"io"

	"k8s.io/apimachinery/pkg/watch"
)

// watchBody is a watch stream without its undecodable objects.
type watchBody struct {
	io.Closer
	transport *transport
	events    *json.Decoder
	pending   bytes.Buffer
}

func (w *watchBody) Read(p []byte) (int, error) {
	for w.pending.Len() == 0 {
		if err := w.fill(); err != nil {
			return 0, err
		}
	}
	return w.pending.Read(p)
}

// fill reads one event, and queues what the client should see of it.
func (w *watchBody) fill() error {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := w.events.Decode(&event); err != nil {
		return err
	}
	if fault := w.transport.inspect(event.Object); fault != nil {
		bare, err := json.Marshal(fault.Object)
		if err != nil {
			return err
		}
		if event.Type != watch.Deleted {
			w.transport.report(*fault)
		}
		if event.Type == watch.Added {
			return nil
		}
		// The next list will lack the object, so the watch must agree, as it
		// does when an object leaves a label selector.
		event.Type, event.Object = watch.Deleted, bare
	}
	return json.NewEncoder(&w.pending).Encode(event)
}
