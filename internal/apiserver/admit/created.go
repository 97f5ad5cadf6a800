package admit

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// creation is an admitted create. Nothing changes it once it is made.
type creation struct {
	// sent lacks the status, which a create drops.
	sent, stored request.Object
}

// createForStatus judges the create that precedes a status write. A search tries thousands of statuses on one
// object, so the last create is remembered. The reply's object must not be changed if it is admitted.
func (v *Validator) createForStatus(object request.Object) request.Reply {
	sent := maps.Clone(object)
	delete(sent, "status")
	if last := v.lastCreation.Load(); last != nil && reflect.DeepEqual(last.sent, sent) {
		return request.Reply{Stored: last.stored}
	}
	created := v.reply(object, v.judgeCreate(object))
	mayGetAnotherName := (&unstructured.Unstructured{Object: object}).GetGenerateName() != ""
	if v.hasStatus && created.Admitted() && len(created.Unknown) == 0 && !mayGetAnotherName {
		v.lastCreation.Store(&creation{runtime.DeepCopyJSON(sent), created.Stored})
	}
	return created
}
