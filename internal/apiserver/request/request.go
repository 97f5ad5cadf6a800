// Package request describes a write of a custom resource and the reply to it, for the real apiserver and the
// offline one alike.
package request

import (
	"fmt"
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
	// Status sends the status through its subresource. A create is then followed by a status write.
	Status bool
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
