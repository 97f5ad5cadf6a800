package cases

import (
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// Object is a manifest as raw JSON.
type Object = map[string]any

// Write is request.Write.
type Write = request.Write

// Reply is request.Reply.
type Reply = request.Reply

// Cause is refusal.Cause.
type Cause = refusal.Cause

// Dotted is refusal.Dotted.
func Dotted(field string) string { return refusal.Dotted(field) }
