package tolerant

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// A Fault is a stored object that its Go type cannot decode.
type Fault struct {
	// Object has the kind and metadata, which is enough to record an Event.
	Object *metav1.PartialObjectMetadata
	// Err is the cause, with the field's path.
	Err error
}

// Error names the object and the cause.
func (f Fault) Error() string {
	return fmt.Sprintf("%s %s is undecodable: %v", f.Object.Kind, klog.KObj(f.Object), f.Err)
}

// Unwrap returns the cause.
func (f Fault) Unwrap() error { return f.Err }

// Config returns a copy of cfg whose lists and watches leave out the objects
// that their Go types in scheme cannot decode. Getting such an object fails
// with a [Fault]. Kinds that scheme lacks, and protobuf replies, pass untouched.
//
// report is called each time a list or watch meets a fault, from the goroutine
// that reads the reply. If it is nil, faults are logged.
func Config(cfg *rest.Config, scheme *runtime.Scheme, report func(Fault)) *rest.Config {
	if report == nil {
		report = func(f Fault) {
			klog.ErrorS(f.Err, "Skipping an undecodable object", "kind", f.Object.Kind, "object", klog.KObj(f.Object))
		}
	}
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &transport{next: next, scheme: scheme, report: report}
	})
	return cfg
}

type transport struct {
	next   http.RoundTripper
	scheme *runtime.Scheme
	report func(Fault)
}

// WrappedRoundTripper lets client-go reach the connection pool underneath.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	// Custom resources live under /apis; logs and proxied replies do not.
	if req.Method != http.MethodGet || !strings.Contains(req.URL.Path, "/apis/") {
		return t.next.RoundTrip(req)
	}
	if strings.Contains(req.Header.Get("Accept"), runtime.ContentTypeCBOR) {
		req = req.Clone(req.Context())
		req.Header.Set("Accept", strings.ReplaceAll(req.Header.Get("Accept"), runtime.ContentTypeCBOR, runtime.ContentTypeJSON))
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), runtime.ContentTypeJSON) {
		return resp, err
	}
	resp.ContentLength = -1
	resp.Header.Del("Content-Length")
	if watching, _ := strconv.ParseBool(req.URL.Query().Get("watch")); watching {
		resp.Body = &watchBody{transport: t, Closer: resp.Body, events: json.NewDecoder(resp.Body)}
		return resp, nil
	}
	stream := resp.Body
	defer stream.Close()
	body, err := io.ReadAll(stream)
	if err == nil {
		body, err = t.filterReply(body)
	}
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// filterReply drops a list's undecodable items, and fails on a single such object.
func (t *transport) filterReply(body []byte) ([]byte, error) {
	var list struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        json.RawMessage   `json:"metadata"`
		Items           []json.RawMessage `json:"items"`
	}
	if utiljson.Unmarshal(body, &list) != nil || list.Items == nil || !strings.HasSuffix(list.Kind, "List") {
		if fault := t.inspect(body); fault != nil {
			return nil, *fault
		}
		return body, nil
	}
	good := make([]json.RawMessage, 0, len(list.Items))
	for _, item := range list.Items {
		if fault := t.inspect(item); fault != nil {
			t.report(*fault)
		} else {
			good = append(good, item)
		}
	}
	if len(good) == len(list.Items) {
		return body, nil
	}
	list.Items = good
	return json.Marshal(list)
}

// inspect returns nil if data decodes, or is no object of a kind in the scheme.
func (t *transport) inspect(data []byte) *Fault {
	head := &metav1.PartialObjectMetadata{}
	if utiljson.Unmarshal(data, head) != nil || !t.scheme.Recognizes(head.GroupVersionKind()) {
		return nil
	}
	var object map[string]any
	into, err := t.scheme.New(head.GroupVersionKind())
	if err == nil {
		err = utiljson.Unmarshal(data, &object)
	}
	if err == nil {
		err = decodeInto(object, into)
	}
	if err != nil {
		return &Fault{Object: head, Err: err}
	}
	return nil
}
