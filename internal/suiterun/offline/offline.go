// Package offline sends the write of a case to the offline apiserver.
package offline

import (
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// Send answers a write as package live does. It fails if the old object is not admitted.
func Send(v *admit.Validator, w request.Write) (request.Reply, error) { return v.Strict().Send(w) }
