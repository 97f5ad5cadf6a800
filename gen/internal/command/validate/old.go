package validate

import (
	"cmp"
	"errors"
	"fmt"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// identity names an object in a cluster, in whichever version it is written.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func (j *judge) identityOf(o manifest.Object) identity {
	id := identity{kind: schema.FromAPIVersionAndKind(o.APIVersion(), o.Kind()).GroupKind(), name: o.Name()}
	if crd := j.validators.CRD(id.kind); crd != nil && crd.Spec.Scope == apiextv1.NamespaceScoped {
		id.namespace = cmp.Or(o.Namespace(), j.opts.Namespace)
	}
	return id
}

// readOld reads the objects that count as stored. They need not be valid, but a fault in their text
// stops the run, since an update could be taken for a create.
func (j *judge) readOld() error {
	j.old = map[identity]manifest.Object{}
	var errs []error
	for o, err := range objectsOf(j.opts.Old, j.opts.Stdin) {
		id := j.identityOf(o)
		first, twice := j.old[id]
		switch {
		case err != nil:
			errs = append(errs, err)
		case twice:
			errs = append(errs, fmt.Errorf("%s: the old %s %s is also at %s",
				report.Position(o.Pos("")), o.Kind(), o.Name(), report.Position(first.Pos(""))))
		case id.name != "" && j.validators.CRD(id.kind) != nil:
			j.old[id] = o
		}
	}
	return errors.Join(errs...)
}
