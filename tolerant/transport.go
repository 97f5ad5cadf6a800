package tolerant

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// Config returns a copy of cfg whose typed clients outlive the objects that their
// Go types in scheme cannot decode. Lists and watches give a partial copy of such
// an object, which [FaultOf] recognises. Getting, updating or patching it fails with a
// [Fault]. Kinds that scheme lacks, the core group and protobuf replies pass untouched.
//
// A controller-runtime cache also needs [NewInformer], and a client-go lister needs [Indexer].
//
// report is called each time a list or watch meets a fault, from the goroutine
// that reads the reply. If it is nil, faults are logged.
func Config(cfg *rest.Config, scheme *runtime.Scheme, report func(Fault)) *rest.Config {
	if report == nil {
		report = logFault
	}
	cfg = rest.CopyConfig(cfg)
	if isDynamicAccept(cfg.AcceptContentTypes) {
		cfg.AcceptContentTypes = typedAccept
	}
	// One client may write what another has read, so all of cfg's clients share this.
	faults := &knownFaults{byPath: map[string]Fault{}}
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &transport{next: next, scheme: scheme, report: report, faults: faults}
	})
	return cfg
}

func logFault(f Fault) {
	klog.ErrorS(f.Err, "An object is undecodable", "kind", f.Object.Kind, "object", klog.KObj(f.Object))
}

var errUnguardedCache = errors.New(
	"this cache cannot hold undecodable objects: set NewInformer to tolerant.NewInformer in its cache.Options")

// logUnguardedCache tells of the mistake at start-up, before a bad object makes it matter.
var logUnguardedCache = sync.OnceFunc(func() {
	klog.ErrorS(errUnguardedCache, "tolerant.Config is only half wired")
})

type transport struct {
	next   http.RoundTripper
	scheme *runtime.Scheme
	report func(Fault)
	faults *knownFaults
}

// WrappedRoundTripper lets client-go reach the connection pool underneath.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	target, isResource := parseTarget(req.URL.Path)
	if !isResource {
		return t.next.RoundTrip(req)
	}
	if err := t.checkWrite(req, target); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	// Other subresources, such as scale, do not reply with the object.
	repliesWithObjects := target.subresource == "" || target.subresource == "status"
	if !repliesWithObjects || !isTyped(req) {
		return t.next.RoundTrip(req)
	}

	resp, err := t.next.RoundTrip(withoutCBOR(req))
	if err != nil || !isSuccessfulJSON(resp) {
		return resp, err
	}
	r := &reply{transport: t, request: req, target: target, toUnguardedCache: isFromUnguardedCache(req)}
	if r.toUnguardedCache {
		logUnguardedCache()
	}
	resp.ContentLength = -1
	resp.Header.Del("Content-Length")
	if isWatch(req) {
		resp.Body = newWatchBody(r, resp.Body)
		return resp, nil
	}
	body, err := readBody(resp)
	if err != nil {
		return nil, err
	}
	body, err = r.rewrite(body)
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// withoutCBOR returns a request that asks for JSON where req asks for CBOR.
func withoutCBOR(req *http.Request) *http.Request {
	accept := req.Header.Get("Accept")
	if !strings.Contains(accept, runtime.ContentTypeCBOR) {
		return req
	}
	req = req.Clone(req.Context())
	req.Header.Set("Accept", strings.ReplaceAll(accept, runtime.ContentTypeCBOR, runtime.ContentTypeJSON))
	return req
}

func isSuccessfulJSON(resp *http.Response) bool {
	succeeded := resp.StatusCode >= http.StatusOK && resp.StatusCode < http.StatusMultipleChoices
	return succeeded && strings.HasPrefix(resp.Header.Get("Content-Type"), runtime.ContentTypeJSON)
}

func readBody(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}
