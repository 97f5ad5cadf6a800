package tolerant

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// checkWrite returns an error if req may write back what came from a partial copy.
func (t *transport) checkWrite(req *http.Request, target target) error {
	if req.Method != http.MethodPost && req.Method != http.MethodPut && req.Method != http.MethodPatch {
		return nil
	}
	if fault := faultInBody(req); fault != nil {
		return fmt.Errorf("refusing to write a partial copy: %w", fault)
	}
	// A patch has no mark, and does not show what it was computed from. So typed
	// clients may not change an undecodable object at all. Any apply counts as typed,
	// since controller-runtime may send one through its unstructured client.
	isApply := strings.HasPrefix(req.Header.Get("Content-Type"), "application/apply-patch")
	if req.Method == http.MethodPost || !isTyped(req) && !isApply {
		return nil
	}
	path := target.objectPath(target.namespace, target.name)
	fault, known := t.faults.get(path)
	if !known {
		return nil
	}
	if t.isRepairedOrGone(req, path) {
		t.faults.forget(path, fault.Object.ResourceVersion)
		return nil
	}
	return fmt.Errorf("refusing to write until it is repaired: %w", fault)
}

// faultInBody returns a Fault if req sends a marked object as JSON.
func faultInBody(req *http.Request) error {
	if req.GetBody == nil {
		return nil
	}
	body, err := req.GetBody()
	if err != nil {
		return nil
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil || !bytes.Contains(data, []byte(markKey)) {
		return nil
	}
	// Any string of a good object may hold the same words. Only the metadata counts.
	head := &metav1.PartialObjectMetadata{}
	if utiljson.Unmarshal(data, head) != nil {
		return nil
	}
	return FaultOf(head)
}

// isRepairedOrGone asks the server about the object at path, with the credentials of write.
// This process may have missed the repair: it need not be watching. In doubt the answer is false.
func (t *transport) isRepairedOrGone(write *http.Request, path string) bool {
	url := *write.URL
	url.Path = path
	url.RawPath = ""
	url.RawQuery = ""
	get, err := http.NewRequestWithContext(write.Context(), http.MethodGet, url.String(), nil)
	if err != nil {
		return false
	}
	get.Header = write.Header.Clone()
	get.Header.Del("Content-Type")
	get.Header.Set("Accept", typedAccept)
	resp, err := t.next.RoundTrip(get)
	if err != nil {
		return false
	}
	body, err := readBody(resp)
	if err != nil || !isSuccessfulJSON(resp) {
		return resp.StatusCode == http.StatusNotFound
	}
	current, tried := tryObject(t.scheme, body, metav1.TypeMeta{})
	return tried && current.err == nil
}

// knownFaults holds the objects that were undecodable when they were last seen.
type knownFaults struct {
	mutex  sync.Mutex
	byPath map[string]Fault
}

func (k *knownFaults) get(path string) (Fault, bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	fault, known := k.byPath[path]
	return fault, known
}

// note records the outcome of a trial of the object at path.
func (k *knownFaults) note(path string, t trial) {
	if t.err == nil {
		k.forget(path, t.head.ResourceVersion)
		return
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if !k.hasLaterFault(path, t.head.ResourceVersion) {
		k.byPath[path] = t.fault()
	}
}

// forget drops the fault of an object that was whole or gone at the given resource version.
func (k *knownFaults) forget(path, version string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if !k.hasLaterFault(path, version) {
		delete(k.byPath, path)
	}
}

// hasLaterFault keeps a watch that lags behind from overruling one that is ahead.
// Versions that cannot be compared, as an aggregated API may have, count in the order of their arrival.
func (k *knownFaults) hasLaterFault(path, version string) bool {
	fault, known := k.byPath[path]
	if !known {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(fault.Object.ResourceVersion, version)
	return err == nil && order > 0
}
