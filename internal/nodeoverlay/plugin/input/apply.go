package input

import (
	"encoding/json"
	"errors"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// write returns what the server would store after kubectl apply of o, or else why it would not.
// stored is nil for a new object. earlier is the object in the earlier files, or nil.
func (s *server) write(stored, earlier request.Object, o manifest.Object) (request.Object, []*manifest.Error) {
	content := withoutStatus(o.Content)
	if stored == nil {
		reply := s.validator.Store(content, false)
		return reply.Stored, refusals(o, s.schema, reply)
	}
	merged, err := merge(withoutStatus(stored), earlier, content)
	if err != nil {
		return nil, []*manifest.Error{{Pos: o.Pos(""), Message: "kubectl apply cannot merge it: " + err.Error()}}
	}
	reply := s.validator.Replace(stored, merged, false)
	if len(reply.Unknown) > 0 {
		// A field that only the stored object has is known to the cluster's CRD, and no fault of the file.
		reply.Unknown = s.validator.Store(content, false).Unknown
	}
	return reply.Stored, refusals(o, s.schema, reply)
}

// withoutStatus leaves out what is not part of a write, such as a status saved by kubectl get.
func withoutStatus(object request.Object) request.Object {
	object = maps.Clone(object)
	delete(object, "status")
	return object
}

// merge does what kubectl apply does to a custom resource: it removes the fields that the
// last apply set and this one does not, and keeps those that something else has set.
func merge(stored, earlier, written request.Object) (request.Object, error) {
	annotation, _, _ := unstructured.NestedString(stored, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	lastApplied := []byte(annotation)
	storedJSON, storedErr := json.Marshal(stored)
	writtenJSON, writtenErr := json.Marshal(written)
	earlierJSON, earlierErr := json.Marshal(earlier)
	if err := errors.Join(storedErr, writtenErr, earlierErr); err != nil {
		return nil, err
	}
	if earlier != nil {
		lastApplied = earlierJSON
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(lastApplied, writtenJSON, storedJSON)
	if err != nil {
		return nil, err
	}
	mergedJSON, err := jsonpatch.MergePatch(storedJSON, patch)
	if err != nil {
		return nil, err
	}
	var merged request.Object
	err = utiljson.Unmarshal(mergedJSON, &merged)
	return merged, err
}
