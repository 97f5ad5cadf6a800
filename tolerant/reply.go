package tolerant

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// A reply decides what a typed client sees of the server's answer to one request.
type reply struct {
	*transport
	request *http.Request
	target  target
	// toUnguardedCache is set if the client must never get a partial copy of a live object.
	toUnguardedCache bool
}

// rewrite returns the body that the client gets, or the error that it gets in its place.
func (r *reply) rewrite(body []byte) ([]byte, error) {
	if r.target.name == "" && r.request.Method != http.MethodPost {
		return r.rewriteList(body)
	}
	t := r.try(body, metav1.TypeMeta{})
	if t.err == nil {
		return body, nil
	}
	switch r.request.Method {
	case http.MethodGet:
		return nil, t.fault()
	case http.MethodDelete:
		// The deletion has worked, and the client must be able to read that.
		return t.partialCopy()
	default:
		return nil, fmt.Errorf("the server accepted the write, but %w", t.fault())
	}
}

// rewriteList puts a partial copy in the place of each undecodable item.
func (r *reply) rewriteList(body []byte) ([]byte, error) {
	var list struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        json.RawMessage   `json:"metadata,omitempty"`
		Items           []json.RawMessage `json:"items"`
	}
	isList := utiljson.Unmarshal(body, &list) == nil
	if !isList {
		return body, nil
	}
	itemKind := metav1.TypeMeta{APIVersion: list.APIVersion, Kind: strings.TrimSuffix(list.Kind, "List")}
	changed := false
	for i, item := range list.Items {
		t := r.try(item, itemKind)
		if t.err == nil {
			continue
		}
		r.report(t.fault())
		partial, err := r.standIn(t)
		if err != nil {
			return nil, err
		}
		list.Items[i] = partial
		changed = true
	}
	if !changed {
		return body, nil
	}
	return json.Marshal(list)
}

// standIn returns the partial copy that a list or watch shows of a live object.
func (r *reply) standIn(t trial) ([]byte, error) {
	if r.toUnguardedCache {
		// To leave the object out would fake its deletion, so the whole request fails.
		return nil, fmt.Errorf("%w; %w", t.fault(), errUnguardedCache)
	}
	return t.partialCopy()
}

// try decodes one object of the reply, and notes the outcome for later writes.
// What is no object of a kind in the scheme gives the zero trial.
func (r *reply) try(data []byte, defaultKind metav1.TypeMeta) trial {
	t, tried := tryObject(r.scheme, data, defaultKind)
	if tried {
		r.faults.note(r.pathOf(t), t)
	}
	return t
}

func (r *reply) pathOf(t trial) string { return r.target.objectPath(t.head.Namespace, t.head.Name) }
