// Package request describes a write of a custom resource and the reply to it, for the real apiserver and the
// offline one alike.
package request

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Object is a manifest as k8s.io/apimachinery/pkg/util/json decodes it: whole numbers are int64.
type Object = map[string]any

// Write is a create or an update.
type Write struct {
	// Old, unless it is nil, is stored first, and Object then replaces it.
	Old    Object
	Object Object
	// Status sends the status through its subresource. A create is then followed by a status write, and an update
	// takes the requests that Updates lists.
	Status bool
}

// Server makes single requests.
type Server struct {
	Create func(object Object) (Reply, error)
	// Replace writes object, or only its status, over the stored one.
	Replace func(stored, object Object, status bool) (Reply, error)
}

// SendTo makes the requests of w, and returns the first refusal or else the last reply. It fails if the old object
// is refused.
func (w Write) SendTo(s Server) (Reply, error) {
	if w.Old == nil {
		return s.store(w.Object, w.Status)
	}
	reply, err := s.store(w.Old, w.Status)
	if err == nil && !reply.Admitted() {
		return reply, OldRefused(reply)
	}
	for _, status := range w.Updates() {
		if err == nil && reply.Admitted() {
			reply, err = s.Replace(reply.Stored, w.Object, status)
		}
	}
	return reply, err
}

func (s Server) store(object Object, status bool) (Reply, error) {
	created, err := s.Create(object)
	if err != nil || !status || !created.Admitted() {
		return created, err
	}
	return s.Replace(created.Stored, object, true)
}

// Updates says of each request that turns Old into Object whether it goes to the status subresource. That changes
// nothing but the status, and the resource itself all else. If both differ, the status comes last.
func (w Write) Updates() (toStatus []bool) {
	switch {
	case !w.Status:
		return []bool{false}
	case reflect.DeepEqual(WithStatusOf(w.Object, w.Old), w.Old):
		return []bool{true}
	case reflect.DeepEqual(w.Object["status"], w.Old["status"]):
		return []bool{false}
	}
	return []bool{false, true}
}

// WithStatusOf returns a copy of object that has the status of another, or none if that has none.
func WithStatusOf(object, other Object) Object {
	object = maps.Clone(object)
	delete(object, "status")
	if status, ok := other["status"]; ok {
		object["status"] = status
	}
	return object
}

// Reply is a server's answer to a write.
type Reply struct {
	// Stored is what the server holds afterwards: pruned and defaulted. After a refusal it is nil, unless
	// the server is an offline one that is not strict: that gives what it would have held.
	Stored Object
	// Causes is empty if the write is admitted.
	Causes []refusal.Cause
	// Unknown lists the fields that were pruned. A strict server refuses them instead.
	Unknown []location.Location
}

// Admitted reports whether the server took the write.
func (r Reply) Admitted() bool { return len(r.Causes) == 0 }

// Lines returns a line for each cause, safe to print and of bounded length.
func (r Reply) Lines() []string {
	if r.Admitted() {
		return []string{"admitted"}
	}
	lines := make([]string, len(r.Causes))
	for i, cause := range r.Causes {
		line := cause.Message
		if cause.Field != "" {
			line = cause.String()
		}
		lines[i] = text.Line(text.Clip(line, 600))
	}
	return lines
}

// OldRefused returns the error for a write that cannot be made, given the reply that refuses its Old.
func OldRefused(r Reply) error {
	return fmt.Errorf("the old object is refused: %s", strings.Join(r.Lines(), "; "))
}
