// Package offline sends the write of a case to the offline apiserver.
package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

// Send answers a write as package live does. It fails if the old object is not admitted.
func Send(v *admit.Validator, w cases.Write) (cases.Reply, error) {
	if w.Old == nil {
		return store(v, w.Object, w.Status), nil
	}
	old := store(v, w.Old, w.Status)
	switch {
	case !old.Admitted():
		return old, fmt.Errorf("the old object is refused: %s", strings.Join(old.Lines(), "; "))
	case w.Status:
		return reply(v.UpdateStatus(old.Stored, w.Object)), nil
	}
	return reply(v.Update(old.Stored, w.Object)), nil
}

func store(v *admit.Validator, object cases.Object, status bool) cases.Reply {
	created := reply(v.Create(object))
	if !status || !created.Admitted() {
		return created
	}
	return reply(v.UpdateStatus(created.Stored, object))
}

func reply(result admit.Result) (r cases.Reply) {
	// Strict field validation refuses the request before the schema sees it.
	for _, name := range result.Unknown {
		r.Causes = append(r.Causes, cases.NewCause("", "BadRequest", fmt.Sprintf("unknown field %q", name)))
	}
	if len(r.Causes) > 0 {
		return r
	}
	for _, err := range result.Errors {
		cause := cases.NewCause(err.Field, string(err.Type), err.ErrorBody())
		cause.Detail = err.Detail
		r.Causes = append(r.Causes, cause)
	}
	// The validators walk maps, in no fixed order.
	slices.SortFunc(r.Causes, func(a, b cases.Cause) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	if r.Admitted() {
		r.Stored = result.Object
	}
	return r
}
