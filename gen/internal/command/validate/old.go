package validate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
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
		id.namespace = j.namespaceOf(o)
	}
	return id
}

// namespaceOf returns the namespace that kubectl would send an object to.
func (j *judge) namespaceOf(o manifest.Object) string {
	return cmp.Or(o.Namespace(), j.opts.Namespace, metav1.NamespaceDefault)
}

// oldOf returns the stored object that o replaces, in the version of o, or nil if o is new.
func (j *judge) oldOf(o manifest.Object, kind *model.Kind) (request.Object, error) {
	id := j.identityOf(o)
	old, exists := j.old[id]
	if !exists {
		// kubectl would take the namespace from its context, so this may well be an update.
		namespace, hasNamesake := j.oldNamespaces[identity{kind: id.kind, name: id.name}]
		if hasNamesake && o.Namespace() == "" && j.opts.Namespace == "" {
			return nil, fmt.Errorf("%s: %s %s names no namespace, and --old has one in %s: say with -n where it goes",
				report.Position(o.Pos("")), o.Kind(), o.Name(), namespace)
		}
		return nil, nil
	}
	if old.APIVersion() != o.APIVersion() && kind.Resource.Converts() {
		return nil, fmt.Errorf("%s: the old object at %s is in %s, and only a webhook converts it",
			report.Position(o.Pos("")), report.Position(old.Pos("")), old.APIVersion())
	}
	stored := maps.Clone(j.inNamespace(old))
	stored["apiVersion"] = o.APIVersion()
	return stored, nil
}

// readOld reads the objects that count as stored. They need not be valid, but a fault in their text
// stops the run, since an update could be taken for a create.
func (j *judge) readOld() error {
	j.old, j.oldNamespaces = map[identity]manifest.Object{}, map[identity]string{}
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
			j.oldNamespaces[identity{kind: id.kind, name: id.name}] = id.namespace
		}
	}
	return errors.Join(errs...)
}
