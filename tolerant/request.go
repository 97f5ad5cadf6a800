package tolerant

import (
	"net/http"
	"runtime"
	"strconv"
	"strings"
)

// A target is the collection or the object that a request's path names.
type target struct {
	// groupVersionPath is the path up to the version, such as /apis/example.com/v1.
	groupVersionPath string
	namespace        string
	resource         string
	name             string
	subresource      string
}

// parseTarget reports false for the core group, for discovery, and for all else that is no resource under /apis.
func parseTarget(path string) (target, bool) {
	// A proxy may put a prefix of its own before /apis.
	prefix, rest, found := strings.Cut(path, "/apis/")
	segments := strings.Split(strings.TrimSuffix(rest, "/"), "/")
	if !found || strings.Contains(prefix, "/api/v1/") || len(segments) < 3 {
		return target{}, false
	}
	t := target{groupVersionPath: prefix + "/apis/" + segments[0] + "/" + segments[1]}
	segments = segments[2:]
	if segments[0] == "watch" {
		// This is the deprecated form of a watch, which no current client uses.
		return target{}, false
	}
	if segments[0] == "namespaces" && len(segments) >= 3 {
		t.namespace = segments[1]
		segments = segments[2:]
	}
	t.resource = segments[0]
	if len(segments) > 1 {
		t.name = segments[1]
		t.subresource = strings.Join(segments[2:], "/")
	}
	return t, true
}

// objectPath returns the path of one object of the target's resource.
func (t target) objectPath(namespace, name string) string {
	path := t.groupVersionPath
	if namespace != "" {
		path += "/namespaces/" + namespace
	}
	return path + "/" + t.resource + "/" + name
}

func isWatch(req *http.Request) bool {
	watching, _ := strconv.ParseBool(req.URL.Query().Get("watch"))
	return watching
}

func hasSelector(req *http.Request) bool {
	query := req.URL.Query()
	return query.Get("labelSelector") != "" || query.Get("fieldSelector") != ""
}

// The Accept headers of client-go's clients. Config keeps typed clients from sending a dynamic one.
const (
	typedAccept       = "application/json, */*"
	dynamicAccept     = "application/json"
	dynamicCBORAccept = "application/json;q=0.9,application/cbor;q=1"
)

// isDynamicAccept reports whether accept is what unstructured clients send.
func isDynamicAccept(accept string) bool {
	return accept == dynamicAccept || accept == dynamicCBORAccept
}

// isTyped reports whether the reply to req will be decoded into the kind's Go
// type. Unstructured clients can read any object, and so can those that ask
// for it "as" metadata or a table.
func isTyped(req *http.Request) bool {
	accept := req.Header.Get("Accept")
	return !isDynamicAccept(accept) && !strings.Contains(accept, ";as=")
}

// isFromUnguardedCache reports whether req fills a controller-runtime cache that
// lacks NewInformer. Such a cache would hand a partial copy to a reconciler's Get.
// Nothing in a request tells a cache from another client, so this looks at the
// callers, and must run on the goroutine that called RoundTrip.
func isFromUnguardedCache(req *http.Request) bool {
	if req.Context().Value(guardedKey{}) != nil {
		return false
	}
	callers := make([]uintptr, 128)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, "sigs.k8s.io/controller-runtime/pkg/cache/") {
			return true
		}
		if !more {
			return false
		}
	}
}
